package lower

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A groupFunc computes something from each run of group elements.
type groupFunc func(l *lowerer, x forward.Value, group int) forward.Value

// grouped moves the given axes of x to the end, where they form runs of group
// elements. It also returns the new order of all the axes.
func (l *lowerer) grouped(x *tensor, axes []int) (moved *tensor, group int, order []int, err error) {
	if err := cmp.Or(checkFloats(x), l.checkNotBatch(x, axes...)); err != nil {
		return nil, 0, nil, err
	}
	if x.isConstant() {
		return nil, 0, nil, errors.New("its data is constant, but a parameter depends on the input")
	}
	order = slices.DeleteFunc(x.shape.axesFrom(0), func(axis int) bool { return slices.Contains(axes, axis) })
	kept := len(order)
	order = append(order, slices.Sorted(slices.Values(axes))...)
	if moved, err = l.transpose(x, order); err != nil {
		return nil, 0, nil, err
	}
	group, err = moved.block(kept)
	return moved, group, order, err
}

// reduce applies an f that gives one number per group, and returns a tensor of shape out.
func (l *lowerer) reduce(x *tensor, axes []int, out shape, f groupFunc) (*tensor, error) {
	moved, group, _, err := l.grouped(x, axes)
	if err != nil {
		return nil, err
	}
	return &tensor{elem: x.elem, shape: out, width: x.width / group, value: f(l, l.full(moved), group)}, l.Err()
}

// along applies an f that gives one number per element.
func (l *lowerer) along(x *tensor, axes []int, f groupFunc) (*tensor, error) {
	moved, group, order, err := l.grouped(x, axes)
	if err != nil {
		return nil, err
	}
	back := make([]int, len(order))
	for position, axis := range order {
		back[axis] = position
	}
	return l.transpose(moved.with(f(l, l.full(moved), group)), back)
}

func reducer(axesInputSince int64, f groupFunc) operator {
	lower := func(c *call) (*tensor, error) {
		axes, out, err := c.reducedAxes(axesInputSince)
		if err != nil {
			return nil, err
		}
		return c.reduce(c.in[0], axes, out, f)
	}
	return operator{lower: lower, inputs: arity{1, 2}, traits: numeric}
}

func (c *call) reducedAxes(inputSince int64) (axes []int, out shape, err error) {
	s := c.in[0].shape
	list, err := c.movedList("axes", inputSince)
	if err != nil {
		return nil, nil, err
	}
	if axes, err = s.axes(list); err != nil {
		return nil, nil, err
	}
	emptyMeansNone := c.opset >= inputSince && c.flag("noop_with_empty_axes", false)
	if len(axes) == 0 && !emptyMeansNone {
		axes = s.axesFrom(0)
	}
	return axes, s.reduced(axes, c.flag("keepdims", true)), nil
}

func (s shape) reduced(axes []int, keep bool) (out shape) {
	for axis, d := range s {
		if !slices.Contains(axes, axis) {
			out = append(out, d)
		} else if keep {
			out = append(out, one)
		}
	}
	return out
}

func sum(l *lowerer, x forward.Value, group int) forward.Value {
	return l.Reduce(forward.Sum, x, group)
}

func average(l *lowerer, x forward.Value, group int) forward.Value {
	return l.Reduce(forward.Mean, x, group)
}

func largest(l *lowerer, x forward.Value, group int) forward.Value {
	return l.Reduce(forward.Largest, x, group)
}

func smallest(l *lowerer, x forward.Value, group int) forward.Value {
	return l.Apply(forward.Neg, largest(l, l.Apply(forward.Neg, x), group))
}

func sumSquares(l *lowerer, x forward.Value, group int) forward.Value {
	return sum(l, l.square(x), group)
}

func l1Norm(l *lowerer, x forward.Value, group int) forward.Value {
	return sum(l, l.Apply(forward.Abs, x), group)
}

func l2Norm(l *lowerer, x forward.Value, group int) forward.Value {
	return l.Apply(forward.Sqrt, sumSquares(l, x, group))
}

func logSum(l *lowerer, x forward.Value, group int) forward.Value {
	return l.Apply(forward.Log, sum(l, x, group))
}

// logSumExp shifts by the largest element so that no exponential overflows,
// unless that is infinite and the shift itself would give NaN.
func logSumExp(l *lowerer, x forward.Value, group int) forward.Value {
	shift := largest(l, x, group)
	shift = l.Select(l.by(forward.Equal, l.Apply(forward.Abs, shift), math.Inf(1)), l.constant(0), shift)
	return l.Combine(forward.Add, logSum(l, l.Apply(forward.Exp, l.Combine(forward.Sub, x, shift)), group), shift)
}

func argMax(c *call) (*tensor, error) {
	x := c.in[0]
	axis, err := x.shape.axis(c.int("axis", 0))
	if err != nil {
		return nil, err
	}
	last := c.opset >= 12 && c.flag("select_last_index", false)
	axes := []int{axis}
	y, err := c.reduce(x, axes, x.shape.reduced(axes, c.flag("keepdims", true)), indexOfLargest(last))
	if err != nil {
		return nil, err
	}
	if y.width == 1 && !last {
		y = y.predicting(prediction{role: bestIndex, scores: x})
	}
	return y.typed(ir.Int64), nil
}

func indexOfLargest(last bool) groupFunc {
	return func(l *lowerer, x forward.Value, group int) forward.Value {
		indices := make([]float64, x.Width())
		for i := range indices {
			indices[i] = float64(i % group)
		}
		choose, never := smallest, float64(group)
		if last {
			choose, never = largest, -1
		}
		best := l.Combine(forward.Equal, x, largest(l, x, group))
		return choose(l, l.Select(best, l.constant(indices...), l.constant(never)), group)
	}
}
