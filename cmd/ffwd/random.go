package main

import (
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/table"
)

const randomRowCount = 1000

// A randomSource makes up rows. Floats are normally distributed, like
// standardised features, and integers are 0 or 1, which nearly any lookup has.
type randomSource[T dot.Float] struct{ made int }

func newRandomSource[T dot.Float](fields []forward.Field) (rowSource[T], error) {
	if field, ok := firstOfType(fields, forward.Text); ok {
		return nil, usageError{fmt.Errorf("%q is text, which cannot be made up: name a table of inputs", field.Name)}
	}
	return &randomSource[T]{}, nil
}

func (s *randomSource[T]) next(limit int) (piece[T], error) {
	first, count := s.made, min(limit, randomRowCount-s.made)
	if count == 0 {
		return nil, io.EOF
	}
	s.made += count
	return func(rows *table.Rows[T]) error {
		random, start := rand.New(rand.NewPCG(1, uint64(first)+1)), rows.Count
		rows.Resize(start + count)
		for _, field := range rows.Fields {
			for i := start * field.Width; i < rows.Count*field.Width; i++ {
				if field.Type == forward.Float {
					field.Floats[i] = T(random.NormFloat64())
				} else {
					field.Ints[i] = random.Int64N(2)
				}
			}
		}
		return nil
	}, nil
}

func (*randomSource[T]) place(int, int) string {
	return "random rows do not suit this model, so name a file of inputs"
}

func (*randomSource[T]) finish() {}
