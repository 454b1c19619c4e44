package main

import (
	"fmt"
	"math"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/jsonl"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

type jsonSource[T dot.Float] struct {
	in     *input
	reader *jsonl.Reader
	fields []forward.Field
}

func newJSONSource[T dot.Float](found contents, opts table.Options) (rowSource[T], error) {
	if len(opts.Columns) > 0 {
		return nil, cli.Usagef("--columns needs a table: in JSON Lines, the keys are the names of the model's inputs")
	}
	reader := jsonl.NewReader(found.json, jsonl.Options{Fields: opts.Fields, Categories: opts.Categories, Missing: opts.Missing, Keep: opts.Keep})
	return &jsonSource[T]{found.input, reader, opts.Fields}, nil
}

func (s *jsonSource[T]) next(limit int) (decoder[T], error) {
	size := math.MaxInt
	if _, isOpen := firstOpen(s.fields); isOpen { // the limit is then on steps, whose every value takes two bytes or more
		size = 2 * limit * rowWidth(s.fields)
	}
	chunk, err := s.reader.Next(limit, size)
	return func(rows *batch.Rows[T]) error { return s.in.named(jsonl.Parse(rows, chunk)) }, s.in.named(err)
}

func (s *jsonSource[T]) place(line int, at category.Place) string {
	if at == wholeRow {
		return fmt.Sprintf("%s: line %d", s.in.name, line)
	}
	field := s.fields[at.Field]
	if field.Width == 1 && field.Axis == "" {
		at.Column = -1
	}
	return s.in.name + ": " + jsonl.Place(line, field.Name, at.Column)
}

func (s *jsonSource[T]) finish() { s.in.warn(s.reader.Warnings()) }
