package lower

import (
	"slices"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// folds reports whether the node is computed at load. Floats that have been
// spread over the batch are left to the network, where they stay weights.
// So is whatever has open axes, which only the model's own graph knows.
func (c *call) folds() bool {
	spread := func(t *tensor) bool {
		return t != nil && (t.elem.IsFloat() && t.HasRows() || t.HasSteps() || t.hasLengths() || t.present != nil)
	}
	return len(c.in) > 0 && c.op.traits&keepsConstants == 0 && allConstant(c.in...) && !slices.ContainsFunc(c.in, spread)
}

// fold computes a node whose inputs are all constant. Shape arithmetic and moves
// give constants by themselves. Anything else is lowered as a model of its own,
// and run in float64. So each operator is written once, and a folded constant has
// the same bits on every SIMD path, which package math would not give.
func (c *call) fold() []*tensor {
	b := newBuilder[float64]()
	inner := *c
	inner.lowerer = newLowerer(b, c.batching, c.model, c.budget)
	inner.scope = c.scope
	results := inner.emit()
	for i, t := range results {
		if !t.isConstant() {
			results[i] = evaluate(inner.lowerer, b, t)
			results[i].stored.origin = originOfFloats(c.in...)
		}
	}
	return results
}

// evaluate runs a tensor that depends on no input.
func evaluate(l *lowerer, b typedBuilder[float64], t *tensor) *tensor {
	// The result exists three times: as scratch, as float64 and in its own type.
	l.budget.spend(t.Width, 3*numberBytes)
	l.budget.spend(1, layerBytes)
	if len(b.Inputs()) == 0 {
		b.Input("x", graph.Float, 1) // A network needs an input, even if nothing reads it.
	}
	as := commonType(t)
	g, err := b.Finish([]graph.Output{{Name: "y", Value: l.row(t, as), Type: as}}, graph.Classifier{})
	fail.Check(err)
	settings, err := network.NewSettings[forward.Option](nil)
	fail.Check(err)
	n, err := network.New(g, settings)
	fail.Check(err)
	run := func(out forward.Data) {
		err := (*forward.Network[float64])(n).RunFields([]forward.Data{out}, []forward.Data{forward.Floats("x", []float64{0})})
		if err != nil {
			panic(faultOf("%w", err))
		}
	}
	switch as {
	case graph.Text:
		texts := make([]string, t.Width)
		run(forward.Strings("y", texts))
		return textVector(texts...).placed(t.Placement)
	case graph.Int:
		ints := make([]int64, t.Width)
		run(forward.Ints("y", ints))
		return intConstant(nil, sym.FixedShape(ints)...).typed(t.elem).placed(t.Placement)
	}
	values := make([]float64, t.Width)
	run(forward.Floats("y", values))
	return constantOf(t.elem, t.Placement, values)
}
