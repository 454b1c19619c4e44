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

// tableFlags settle what a text table leaves open.
type tableFlags struct {
	Columns   []string  `group:"Tables" placeholder:"NAME" help:"Take the inputs from these columns of the header, in this order."`
	Header    *bool     `group:"Tables" negatable:"" help:"Whether the first row names the columns (default: detect)."`
	Delimiter delimiter `group:"Tables" placeholder:"CHAR" help:"One of , ; | tab space (default: detect)."`
	Missing   []string  `group:"Tables" placeholder:"MARK" help:"Take these values as missing, such as ? or -999, besides empty cells and NA."`
	Decimal   *string   `group:"Tables" placeholder:"MARK" enum:"point,comma" help:"The decimal mark, point or comma (default: detect)."`
}

type delimiter byte

func (d *delimiter) UnmarshalText(text []byte) error {
	var ok bool
	*d, ok = map[string]delimiter{",": ',', ";": ';', "|": '|', "tab": '\t', `\t`: '\t', "\t": '\t', "space": ' ', " ": ' '}[string(text)]
	if !ok {
		return fmt.Errorf("%q is not one of , ; | tab space", text)
	}
	return nil
}

func (f tableFlags) options() table.Options {
	opts := table.Options{Columns: f.Columns, Missing: f.Missing, Delimiter: byte(f.Delimiter)}
	if f.Header != nil {
		opts.Header = map[bool]table.Header{true: table.WithHeader, false: table.WithoutHeader}[*f.Header]
	}
	if f.Decimal != nil {
		opts.Decimal = map[string]byte{"point": '.', "comma": ','}[*f.Decimal]
	}
	return opts
}

// An input is a file of rows, or standard input.
type input struct {
	io.Reader
	name   string
	stderr io.Writer   // for warnings
	stat   os.FileInfo // nil unless it is a regular file
	file   *os.File    // nil for standard input, which stays open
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
	in.stat, in.stderr = regularFile(in.Reader), c.stderr
	return in, nil
}

func (in *input) close() {
	if in.file != nil {
		_ = in.file.Close()
	}
}

func (in *input) warn(messages []string) {
	for _, message := range messages {
		if cli.IsTerminal(in.stderr) {
			_, _ = fmt.Fprint(in.stderr, "\r") // over the progress bar
		}
		_, _ = fmt.Fprintln(in.stderr, "ffwd: warning:", cli.Printable(in.name+": "+message))
	}
}

// regularFile describes stream if it is a regular file, and else returns nil.
func regularFile(stream any) os.FileInfo {
	if file, ok := stream.(*os.File); ok {
		if stat, err := file.Stat(); err == nil && stat.Mode().IsRegular() {
			return stat
		}
	}
	return nil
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

// readColumns reads a whole table whose types are not known. Its header must have the wanted names.
func readColumns(in *input, flags tableFlags, wanted ...string) (*table.Text, error) {
	found, err := in.recognize()
	if err != nil {
		return nil, err
	}
	if found.json != nil {
		return nil, in.named(errors.New("a new model needs a table: save the rows as CSV with a header"))
	}
	if found.text == nil {
		return nil, in.named(errors.New("a .npy array has no named columns: save it as CSV with a header"))
	}
	opts := flags.options()
	opts.Find = wanted
	text, err := table.ReadText(found.text, opts)
	if err != nil {
		return nil, in.named(err)
	}
	in.warn(text.Warnings())
	return text, nil
}
