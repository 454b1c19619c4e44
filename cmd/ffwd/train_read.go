package main

import (
	"bytes"
	"fmt"
	"io"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/jsonl"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/tabular"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// newLesson reads a table, and makes an untrained model to suit it.
func (t *trainCommand) newLesson(in *input, opts []forward.Option) (*tabular.Lesson[float32], error) {
	text, err := readColumns(in, t.tableFlags, t.Target...)
	if err != nil {
		return nil, err
	}
	l, err := tabular.New(text, t.lessonOptions(), in.warn, opts...)
	return l, in.named(err)
}

func furtherLesson[T dot.Float](t *trainCommand, in *input, source modelSource, opts []forward.Option) (*tabular.Lesson[T], error) {
	model, err := load[T](source, opts...)
	if err != nil {
		return nil, err
	}
	examples, err := readExamples(in, t.tableFlags, model, t.Target)
	if err != nil {
		return nil, err
	}
	l, err := tabular.Further(model, examples, t.lessonOptions())
	return l, in.named(err)
}

// holdOut reads the file of --validation.
func holdOut[T dot.Float](t *trainCommand, c *console, l *tabular.Lesson[T]) error {
	in, err := openInput(t.Validation.file, c)
	if err != nil {
		return fmt.Errorf("--validation is neither a share nor a file: %w", err)
	}
	defer in.close()
	if err := t.checkOutputs(in); err != nil {
		return err
	}
	flags := t.tableFlags
	if t.From == nil {
		flags.Columns = nil // a new model finds its inputs by their names
	}
	examples, err := readExamples(in, flags, l.Model(), t.Target)
	if err != nil {
		return err
	}
	return in.named(l.HoldOut(examples))
}

// readExamples reads the inputs as "ffwd run" would, and a table once more as text.
func readExamples[T dot.Float](in *input, flags tableFlags, model *forward.Network[T], targets []string) (e tabular.Examples[T], err error) {
	whole, err := io.ReadAll(in)
	if err != nil {
		return e, in.named(err)
	}
	in.Reader = bytes.NewReader(whole)
	all, err := readAll(in, flags, model, targets...)
	if err != nil {
		return e, err
	}
	e = tabular.Examples[T]{Targets: targets, Inputs: all.Rows, Explain: all.explain}
	if source, isTable := all.source.(tableSource[T]); isTable {
		quiet := *in // its doubts have been reported
		quiet.Reader, quiet.stderr = bytes.NewReader(whole), io.Discard
		e.Columns = source.reader.Picked()
		e.Text, err = readColumns(&quiet, flags, targets...)
		return e, err
	}
	for _, field := range all.Fields {
		e.Columns = append(e.Columns, field.Name)
	}
	if e.Text, err = jsonl.KeptColumns(all.Rows, targets, flags.Missing); err == nil {
		e.Targets = e.Text.Names
	}
	return e, in.named(err)
}
