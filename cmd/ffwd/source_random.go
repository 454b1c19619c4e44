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

// Rows with open axes are fewer, since each is many steps.
const randomRowCount, randomSequenceCount = 1000, 30

// A randomSource makes up rows that a model accepts.
type randomSource[T dot.Float] struct {
	model *forward.Network[T]
	made  int
}

func randomRows[T dot.Float](model *forward.Network[T]) *stream[T] {
	return &stream[T]{rowSource: &randomSource[T]{model: model}, fields: model.Signature().Inputs}
}

func (s *randomSource[T]) next(limit int) (decoder[T], error) {
	total := randomRowCount
	if _, isOpen := firstOpen(s.model.Signature().Inputs); isOpen {
		total = randomSequenceCount
	}
	first, count := s.made, min(limit, total-s.made)
	if count == 0 {
		return nil, io.EOF
	}
	s.made += count
	made, err := sample.Rows(s.model, count, uint64(first))
	if err != nil {
		return nil, fmt.Errorf("%w; name a file of inputs", err)
	}
	return func(rows *batch.Rows[T]) error {
		for i, row := range made {
			for f, values := range row {
				appendRow(&rows.Fields[f], values)
			}
			rows.Count, rows.Lines = rows.Count+1, append(rows.Lines, first+i+1)
		}
		return nil
	}, nil
}

func appendRow[T dot.Float](field *batch.Values[T], values []sample.Value) {
	for _, value := range values {
		switch field.Type {
		case forward.Float:
			field.Floats = append(field.Floats, T(value.Float))
		case forward.Text:
			field.Texts = append(field.Texts, value.Text)
		default:
			field.Ints = append(field.Ints, value.Integer)
		}
	}
	if field.Axis != "" {
		field.AddLength(len(values)/field.Width, 1)
	}
}

func (*randomSource[T]) place(row int, _ category.Place) string {
	return fmt.Sprint("made-up row ", row)
}

func (*randomSource[T]) finish() {}
