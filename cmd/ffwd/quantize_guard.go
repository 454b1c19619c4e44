package main

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

const (
	// grossError is the share of an output's size beyond which quantising has ruined a model.
	grossError = 0.1
	// guardedRows is how many rows "run --quantize" computes in float32 too, at least.
	guardedRows = 256
)

// A quantizeGuard compares the first results of a quantised model with those in float32.
type quantizeGuard[T dot.Float] struct {
	exact      predictor[T] // nil once enough rows have passed
	names      []string
	comparison comparison[T]
}

// newQuantizeGuard returns a guard that does nothing unless the source is to be quantised.
func newQuantizeGuard[T dot.Float](source modelSource, opts ...forward.Option) (g quantizeGuard[T], err error) {
	if source.quantization == 0 {
		return g, nil
	}
	model, err := load[T](source, append(opts, forward.WithQuantization(0))...)
	if err != nil {
		return g, err
	}
	return quantizeGuard[T]{exact: newPredictor(model), names: outputNames(model.Signature())}, nil
}

// check takes one batch after another, with the quantised model's results for it.
func (g *quantizeGuard[T]) check(in *rows[T], quantized results[T]) error {
	if g.exact == nil || in.Count == 0 {
		return nil
	}
	want, err := g.exact(in)
	if err != nil {
		return err
	}
	if g.comparison.update(quantized, want); g.comparison.rows >= guardedRows {
		g.exact = nil
	}
	return g.comparison.grossError(g.names)
}

// grossError judges the difference between a quantised model and the same in float32.
// A near tie may change an id or a position, so those count only if there are no floats.
func (c *comparison[T]) grossError(names []string) error {
	const nearTies = 2
	hasFloats := slices.ContainsFunc(c.outputs, func(d deviation) bool { return !d.discrete })
	for _, d := range c.outputs {
		share, of := d.share(), "its size"
		if d.discrete {
			share, of = float64(d.changed)/float64(d.all), "its values"
		}
		if share > grossError && (!d.discrete || !hasFloats && d.changed > nearTies) {
			return fmt.Errorf("--quantize changes an output by %.0f%% of %s (%s: %s instead of %s); "+
				`use "ffwd quantize", which chooses each layer's arithmetic from your rows`, 100*share, of, d.place(names), d.got, d.want)
		}
	}
	return nil
}
