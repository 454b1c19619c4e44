package lower

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/fail"
)

// lower returns the results of a node, and the try that gave them.
func (c *call) lower() (try *call, results []*tensor) {
	try = c.fresh()
	err := fail.Catch(func() { results = try.foldOrEmit() })
	if err == nil {
		return try, results
	}
	given := slices.DeleteFunc(slices.Clone(c.in), func(t *tensor) bool { return t == nil })
	if c.node.Subgraphs() == nil { // whose nodes have had their own tries
		for _, convert := range c.conversions(given) {
			try = c.fresh()
			if fail.Catch(func() { results = try.onConverted(convert) }) == nil && results != nil {
				return try, results
			}
		}
		if isValueFault(err) {
			try = c.fresh()
			return try, try.deferring(err)
		}
	}
	panic(fail.With(c.explainAxes(err, given)))
}

// fresh returns a copy of c for one try, since an operator may change its inputs, and marks the attributes that it reads.
func (c *call) fresh() *call {
	return &call{lowerer: c.lowerer, attributes: &attributes{list: c.list}, node: c.node, op: c.op, in: slices.Clone(c.in)}
}

// conversions lists the other ways in which to hold the inputs of an operator that has refused them.
// An axis of a fixed length can be steps or lie within the row, and a length can be a symbol or a value.
// Which of these an operator needs depends on its axes and on the shapes, so each is tried in turn.
// Those that can limit the length of a row come last: such a limit stays, even if the try fails.
func (l *lowerer) conversions(given []*tensor) []func(*tensor) *tensor {
	if !slices.ContainsFunc(given, func(t *tensor) bool { return t.HasSteps() || t.hasLengths() }) {
		return nil
	}
	return []func(*tensor) *tensor{
		l.inStepsOf(given),    // conv(x) + x, where only the first has steps
		l.allInFixedSteps,     // x + positions, in a model that fixed_steps.go lowers
		l.withLengthsComputed, // L > 2
		l.flattened,           // TopK along a convolution's steps, or along x[:, :5]
		l.uncapped(given),     // Reshape(x, [1, min(L, 512)]), where x has L steps
	}
}

// onConverted lowers the node on converted inputs. It returns nil if the conversion does not concern them.
func (c *call) onConverted(convert func(*tensor) *tensor) []*tensor {
	c.checkBuilder()
	before := slices.Clone(c.in)
	if c.replaceInputs(convert); slices.Equal(c.in, before) {
		return nil
	}
	return c.foldOrEmit()
}
