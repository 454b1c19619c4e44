package lower

import (
	"errors"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A file with a long fixed length is lowered as if that axis were open, so that attention takes linear
// memory. The file has the length as a number in its shapes and constants, and each size that equals
// it may be taken for the axis. That cannot change a result, since the two are equal.

const (
	longestInRows = 1024 // With more steps, all pairs of them are too many to hold.
	fewestSteps   = 64   // With fewer, the steps are not why a model is over budget.
)

// longSizes lists the sizes that may be a number of steps. There is none unless a row can be lowered by itself.
func longSizes(inputs []input) (sizes []int) {
	for _, in := range inputs {
		for axis, d := range in.shape {
			switch {
			case axis == 0 && d.IsFixed() && d != sym.One, axis > 0 && !d.IsFixed():
				return nil
			case d.N >= fewestSteps:
				sizes = append(sizes, int(d.N))
			}
		}
	}
	return sizes
}

// checkPairs refuses a shape that has one of the inputs' long axes twice.
func (l *lowerer) checkPairs(s sym.Shape) {
	for i, d := range s {
		if d.IsFixed() && d.N > longestInRows && slices.Contains(l.longSizes, int(d.N)) && slices.Contains(s[:i], d) {
			panic(fail.With(manyPairs{int(d.N)}))
		}
	}
}

// inRowsOrSteps is [search.inBatches], but takes a fixed axis for steps where rows would be too wide.
func (s *search[T]) inRowsOrSteps() error {
	sizes := longSizes(s.inputs)
	err := s.inBatches(sizes)
	attendsInSteps := func(steps int) bool {
		rows := guessOpenAxes(forBatchOfOne(s.inputs)).batching()
		rows.fixedSteps = steps
		return s.lower(rows) == nil && slices.ContainsFunc(s.graph.Nodes, func(n graph.Node) bool { return n.Kind == graph.Scores })
	}
	if pairs, ok := errors.AsType[manyPairs](err); ok {
		if attendsInSteps(pairs.steps) {
			return nil
		}
		err = s.inBatches(nil) // It was no attention: perhaps a square layer on as many features.
	}
	if errors.Is(err, errOverBudget) && sizes != nil && attendsInSteps(sizes[0]) {
		return nil
	}
	return err
}

func (l *lowerer) isFixedSteps(d sym.Int) bool {
	return l.fixedSteps > 0 && d == sym.Fixed(l.fixedSteps)
}

func (l *lowerer) fixedAxis() sym.Int { return sym.Length(l.FixedAxis(l.fixedSteps)) }

// inFixedSteps returns t with up to two of its long axes as steps, but for those that must stay.
func (l *lowerer) inFixedSteps(t *tensor, stays func(axis int) bool) *tensor {
	if t.HasSteps() || t.IsEmpty() || t.hasLengths() {
		return t
	}
	for axis, d := range t.Shape {
		switch {
		case !l.isFixedSteps(d) || stays(axis) || t.Domain().IsPairs():
		case t.isConstant() && t.repeatsEvery(1, t.Width):
			one := l.elements(t, sym.Whole(nil), []int{0})
			return l.filled(one, l.withFixedAxis(t.Shape))
		case t.isConstant() || l.tableSlices[t].table != nil:
			t = l.sliceTable(l.inOrder(t), axis, l.positionsUpTo(l.fixedAxis()).bounded(interval{0, d.N - 1}))
		case !t.HasSteps():
			t = l.stepsAlong(t, axis)
		}
	}
	return t
}

func (l *lowerer) allInFixedSteps(t *tensor) *tensor {
	return l.inFixedSteps(t, func(int) bool { return false })
}

// withFixedAxis returns sizes with the axis in the place of its length.
func (l *lowerer) withFixedAxis(sizes []sym.Int) []sym.Int {
	sizes = slices.Clone(sizes)
	for i, d := range sizes {
		if l.isFixedSteps(d) {
			sizes[i] = l.fixedAxis()
		}
	}
	return sizes
}

// sizeInputs says which input of an operator is the size of its result.
var sizeInputs = map[string]int{"ConstantOfShape": 0, "Expand": 1, "Range": 1}

var broadcasting = strings.Fields("Add And Div Equal Greater GreaterOrEqual Less LessOrEqual Max Min Mul Or Sub Trilu Where Xor")

// meetFixedSteps gives steps to the inputs of a node that could else spell out all pairs of them.
func (c *call) meetFixedSteps() {
	if i, ok := sizeInputs[c.node.Op]; ok && c.in[i].isConstant() && c.in[i].elem.IsInteger() && !c.in[i].HasSteps() {
		c.in[i] = intConstant(c.in[i].Shape, c.withFixedAxis(c.integers(c.in[i]))...).typed(c.in[i].elem)
	}
	if !slices.Contains(broadcasting, c.node.Op) {
		return
	}
	// Axes are counted from the last. One that is long beside the steps, such as 2048 features of 2048 tokens, stays.
	long, stays := map[int]bool{}, map[int]bool{}
	for _, t := range c.in {
		for axis := 0; t != nil && axis < t.Rank(); axis++ {
			if d := t.Shape[axis]; c.isFixedSteps(c.lengths.Resolve(d)) {
				long[t.Rank()-axis] = true
				stays[t.Rank()-axis] = stays[t.Rank()-axis] || d.IsFixed() && t.HasSteps()
			}
		}
	}
	if len(long) > 1 {
		c.replaceInputs(func(t *tensor) *tensor {
			return c.inFixedSteps(t, func(axis int) bool { return stays[t.Rank()-axis] })
		})
	}
}
