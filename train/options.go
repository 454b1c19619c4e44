package train

import (
	"fmt"
	"slices"
)

// An Option changes what a [Trainer] trains, or how.
type Option func(*options)

type options struct {
	layers, before []int // to freeze
	names          []string
	classWeights   []float64
}

func newOptions(opts []Option) (o options, err error) {
	for i, opt := range opts {
		if opt == nil {
			return o, fmt.Errorf("option %d is nil", i)
		}
		opt(&o)
	}
	return o, nil
}

// ClassWeights makes some classes count for more than others, with one weight for each
// element in a row of want. With [CrossEntropy] it multiplies that class's term of the loss.
// With [BinaryCrossEntropy] it multiplies the term for yes, as PyTorch's pos_weight does.
func ClassWeights(weights ...float64) Option {
	return func(o *options) { o.classWeights = slices.Clone(weights) }
}
