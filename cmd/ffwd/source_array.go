package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/npy"
)

type arraySource[T dot.Float] struct {
	in     *input
	reader *npy.Reader
	fields []forward.Field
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

func (s *arraySource[T]) next(limit int) (decoder[T], error) {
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
			if at, err := decodeRow(rows, start+i, elements.From(i*s.width)); err != nil {
				rows.Resize(start + i)
				return fmt.Errorf("%s: %w", s.place(first+i, at), err)
			}
		}
		return nil
	}, nil
}

// decodeRow fills one of the rows. With an error, it returns the value at fault.
func decodeRow[T dot.Float](rows *batch.Rows[T], row int, elements npy.Elements) (at category.Place, err error) {
	for i := range rows.Fields {
		field := &rows.Fields[i]
		if from, to := row*field.Width, (row+1)*field.Width; field.Type == forward.Float {
			at.Column, err = npy.Floats(field.Floats[from:to], elements.From(field.Offset))
		} else {
			at.Column, err = npy.Ints(field.Ints[from:to], elements.From(field.Offset))
		}
		if at.Field = i; err != nil {
			break
		}
	}
	return at, err
}

func (s *arraySource[T]) place(row int, at category.Place) string {
	if at == wholeRow {
		return fmt.Sprintf("%s: row %d", s.in.name, row)
	}
	return fmt.Sprintf("%s: row %d, column %d", s.in.name, row, s.fields[at.Field].Offset+at.Column+1)
}

func (*arraySource[T]) finish() {}
