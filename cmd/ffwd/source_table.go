package main

import (
	"fmt"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
)

type tableSource[T dot.Float] struct {
	in     *input
	reader *table.Reader
}

func (s tableSource[T]) next(limit int) (decoder[T], error) {
	chunk, err := s.reader.Next(limit)
	return func(rows *batch.Rows[T]) error { return s.in.named(table.Parse(rows, chunk)) }, s.in.named(err)
}

func (s tableSource[T]) place(line int, at category.Place) string {
	if at == wholeRow {
		return fmt.Sprintf("%s: line %d", s.in.name, line)
	}
	return s.in.name + ": " + s.reader.Place(at, line)
}

func (s tableSource[T]) finish() { s.in.warn(s.reader.Warnings()) }
