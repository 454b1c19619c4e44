package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/npy"
)

// A rowSource yields the rows of an input in order.
type rowSource[T dot.Float] interface {
	// next reads up to limit rows, possibly none. After the last it returns io.EOF.
	next(limit int) (piece[T], error)
	// place names the file and the cell of a row's value, given its index in the row.
	place(line, value int) string
	// finish reports any doubts, once all pieces are decoded.
	finish()
}

// wholeRow is the index to give for a place when no single value is meant.
const wholeRow = -1

// A piece appends the rows that it was read for, up to the first faulty one.
// This is the slow part of reading, and any goroutine can do it.
type piece[T dot.Float] func(*batch.Rows[T]) error

// readRows reads in as an array or a table, whichever its first bytes show.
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
	if found.array != nil {
		return &arraySource[T]{in: found.input, reader: found.array, width: rowWidth(opts.Fields)}, found.named(checkArray(found.array, opts))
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

func (s tableSource[T]) place(line, value int) string {
	if value == wholeRow {
		return fmt.Sprintf("%s: line %d", s.in.name, line)
	}
	return s.in.name + ": " + s.reader.Place(line, value)
}

func (s tableSource[T]) finish() { s.in.warn(s.reader.Warnings()) }

type arraySource[T dot.Float] struct {
	in     *input
	reader *npy.Reader
	width  int
	rows   int // read so far
}

func checkArray(array *npy.Reader, opts table.Options) error {
	if len(opts.Columns)+len(opts.Keep) > 0 {
		return cli.Usagef("--columns and --keep need a table with a header, not a .npy array")
	}
	if field, ok := firstOfType(opts.Fields, forward.Text); ok {
		return fmt.Errorf("%q is text, which needs a table, not a .npy array", field.Name)
	}
	if width := rowWidth(opts.Fields); !holdsRows(array.Shape(), width) {
		shape := strings.ReplaceAll(fmt.Sprint(array.Shape()), " ", ", ")
		return fmt.Errorf("the array has the shape %s, but the model needs rows of %d values", shape, width)
	}
	return nil
}

// holdsRows reports whether some last axes of shape make up exactly one row.
func holdsRows(shape []int, width int) bool {
	if len(shape) <= 1 && width == 1 {
		return true
	}
	size := int64(1)
	for _, length := range slices.Backward(shape) {
		if size *= int64(length); size >= int64(width) {
			break
		}
	}
	return size == int64(width)
}

func (s *arraySource[T]) next(limit int) (piece[T], error) {
	elements, err := s.reader.Next(limit * s.width)
	if err != nil {
		return nil, s.in.named(err)
	}
	first, count := s.rows+1, elements.Len()/s.width
	s.rows += count
	return func(rows *batch.Rows[T]) error {
		start := rows.Count
		rows.Resize(start + count)
		for i := range count {
			rows.Lines[start+i] = first + i
			if column, err := decodeRow(rows, start+i, elements.From(i*s.width)); err != nil {
				rows.Resize(start + i)
				return fmt.Errorf("%s: %w", s.place(first+i, column), err)
			}
		}
		return nil
	}, nil
}

// decodeRow fills one of the rows. With an error, it returns the column at fault.
func decodeRow[T dot.Float](rows *batch.Rows[T], row int, elements npy.Elements) (column int, err error) {
	for i := range rows.Fields {
		field := &rows.Fields[i]
		if from, to := row*field.Width, (row+1)*field.Width; field.Type == forward.Float {
			column, err = npy.Floats(field.Floats[from:to], elements.From(field.Offset))
		} else {
			column, err = npy.Ints(field.Ints[from:to], elements.From(field.Offset))
		}
		if err != nil {
			return field.Offset + column, err
		}
	}
	return 0, nil
}

func (s *arraySource[T]) place(row, value int) string {
	if value == wholeRow {
		return fmt.Sprintf("%s: row %d", s.in.name, row)
	}
	return fmt.Sprintf("%s: row %d, column %d", s.in.name, row, value+1)
}

func (*arraySource[T]) finish() {}
