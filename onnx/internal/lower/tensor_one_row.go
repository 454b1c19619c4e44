package lower

import "github.com/fastforward/fastforward/onnx/internal/sym"

// A tensor cannot have both rows and steps. So an operator that works along a fixed axis
// takes the batch off its inputs, works on one row, and puts the batch back on its results.

// A batchAxis is the axis that an operator takes for its batch. It is the zero value unless the model's rows lie along it.
type batchAxis struct {
	size  sym.Int
	outer int // as in [sym.View]
}

// batchIn returns the batch of an operator, which is one axis of x. The rows must lie along no other.
func batchIn(x *tensor, axis int) batchAxis {
	if !x.HasRows() || x.HasSteps() {
		return batchAxis{}
	}
	v := x.View()
	if v.First != axis || v.Last != axis {
		panic(sym.MixesRows)
	}
	return batchAxis{x.Shape[axis], v.Outer}
}

// placing returns the placement of a tensor of one row when the batch is in one of its axes.
func (b batchAxis) placing(own sym.Placement, axis int) sym.Placement {
	return sym.Placement{Shape: own.Shape.Replaced(axis, b.size).Checked(), Width: own.Width, Outer: own.Shape[:axis].Count() * b.outer}
}

// withoutBatch returns one row's part of x. A constant may have no rows, and stand for the same in each.
func (l *lowerer) withoutBatch(b batchAxis, x *tensor, axis, own int) *tensor {
	if b == (batchAxis{}) {
		return x
	}
	return l.broadcast(x, b.placing(sym.Whole(x.Shape.Replaced(axis, sym.Fixed(own))), axis)).ownRow()
}

// withBatch is the reverse of withoutBatch.
func (l *lowerer) withBatch(b batchAxis, y *tensor, axis int) *tensor {
	if b == (batchAxis{}) {
		return y
	}
	l.found.prefersBatchOfOne = l.found.prefersBatchOfOne || y.HasSteps()
	y = l.flattened(y)
	return y.placed(b.placing(y.Placement, axis))
}

// inStepsOf returns a function that gives a tensor the fixed axis that one of some others has as steps,
// if it has that size in the same place. So a residual connection joins a convolution's steps.
func (l *lowerer) inStepsOf(others []*tensor) func(*tensor) *tensor {
	return func(t *tensor) *tensor {
		for _, other := range others {
			for axis, d := range other.Shape {
				own := axis + t.Rank() - other.Rank()
				if d.Axis() != 0 && own >= 0 && !t.isConstant() && !t.HasRows() && t.Shape[own] == l.lengths.Resolve(d) {
					return l.stepsAlong(t, own)
				}
			}
		}
		return t
	}
}
