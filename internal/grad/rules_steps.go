package grad

import "github.com/fastforward/fastforward/internal/graph"

// spread leaves the sum to propagate, which takes it along the inner axis.
func (s site[T]) spread() {
	s.propagate(0, func() graph.Value {
		if s.n.AsOuter || s.operand(0).Domain().IsRow() {
			return s.dy
		}
		return s.ReduceSteps(graph.Sum, s.Swap(s.dy))
	})
}

func (s site[T]) reduceSteps() {
	x := s.operand(0)
	domain := x.Domain()
	s.propagate(0, func() graph.Value {
		if s.n.Reduction == graph.Sum {
			return s.SpreadOuter(s.dy, domain)
		}
		if s.n.Reduction == graph.Mean {
			return s.SpreadOuter(s.Combine(graph.Div, s.dy, s.Length(domain.Inner, graph.Float)), domain)
		}
		s.dy = s.SpreadOuter(s.dy, domain)
		names := Names{"x": x, "y": s.SpreadOuter(s.y, domain), "dy": s.dy}
		return s.unlessDiscarded(Evaluate(s.Builder, reductionRules[s.n.Reduction], alongSteps, names), 1)
	})
}

// runningSum gives each step the sum of dy from there on.
func (s site[T]) runningSum() {
	s.propagate(0, func() graph.Value {
		fromEnd := s.Combine(graph.Sub, s.integer(-1), s.Positions(s.n.Domain.Inner, graph.Int))
		return s.TakeSteps(s.RunningSum(s.TakeSteps(s.dy, fromEnd)), fromEnd)
	})
}

func (s site[T]) integer(n int) graph.Value { return s.Constant(s.Ints(1, int64(n))) }

// takeSteps compares every step of x with every position that was taken.
func (s site[T]) takeSteps() {
	x := s.operand(0)
	s.propagate(0, func() graph.Value {
		axis, at, dy := x.Domain().Inner, s.Convert(s.operand(1), graph.Int), s.dy
		at = s.Select(s.Combine(graph.IsGreater, s.integer(0), at), s.Combine(graph.Add, at, s.Length(axis, graph.Int)), at)
		steps := s.Positions(axis, graph.Int)
		if takers := s.n.Domain.Inner; takers != 0 {
			pairs := graph.Domain{Outer: axis, Inner: takers}
			steps, at, dy = s.SpreadOuter(steps, pairs), s.Spread(at, pairs), s.Spread(dy, pairs)
		}
		dx := s.Select(s.Combine(graph.IsEqual, steps, at), dy, s.zeros(1))
		return s.sumRuns(dx, at.Width(), x.Width())
	})
}

// sumRuns adds up each count runs of size elements.
func (s site[T]) sumRuns(x graph.Value, count, size int) graph.Value {
	if count == 1 {
		return x
	}
	return s.Reduce(graph.Sum, x, count, size)
}

func (s site[T]) joinSteps() {
	start := s.integer(0)
	for i := range s.n.Operands {
		at, length := start, s.integer(1)
		if axis := s.operand(i).Domain().Inner; axis != 0 {
			at, length = s.Combine(graph.Add, s.Positions(axis, graph.Int), start), s.Length(axis, graph.Int)
		}
		s.propagate(i, func() graph.Value { return s.TakeSteps(s.dy, at) })
		start = s.Combine(graph.Add, start, length)
	}
}

// window finds, for each step and each place in a window, the window that has it there.
// If there is none, it takes a step of zeros that follows the last.
func (s site[T]) window() {
	w, x := s.n.Sliding, s.operand(0)
	const formula = "select(mul(mul(is_equal(mod(start, stride), zero), is_greater_or_equal(start, zero)), is_greater(count, div(start, stride))), div(start, stride), count)"
	names := Names{"stride": s.integer(w.Stride), "zero": s.integer(0), "count": s.Length(s.n.Domain.Inner, graph.Int)}
	for k := range w.Size {
		s.propagate(0, func() graph.Value {
			names["start"] = s.Combine(graph.Add, s.Positions(x.Domain().Inner, graph.Int), s.integer(w.Before-k*w.Dilation))
			dy := s.JoinSteps(s.Slice(s.dy, k*x.Width(), (k+1)*x.Width()), s.zeros(x.Width()))
			return s.TakeSteps(dy, Evaluate(s.Builder, formula, 1, names))
		})
	}
}

func (s site[T]) regroup() {
	s.propagate(0, func() graph.Value {
		switch from := s.operand(0).Domain(); {
		case from.IsRow():
			return s.AsRow(s.dy, s.n.Group)
		case from.IsPairs():
			return s.refuse("a value for each pair of steps that is laid out as one row")
		default:
			return s.AsSteps(s.dy, from.Inner, s.n.Group)
		}
	})
}

func (s site[T]) softmaxSteps() {
	s.propagate(0, func() graph.Value {
		return s.unlessDiscarded(Evaluate(s.Builder, rowRules["softmax"], alongSteps, Names{"y": s.y, "dy": s.dy}), alongSteps)
	})
}

func (s site[T]) scores() {
	s.propagateHeads(0, func() graph.Value { return s.Mix(s.dy, s.factor(1), s.n.Group) })
	s.propagateHeads(1, func() graph.Value { return s.mixOuter(s.dy, s.factor(0)) })
}

func (s site[T]) mix() {
	s.propagate(0, func() graph.Value { return s.Scores(s.dy, s.factor(1), s.n.Group) })
	s.propagateHeads(1, func() graph.Value { return s.mixOuter(s.factor(0), s.dy) })
}

// mixOuter is Mix along the outer axis of the weights, which for weights of single steps has one step.
func (s site[T]) mixOuter(weights, heads graph.Value) graph.Value {
	size := s.n.Group
	if weights.Domain().IsPairs() {
		return s.Mix(s.Swap(weights), heads, size)
	}
	served := weights.Width() * size / max(heads.Width(), 1) // the weights that share a head
	return s.Combine(graph.Mul, weights, s.columns(heads, weights.Width()*size, func(i int) int { return i/size/served*size + i%size }))
}

// propagateHeads is propagate for an operand of which each head may have served several.
func (s site[T]) propagateHeads(i int, gradient func() graph.Value) {
	s.propagate(i, func() graph.Value {
		dx := gradient()
		return s.sumRuns(dx, dx.Width()/s.operand(i).Width(), s.n.Group)
	})
}
