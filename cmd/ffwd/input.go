package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/jsonl"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/lines"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/internal/npy"
)

// An input is a file of rows, or standard input.
type input struct {
	io.Reader
	name    string
	console *console    // for warnings
	stat    os.FileInfo // nil unless it is a regular file
	file    *os.File    // nil for standard input, which stays open
}

func openInput(path string, c *console) (*input, error) {
	in := &input{Reader: c.stdin, name: "standard input"}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		in = &input{Reader: file, name: path, file: file}
	} else if cli.IsTerminal(c.stdin) {
		_, _ = fmt.Fprintln(c.stderr, "Reading rows from the keyboard until Ctrl-D (Ctrl-Z on Windows).")
	}
	in.stat, in.console = regularFile(in.Reader), c
	return in, nil
}

func (in *input) close() {
	if in.file != nil {
		_ = in.file.Close()
	}
}

func (in *input) warn(messages []string) {
	for _, message := range messages {
		in.console.warn(in.name + ": " + message)
	}
}

// named puts the input's name in an error. It keeps nil and io.EOF as they are.
func (in *input) named(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("%s: %w", in.name, err)
}

// Contents are an input that is known to be a table, JSON Lines or an array.
type contents struct {
	*input
	text  *table.Source
	json  *jsonl.Source
	array *npy.Reader
}

// recognize reads the start of the input, which tells its format.
func (in *input) recognize() (contents, error) {
	found := contents{input: in}
	source := bufio.NewReader(in)
	head, err := source.Peek(len(npy.Magic))
	if string(head) == npy.Magic {
		found.array, err = npy.NewReader(source)
	} else if err == nil || errors.Is(err, io.EOF) {
		err = found.recognizeText(source)
	}
	return found, in.named(err)
}

func (c *contents) recognizeText(source io.Reader) error {
	text, err := lines.Decode(source)
	switch {
	case err != nil:
	case jsonl.Recognize(text):
		c.json = jsonl.Open(text)
	default:
		c.text, err = table.Open(text)
	}
	return err
}
