package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// scanOp lowers a Scan that is a recurrence, as Save writes it: one state of floats goes
// along the first axis of the other inputs, and is also what each step gives out.
func scanOp(c *call) *tensor {
	body, count := c.required("body", ir.KindGraph).Graph, c.requiredInt("num_scan_inputs")
	if count != int64(len(c.in)-1) || count < 1 || len(body.Outputs) != 2 {
		panic(fail.Unsupported("it is supported with one state, which must also be its only output for each step"))
	}
	reverse, initial := c.scansInReverse(int(count)), c.in[0]
	checkFloats(initial)
	var axis graph.Axis
	arguments := []*tensor{nil}
	for _, x := range c.in[1:] {
		if x.Rank() == 0 {
			panic(fail.Invalid("it scans a scalar"))
		}
		if x.Shape[0].Unknowns != 0 {
			panic(fail.With(errRowsAreSteps))
		}
		if x = c.stepsAlong(x, 0); axis != 0 && x.Shape[0].Axis() != axis {
			panic(fail.Invalid("the inputs that it scans differ in length"))
		}
		axis = x.Shape[0].Axis()
		arguments = append(arguments, c.moved(x, sym.Whole(x.Shape[1:]), c.eachStep(x, commonType(x))))
	}
	state := c.State(c.row(initial, graph.Float), axis)
	arguments[0] = c.with(initial, state)

	// The tensors of one step do not show the axis that their values go along,
	// so one that has an open axis could not be told apart from them.
	step := c.scope.inner()
	step.inScan = true
	results := c.subgraphIn(step, body, arguments...)
	next := c.plain(results[0], 0)
	if kept := c.plain(results[1], 0); next.isConstant() || next.value != kept.value || !slices.Equal(next.Shape, initial.Shape) || !slices.Equal(kept.Shape, next.Shape) {
		panic(fail.Unsupported("it is supported only if each step gives out its state, and that keeps its shape"))
	}
	checkFloats(next)
	states := c.Recur(state, c.row(next, graph.Float), reverse)
	end := int64(-1)
	if reverse {
		end = 0
	}
	last := c.TakeSteps(states, c.Constant(c.Ints(1, end)))
	all := sym.WithSteps(slices.Concat(sym.Shape{sym.Length(axis)}, initial.Shape).Checked())
	return c.returning([]*tensor{c.with(initial, last), c.computed(initial.elem, all, states)})
}

// scansInReverse demands that all inputs and the output go along their first axis, and the same way.
func (c *call) scansInReverse(inputs int) bool {
	var directions []int64
	for side, count := range []int{inputs, 1} {
		prefix := []string{"scan_input_", "scan_output_"}[side]
		given := c.intList(prefix + "directions")
		if given == nil {
			given = make([]int64, count)
		}
		if len(given) != count || slices.ContainsFunc(c.intList(prefix+"axes"), func(axis int64) bool { return axis != 0 }) {
			panic(fail.Unsupported("it is supported only along the first axis, with a direction for each input and output"))
		}
		directions = append(directions, given...)
	}
	if slices.Min(directions) != slices.Max(directions) {
		panic(fail.Unsupported("it is supported only if its inputs and its output go the same way"))
	}
	return directions[0] != 0
}
