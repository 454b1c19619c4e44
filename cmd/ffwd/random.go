package main

import (
	"fmt"
	"io"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/sample"
)

const randomRowCount = 1000

// A randomSource makes up rows that a model accepts.
type randomSource[T dot.Float] struct {
	model *forward.Network[T]
	made  int
}

func (s *randomSource[T]) next(limit int) (piece[T], error) {
	first, count := s.made, min(limit, randomRowCount-s.made)
	if count == 0 {
		return nil, io.EOF
	}
	s.made += count
	made, err := sample.Rows(s.model, count, uint64(first))
	if err != nil {
		return nil, fmt.Errorf("%w; name a file of inputs", err)
	}
	return func(rows *batch.Rows[T]) error {
		for i, values := range made {
			rows.Resize(rows.Count + 1)
			rows.Lines[rows.Count-1] = first + i + 1
			for _, field := range rows.Fields {
				setRow(field, rows.Count-1, values[field.Offset:][:field.Width])
			}
		}
		return nil
	}, nil
}

func setRow[T dot.Float](field batch.Values[T], row int, values []sample.Value) {
	for i, value := range values {
		switch at := row*field.Width + i; field.Type {
		case forward.Float:
			field.Floats[at] = T(value.Float)
		case forward.Text:
			field.Texts[at] = value.Text
		default:
			field.Ints[at] = value.Integer
		}
	}
}

func (*randomSource[T]) place(row int, _ category.Place) string {
	return fmt.Sprint("made-up row ", row)
}

func (*randomSource[T]) finish() {}
