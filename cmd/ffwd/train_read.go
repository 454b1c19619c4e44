package main

import (
	"bytes"
	"io"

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

// furtherLesson reads the table twice: the target as text, and the inputs as "ffwd run" would.
func furtherLesson[T dot.Float](t *trainCommand, in *input, source modelSource, opts []forward.Option) (*tabular.Lesson[T], error) {
	model, err := load[T](source, opts...)
	if err != nil {
		return nil, err
	}
	whole, err := io.ReadAll(in)
	if err != nil {
		return nil, in.named(err)
	}
	onlyTarget := t.tableFlags
	in.Reader, onlyTarget.Columns = bytes.NewReader(whole), t.Target
	text, err := readColumns(in, onlyTarget, t.Target...)
	if err != nil {
		return nil, err
	}
	l, err := tabular.Further(model, text, t.lessonOptions())
	if err != nil {
		return nil, in.named(err)
	}
	in.Reader = bytes.NewReader(whole)
	all, err := readAll(in, t.tableFlags, model, t.Target...)
	if err != nil {
		return nil, err
	}
	return l, in.named(l.SetInputs(all.Rows, all.locate))
}
