package forward

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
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
	g, out := stack(layers)
	return g.Build(out, opts...)
}

func stack[T dot.Float](layers []Layer[T]) (*Graph[T], Value) {
	g := NewGraph[T](min(max(layers[0].In, 1), maxWidth)) // so that it is the layer that reports a bad In
	x := g.Input()
	for _, l := range layers {
		x = g.Dense(x, l)
	}
	return g, x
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
	shapes := make([]layerShape, len(widths)-1)
	for i := range shapes {
		shapes[i] = layerShape{in: widths[i], out: widths[i+1], hasBias: true, activation: hidden}
		if err := checkWidths(widths[i], widths[i+1]); err != nil {
			return nil, fmt.Errorf("layer %d: %w", i, err)
		}
	}
	shapes[len(shapes)-1].activation = output
	layers, err := cutFlat(shapes, flat)
	if err != nil {
		return nil, err
	}
	return New(layers, opts...)
}

// A layerShape is a layer without its numbers.
type layerShape struct {
	in, out    int
	hasBias    bool
	activation Activation
}

func (s layerShape) parameters() int64 {
	if s.hasBias {
		return int64(s.in+1) * int64(s.out)
	}
	return int64(s.in) * int64(s.out)
}

// cutFlat returns layers of the given shapes whose numbers are parts of flat.
func cutFlat[T dot.Float](shapes []layerShape, flat []T) ([]Layer[T], error) {
	var want int64
	for _, s := range shapes {
		want += s.parameters()
	}
	if int64(len(flat)) != want {
		return nil, fmt.Errorf("got %d weights and biases, but the layers have %d", len(flat), want)
	}
	layers := make([]Layer[T], len(shapes))
	for i, s := range shapes {
		layers[i] = Layer[T]{In: s.in, Out: s.out, Weights: flat[:s.in*s.out], Activation: s.activation}
		if s.hasBias {
			layers[i].Bias = flat[s.in*s.out:][:s.out]
		}
		flat = flat[s.parameters():]
	}
	return layers, nil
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
	if err := checkFinite("weight", l.Weights); err != nil {
		return err
	}
	if err := checkFinite("bias", l.Bias); err != nil {
		return err
	}
	return l.Activation.check()
}

func checkWidths(in, out int) error {
	if min(in, out) < 1 || max(in, out) > maxWidth {
		return fmt.Errorf("it has %d inputs and %d outputs, but each must be between 1 and %d", in, out, maxWidth)
	}
	return nil
}

func checkFinite[T dot.Float](what string, values []T) error {
	if i := slices.IndexFunc(values, func(x T) bool { return !isFinite(x) }); i >= 0 {
		return fmt.Errorf("%s %d is %v, but must be finite", what, i, values[i])
	}
	return nil
}

func isFinite[T dot.Float](x T) bool { return x*0 == 0 }
