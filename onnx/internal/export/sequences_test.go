package export_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/testkit"
)

// A sequenceSampler builds random graphs with open axes, in which rows of any length are no error.
type sequenceSampler[T dot.Float] struct {
	*sampler[T]
	row []graph.Value // the sampler's own three inputs
	all []graph.Value // of any domain
}

func newSequenceSampler[T dot.Float](seed int) *sequenceSampler[T] {
	s := &sequenceSampler[T]{sampler: newSampler[T](seed)}
	a, b := s.GivenAxis("tokens"), s.GivenAxis("history")
	s.row = slices.Clone(s.values)
	s.all = append(slices.Clone(s.row),
		s.InputSteps("signal", graph.Float, 6, a, oneOf(s.Rand, 1, 2, 6)), s.InputSteps("counts", graph.Int, 1, a, 1),
		s.InputSteps("tags", graph.Text, 2, a, oneOf(s.Rand, 1, 2)), s.InputSteps("past", graph.Float, 4, b, 1), s.InputSteps("mask", graph.Bool, 1, b, 1))
	return s
}

const (
	onRows = 1 << iota
	onSteps
	onPairs
)

// on returns an earlier value that has one of some domains and types.
func (s *sequenceSampler[T]) on(domains int, types ...graph.Type) graph.Value {
	if domains == onPairs || domains&onPairs != 0 && s.IntN(3) == 0 {
		outer, inner := s.on(onSteps, graph.Float), s.on(onSteps, graph.Float)
		d := graph.Domain{Outer: outer.Domain().Inner, Inner: inner.Domain().Inner}
		x := s.Combine(graph.Sub, s.SpreadOuter(s.sized(outer, 2), d), s.Spread(s.sized(inner, 2), d))
		return s.Convert(x, oneOf(s.Rand, slices.DeleteFunc(types, func(t graph.Type) bool { return t == graph.Text })...))
	}
	for {
		v := s.all[len(s.all)-1-s.IntN(1+s.IntN(len(s.all)))]
		if d := v.Domain(); slices.Contains(types, v.Type()) && (d.IsRow() && domains&onRows != 0 || !d.IsRow() && !d.IsPairs() && domains&onSteps != 0) {
			return v
		}
	}
}

// inDomainOf adds a node that works row by row, on operands that depend on the floats x.
func (s *sequenceSampler[T]) inDomainOf(x graph.Value, kind graph.Kind) graph.Value {
	x = s.Apply(graph.Named("tanh"), s.Combine(graph.Add, s.sized(x, 12), s.row[0]), 12)
	positive := s.Combine(graph.IsGreater, s.Slice(x, 0, 1), s.Literal(0.1))
	s.values = []graph.Value{x, s.Combine(graph.Add, s.row[1], s.Convert(positive, graph.Int)), s.Select(positive, s.row[2], s.Constant(s.Texts(1, "red")))}
	return s.add(kind)
}

func (s *sequenceSampler[T]) rowKind() graph.Kind {
	return 1 + graph.Kind(s.IntN(int(graph.Positions)-1))
}

// longer returns x with at least two steps.
func (s *sequenceSampler[T]) longer(x graph.Value) graph.Value {
	return s.JoinSteps(s.sized(s.row[[]int{graph.Float: 0, graph.Int: 1, graph.Text: 2}[x.Type()]], x.Width()), x, s.Constant(s.table(x.Type(), 1, x.Width())))
}

// axis returns one that a value has, or one that only a formula gives.
func (s *sequenceSampler[T]) axis() graph.Axis {
	a, b := s.on(onSteps, graph.Float).Domain().Inner, s.on(onSteps, graph.Float).Domain().Inner
	return oneOf(s.Rand, a, a, s.FixedAxis(3),
		s.DerivedAxis(graph.AxisInfo{From: []graph.Axis{a, b}[:1+s.IntN(2)], Plus: s.IntN(3), Stride: 1 + s.IntN(2), Cap: 4 * s.IntN(2)}))
}

func (s *sequenceSampler[T]) recur() graph.Value {
	x, width := s.on(onSteps, graph.Float), 1+s.IntN(3)
	state := s.State(oneOf(s.Rand, s.sized(s.row[0], width), s.Literal(s.floats(width)...)), x.Domain().Inner)
	next := s.Apply(graph.Named("cos"), state, width)
	if s.IntN(4) > 0 {
		// A layer on the steps comes between the nodes of the body, and so does its weight.
		next = s.Dense(next, graph.Layer{Matrix: s.table(graph.Float, width, width), Bias: graph.None})
		next = s.Combine(graph.Add, next, s.Dense(x, graph.Layer{Matrix: s.table(graph.Float, width, x.Width()), Bias: graph.None}))
		if more := s.inDomainOf(next, s.rowKind()); more.Type() == graph.Float {
			next = s.Combine(graph.Add, next, s.sized(more, 1))
		}
	}
	return s.Recur(state, s.Apply(graph.Named("tanh"), next, width), s.toss())
}

// addAlong is add for any kind.
func (s *sequenceSampler[T]) addAlong(kind graph.Kind) graph.Value {
	number, anyType := oneOf(s.Rand, graph.Float, graph.Int), oneOf(s.Rand, graph.Float, graph.Int, graph.Text)
	heads, size := 1+s.IntN(2), 1+s.IntN(3)
	switch kind {
	case graph.Positions:
		return s.Positions(s.axis(), number)
	case graph.Spread:
		x := oneOf(s.Rand, s.on(onRows|onSteps, anyType), s.Constant(s.table(anyType, 1, 2)))
		if own := x.Domain().Inner; own != 0 && s.toss() {
			return s.SpreadOuter(x, graph.Domain{Outer: own, Inner: s.axis()})
		} else if own != 0 {
			return s.Spread(x, graph.Domain{Outer: s.axis(), Inner: own})
		}
		return s.Spread(x, graph.Domain{Outer: oneOf(s.Rand, 0, s.axis()), Inner: s.axis()})
	case graph.ReduceSteps:
		return s.ReduceSteps(graph.Reduction(s.IntN(len(graph.Reductions))), s.on(onSteps|onPairs, number))
	case graph.RunningSum:
		return s.RunningSum(s.on(onSteps, number))
	case graph.TakeSteps:
		s.values = []graph.Value{s.row[0], s.on(onRows|onSteps, graph.Int)}
		return s.TakeSteps(s.longer(s.on(onSteps, anyType)), oneOf(s.Rand, s.positions(1+s.IntN(2), 2), s.Constant(s.Ints(1, -1))))
	case graph.JoinSteps:
		x := s.on(onSteps, anyType)
		return oneOf(s.Rand, s.longer(x), s.JoinSteps(x, s.sized(s.on(onRows|onSteps, anyType), x.Width())))
	case graph.Window:
		w := graph.Sliding{Size: size, Stride: 1 + s.IntN(2), Dilation: 1, Before: s.IntN(4) - 1, Fill: float64(s.IntN(3))}
		if size > 1 {
			w.Dilation += s.IntN(2)
		}
		w.After = (size-1)*w.Dilation + s.IntN(2) - w.Before - 1
		return s.Window(s.longer(s.on(onSteps, number)), w)
	case graph.Regroup:
		x := s.AsSteps(s.sized(s.on(onRows, anyType), 12), s.FixedAxis(size), heads)
		x = oneOf(s.Rand, s.Concat(x, x), s.SpreadOuter(x, graph.Domain{Outer: x.Domain().Inner, Inner: s.FixedAxis(2)}))
		return oneOf(s.Rand, x, s.AsRow(x, 1), s.AsRow(x, 2))
	case graph.Scores:
		return s.Scores(s.sized(s.on(onRows|onSteps, graph.Float), oneOf(s.Rand, 2, 4)*size), s.sized(s.on(onSteps, graph.Float), oneOf(s.Rand, 1, 2, 4)*size), size)
	case graph.SoftmaxSteps:
		return s.SoftmaxSteps(s.on(onSteps|onPairs, graph.Float))
	case graph.Mix:
		v := s.sized(s.on(onSteps, graph.Float), heads*size)
		return s.Mix(s.SoftmaxSteps(s.Scores(s.sized(s.on(onRows|onSteps, graph.Float), 2*size), v, size)), v, size)
	case graph.State, graph.Recur:
		return s.recur()
	}
	return s.inDomainOf(s.on(onSteps|onPairs, graph.Float), max(kind, graph.Constant))
}

func (s *sequenceSampler[T]) outputAlong(v graph.Value) {
	s.output(v)
	s.outputs[len(s.outputs)-1].Runs = oneOf(s.Rand, 1, s.divisor(v.Width()))
}

func (s *sequenceSampler[T]) growAlong(count int) *sequenceSampler[T] {
	for i := range count {
		s.NameNodes(fmt.Sprint("block", i/2))
		v := s.addAlong(oneOf(s.Rand, s.rowKind(), graph.Positions+graph.Kind(s.IntN(int(graph.Kinds-graph.Positions)))))
		if s.all = append(s.all, s.sized(v, min(v.Width(), 12))); i == count-1 || s.IntN(3) == 0 {
			s.outputAlong(v)
		}
	}
	return s
}

// everyKindAlongAxes returns a graph for each kind, with that kind several times.
func everyKindAlongAxes[T dot.Float](times int) (samples []*sequenceSampler[T]) {
	for kind := range graph.Kinds {
		s := newSequenceSampler[T](int(kind))
		for range times {
			s.outputAlong(s.addAlong(kind))
		}
		samples = append(samples, s)
	}
	return samples
}

func TestEveryKindAlongAxes(t *testing.T) {
	inBothTypes(t, checkEveryKindAlongAxes[float32], checkEveryKindAlongAxes[float64])
}

func checkEveryKindAlongAxes[T dot.Float](t *testing.T) {
	for kind, s := range everyKindAlongAxes[T](16) {
		t.Run(fmt.Sprint(kind), func(t *testing.T) {
			g := s.finish(t)
			if !slices.ContainsFunc(g.Nodes, func(n graph.Node) bool { return int(n.Kind) == kind }) {
				t.Error("the sampler lacks this kind")
			}
			n := compile(t, g)
			if file := checkRoundTrip(t, n); !testkit.Is32[T]() { // In float32, rounding turns too many comparisons.
				compare(t, unnamed(run(t, load[T](t, withoutMetadata(t, file)))), unnamed(run(t, n)), 1e-12)
			}
		})
	}
}

// unnamed drops the fields of results. The lowering names axes in its own way.
func unnamed[T dot.Float](results []column[T]) []column[T] {
	for i := range results {
		results[i].Field = forward.Field{}
	}
	return results
}

func TestRandomSequences(t *testing.T) {
	inBothTypes(t, checkRandomSequences[float32], checkRandomSequences[float64])
}

func checkRandomSequences[T dot.Float](t *testing.T) {
	count := 150
	if testing.Short() {
		count = 5
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := newSequenceSampler[T](seed).growAlong(1 + seed%10).finish(t)
			checkRoundTrip(t, compile(t, g.Clone()))
			t.Run("fixed", func(t *testing.T) {
				opts := []forward.Option{forward.WithLength("signal", 5), forward.WithLength("past", 4+seed%2)}
				checkRoundTrip(t, compile(t, g, opts[:1+seed%4/2]...))
			})
		})
	}
}
