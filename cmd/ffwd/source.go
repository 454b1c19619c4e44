package main

import (
	"fmt"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
)

// A rowSource yields the rows of an input in order.
type rowSource[T dot.Float] interface {
	// next reads up to limit rows, possibly none. After the last it returns io.EOF.
	next(limit int) (piece[T], error)
	// place names the file and the cell of a row's value.
	place(line int, at category.Place) string
	// finish reports any doubts, once all pieces are decoded.
	finish()
}

// wholeRow is the place to give when no single value is meant.
var wholeRow = category.Place{Field: -1}

// A piece appends the rows that it was read for, up to the first faulty one.
// This is the slow part of reading, and any goroutine can do it.
type piece[T dot.Float] func(*batch.Rows[T]) error

// readRows reads in as an array, JSON Lines or a table, whichever its first bytes show.
func readRows[T dot.Float](in *input, opts table.Options) (rowSource[T], error) {
	if n := len(opts.Columns); n > 0 && n != rowWidth(opts.Fields) {
		return nil, cli.Usagef("--columns has %d names, but the model needs %d", n, rowWidth(opts.Fields))
	}
	found, err := in.recognize()
	if err != nil {
		return nil, err
	}
	return newRowSource[T](found, opts)
}

func newRowSource[T dot.Float](found contents, opts table.Options) (rowSource[T], error) {
	if found.json != nil {
		return newJSONSource[T](found, opts)
	}
	if err := checkFlat(opts.Fields); err != nil && (found.text == nil || !found.text.IsEmpty()) {
		return nil, err
	}
	if found.array != nil {
		return &arraySource[T]{in: found.input, reader: found.array, fields: opts.Fields, width: rowWidth(opts.Fields)}, found.named(checkArray(found.array, opts))
	}
	reader, err := table.NewReader(found.text, opts)
	return tableSource[T]{found.input, reader}, found.named(err)
}

type tableSource[T dot.Float] struct {
	in     *input
	reader *table.Reader
}

func (s tableSource[T]) next(limit int) (piece[T], error) {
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
