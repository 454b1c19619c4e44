package forward

import (
	"errors"
	"fmt"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// A Layer computes Activation(Weights × input + Bias).
type Layer[T dot.Float] struct {
	In, Out    int
	Weights    []T        // Out×In, row-major
	Bias       []T        // Out values, or nil
	Activation Activation // the zero value is Identity
}

// New returns a network that runs the layers one after another. It copies
// their weights, which must be finite. Errors count layers from 0.
func New[T dot.Float](layers []Layer[T], opts ...Option) (*Network[T], error) {
	if len(layers) == 0 {
		return nil, errors.New("a network needs at least one layer")
	}
	g := NewGraph[T](min(max(layers[0].In, 1), graph.MaxWidth)) // so that it is the layer that reports a bad In
	x := g.Input()
	for _, l := range layers {
		x = g.Dense(x, l)
	}
	return g.Build(x, opts...)
}

// NumWeights returns the number of weights and biases in a stack of layers
// with the given widths, the first of which is the input's.
func NumWeights(widths ...int) int {
	n := 0
	for i := 1; i < len(widths); i++ {
		n += (widths[i-1] + 1) * widths[i]
	}
	return n
}

// FromFlat returns a stack of layers with the given widths, the first of which
// is the input's. The last layer has the output activation and the others the
// hidden one. The order of flat is that of [Network.Weights].
func FromFlat[T dot.Float](widths []int, flat []T, hidden, output Activation, opts ...Option) (*Network[T], error) {
	if len(widths) < 2 {
		return nil, fmt.Errorf("a network needs at least 2 widths, not %d", len(widths))
	}
	var want int64
	for i := range len(widths) - 1 {
		if err := checkWidths(widths[i], widths[i+1]); err != nil {
			return nil, fmt.Errorf("layer %d: %w", i, err)
		}
		want += int64(widths[i]+1) * int64(widths[i+1])
	}
	if int64(len(flat)) != want {
		return nil, fmt.Errorf("got %d weights and biases, but the layers have %d", len(flat), want)
	}
	layers := make([]Layer[T], len(widths)-1)
	for i := range layers {
		in, out := widths[i], widths[i+1]
		layers[i] = Layer[T]{In: in, Out: out, Weights: flat[:in*out], Bias: flat[in*out:][:out], Activation: hidden}
		flat = flat[(in+1)*out:]
	}
	layers[len(layers)-1].Activation = output
	return New(layers, opts...)
}

func (l Layer[T]) check(inputWidth int) error {
	if err := checkWidths(l.In, l.Out); err != nil {
		return err
	}
	switch weights := int64(l.In) * int64(l.Out); {
	case l.In != inputWidth:
		return fmt.Errorf("it takes %d inputs, but is given %d", l.In, inputWidth)
	case int64(len(l.Weights)) != weights:
		return fmt.Errorf("it has %d weights, but %d outputs of %d inputs need %d", len(l.Weights), l.Out, l.In, weights)
	case l.Bias != nil && len(l.Bias) != l.Out:
		return fmt.Errorf("it has %d biases for %d outputs", len(l.Bias), l.Out)
	}
	if err := graph.CheckFinite("weight", l.Weights); err != nil {
		return err
	}
	if err := graph.CheckFinite("bias", l.Bias); err != nil {
		return err
	}
	return graph.Activation(l.Activation).Check()
}

func checkWidths(in, out int) error {
	if min(in, out) < 1 || max(in, out) > graph.MaxWidth {
		return fmt.Errorf("it has %d inputs and %d outputs, but each must be between 1 and %d", in, out, graph.MaxWidth)
	}
	return nil
}
