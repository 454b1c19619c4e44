package main

import (
	"errors"
	"io"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// A rowSource yields the rows of an input in order.
type rowSource[T dot.Float] interface {
	// next reads up to limit rows, possibly none. After the last it returns io.EOF.
	next(limit int) (decoder[T], error)
	// place names the file and the cell of a row's value.
	place(line int, at category.Place) string
	// finish prints any warnings, once all rows are decoded.
	finish()
}

// wholeRow is the place to give when no single value is meant.
var wholeRow = category.Place{Field: -1}

// A decoder appends the rows that it was read for, up to the first faulty one.
// This is the slow part of reading, and any goroutine can do it.
type decoder[T dot.Float] func(*batch.Rows[T]) error

// A stream is a source of rows, and what each row holds.
type stream[T dot.Float] struct {
	rowSource[T]
	fields []forward.Field
	keep   []string // the columns that are copied as text
}

// openRows reads in as an array, JSON Lines or a table, whichever its first bytes show.
func openRows[T dot.Float](in *input, opts table.Options) (*stream[T], error) {
	if n := len(opts.Columns); n > 0 && n != rowWidth(opts.Fields) {
		return nil, cli.Usagef("--columns has %d names, but the model needs %d", n, rowWidth(opts.Fields))
	}
	found, err := in.recognize()
	if err != nil {
		return nil, err
	}
	return newStream[T](found, opts)
}

func newStream[T dot.Float](found contents, opts table.Options) (*stream[T], error) {
	source, err := newRowSource[T](found, opts)
	return &stream[T]{source, opts.Fields, opts.Keep}, err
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

// isJSON reports whether the rows come from JSON Lines, so that their kept values are JSON too.
func (s *stream[T]) isJSON() bool {
	_, ok := s.rowSource.(*jsonSource[T])
	return ok
}

func (s *stream[T]) newRows() *rows[T] {
	return &rows[T]{batch.NewRows[T](s.fields, len(s.keep)), s}
}

// readAll reads to the end, up to limit rows at a time.
func (s *stream[T]) readAll(limit int) (all *rows[T], err error) {
	for all = s.newRows(); err == nil; {
		err = all.readMore(limit)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	s.finish()
	return all, nil
}
