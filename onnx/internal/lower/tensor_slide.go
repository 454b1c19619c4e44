package lower

import (
	"cmp"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A slide is how windows move along one axis.
type slide struct {
	graph.Sliding
	// same is auto_pad: as much padding as leaves one window for each stride. If that is
	// odd, the greater half goes after the steps or, with oddBefore, before them.
	same, oddBefore bool
}

func (s slide) span() int { return (s.Size-1)*s.Dilation + 1 }

// padded returns s with the padding that same asks for, at a length.
func (s slide) padded(length int) slide {
	if s.same {
		total := max(s.span()-1-(length-1)%s.Stride, 0)
		if s.Before = total / 2; s.oddBefore {
			s.Before = total - total/2
		}
		s.After, s.same = total-s.Before, false
	}
	return s
}

// count returns the number of windows at a length.
func (s slide) count(length int) int {
	s = s.padded(length)
	return max(length+s.Before+s.After-s.span()+s.Stride, 0) / s.Stride
}

// windows returns the windows along each axis of x after the channels. For [N,C,L] that is
// [taps,N,C,windows]. The axis along which they slide ends up as steps, where nothing else is.
func (l *lowerer) windows(x *tensor, slides []slide) *tensor {
	if axis := l.slidingAxis(x, slides); !x.isOpen(axis) {
		if x = l.flattened(x); !x.HasSteps() && x.Length(axis) > 1 {
			x = l.stepsAlong(x, axis)
		}
	}
	x = x.unsqueezed(0)
	for i, s := range slides {
		axis := x.Rank() - len(slides) + i
		if x.isOpen(axis) {
			x = l.windowsOfSteps(x, axis, s)
		} else {
			x = l.windowsInRow(x, axis, s.padded(x.Length(axis)))
		}
		// The taps of earlier axes come first, as in a kernel.
		x = l.moveFirst(x, 1)
		x = x.reshaped(slices.Concat(sym.Shape{x.Shape[:2].Size()}, x.Shape[2:]).Checked())
	}
	return x
}

// slidingAxis returns the one axis that has several windows of several taps, or else the best one to have as steps.
func (l *lowerer) slidingAxis(x *tensor, slides []slide) (axis int) {
	var sliding []int
	for i, s := range slides {
		if size := l.lengths.Resolve(x.Shape[2+i]); s.Size > 1 && (!size.IsFixed() || s.count(int(size.N)) > 1) {
			sliding = append(sliding, 2+i)
		}
	}
	switch len(sliding) {
	case 0:
	case 1:
		return sliding[0]
	default:
		panic(fail.Unsupported("its window slides along %d axes, as over an image: only windows along one axis, such as time, are supported", len(sliding)))
	}
	return slices.MaxFunc(x.Shape.AxesFrom(2), func(a, b int) int {
		return cmp.Or(cmp.Compare(x.Shape[a].Axes[0], x.Shape[b].Axes[0]), cmp.Compare(x.Shape[a].N, x.Shape[b].N))
	})
}

// windowsOfSteps returns the windows along an open axis, with their taps as a new first axis.
func (l *lowerer) windowsOfSteps(x *tensor, axis int, s slide) *tensor {
	x = l.stepsAlong(x, axis)
	switch size := l.lengths.Resolve(x.Shape[axis]); {
	case size.IsFixed():
		s = s.padded(int(size.N))
		s.checkFits(int(size.N))
	case s.same && s.padded(1).Before == s.padded(s.Stride).Before:
		s = s.padded(1) // That is the most padding, and what a length does not need is never reached.
	case s.same:
		x = l.paddedByLength(x, axis, s)
	}
	l.budget.spend(x.Width, s.Size)
	v := l.Window(l.eachStep(x, graph.Float), s.Sliding)
	return l.alongAxis(x.placed(x.unsqueezed(0).Replaced(0, sym.Fixed(s.Size))), 1+axis, v)
}

// paddedByLength returns x with span-1 steps of padding, of which as many come first as same asks for at the row's length.
func (l *lowerer) paddedByLength(x *tensor, axis int, s slide) *tensor {
	most, size := s.span()-1, x.Shape[axis]
	by := func(op graph.Operator, t *tensor, k int) *tensor {
		return l.arithmetic(op, t, intConstant(nil, sym.Fixed(k)))
	}
	lastInStride := by(graph.Mod, by(graph.Add, l.withLengthsComputed(intConstant(nil, size)), s.Stride-1), s.Stride)
	total := by(graph.Max, by(graph.Add, l.negate(lastInStride), most), 0)
	if s.oddBefore {
		total = by(graph.Add, total, 1)
	}
	positions := by(graph.Add, l.positionsUpTo(size.Add(1, sym.Fixed(most))), most)
	return l.takeSteps(l.shifted(x, axis, most, most, s.Fill), axis, l.arithmetic(graph.Sub, positions, by(graph.Div, total, 2)))
}

// windowsInRow is [lowerer.windowsOfSteps] for an axis that lies within a row or a step.
func (l *lowerer) windowsInRow(x *tensor, axis int, s slide) *tensor {
	length := x.Length(axis)
	s.checkFits(length)
	count := s.count(length)
	if s.Size == 1 && s.Stride == 1 && count == length {
		return x.unsqueezed(0)
	}
	if s.Before > 0 || s.After > 0 {
		x = l.concat(axis, x, l.broadcast(scalarLike(x, s.Fill), x.Replaced(axis, sym.One)))
	}
	sym.Shape{sym.Fixed(s.Size), sym.Fixed(count)}.Checked()
	x = l.take(x, axis, walk{s.Size * count, func(i int) int {
		if at := i%count*s.Stride - s.Before + i/count*s.Dilation; at >= 0 && at < length {
			return at
		}
		return length // the padding
	}}, sym.Fixed(s.Size), sym.Fixed(count))
	return l.moveFirst(x, axis)
}

func (s slide) checkFits(length int) {
	if s.count(length) == 0 {
		panic(fail.Invalid("%w: its window spans %d steps, but there are only %d with the padding", errWrongShape, s.span(), length+s.Before+s.After))
	}
}
