package network

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// A spot is a row, and in it an outer and an inner step. A value ignores those that its domain lacks.
type spot struct{ row, outer, inner int }

// A signal is a value of a random graph with axes, and its definition.
type signal struct {
	graph.Value
	at func(s spot) []float64
}

type sequenceGraph[T dot.Float] struct {
	*graph.Builder[T]
	*rand.Rand
	lengths map[graph.Axis]func(row int) int
	signals []signal
}

// define remembers what a definition gives, or a deep graph would take exponential time.
func (g *sequenceGraph[T]) define(v graph.Value, element func(s spot, i int) float64) signal {
	known := map[spot][]float64{}
	return signal{v, func(s spot) []float64 {
		if !v.Domain().IsPairs() {
			s.outer = 0
		}
		if v.Domain().IsRow() {
			s.inner = 0
		}
		if known[s] == nil {
			values := make([]float64, v.Width())
			for i := range values {
				values[i] = element(s, i)
			}
			known[s] = values
		}
		return known[s]
	}}
}

func (g *sequenceGraph[T]) length(a graph.Axis, row int) int {
	if a == 0 {
		return 1
	}
	return g.lengths[a](row)
}

// noteLength records the length of a new axis. An axis that the builder has
// found equal to an earlier one keeps its own, so that a mistake there shows.
func (g *sequenceGraph[T]) noteLength(v graph.Value, length func(row int) int) {
	if a := v.Domain().Inner; g.lengths[a] == nil {
		g.lengths[a] = length
	}
}

// numbers are multiples of 1/8, which both float types hold.
func (g *sequenceGraph[T]) numbers(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(g.IntN(17)-8) / 8
	}
	return values
}

func (g *sequenceGraph[T]) constant(values ...float64) signal {
	return g.define(g.Constant(g.Floats(graph.Fixed, converted[T](values)...)), func(_ spot, i int) float64 { return values[i] })
}

// pick returns a signal whose domain suits, most often a late one.
func (g *sequenceGraph[T]) pick(suits func(graph.Domain) bool) signal {
	fit := slices.DeleteFunc(slices.Clone(g.signals), func(s signal) bool { return !suits(s.Domain()) })
	return fit[max(g.IntN(len(fit)), g.IntN(len(fit)))]
}

func isSteps(d graph.Domain) bool { return !d.IsRow() && !d.IsPairs() }

func (g *sequenceGraph[T]) positions(a graph.Axis) signal {
	return g.define(g.Convert(g.Positions(a, graph.Type(g.IntN(2))), graph.Float), func(s spot, _ int) float64 { return float64(s.inner) })
}

// along returns some signal for each step of an axis, or for each row if it is none.
func (g *sequenceGraph[T]) along(a graph.Axis) signal {
	if slices.ContainsFunc(g.signals, func(s signal) bool { return s.Domain() == graph.Steps(a) }) {
		return g.pick(func(d graph.Domain) bool { return d == graph.Steps(a) })
	}
	return g.squashed(g.positions(a))
}

func (g *sequenceGraph[T]) squashed(x signal) signal {
	return g.define(g.Apply(graph.Named("tanh"), x.Value, 1), func(s spot, i int) float64 { return math.Tanh(x.at(s)[i]) })
}

func (g *sequenceGraph[T]) dense(x signal, out int) signal {
	in := x.Width()
	weights := g.numbers(in * out)
	matrix := g.Parameter(graph.Parameter[T]{Role: graph.Trained, Rows: out, Columns: in, Floats: converted[T](weights)})
	return g.define(g.Dense(x.Value, graph.Layer{Matrix: matrix, Bias: graph.None}), func(s spot, i int) float64 {
		return dot.Product(x.at(s), weights[i*in:][:in])
	})
}

func (g *sequenceGraph[T]) combine(op graph.Operator, a, b signal) signal {
	v := g.Combine(op, a.Value, b.Value)
	return g.define(v, func(s spot, i int) float64 {
		return definitions[op](a.at(s)[i/(v.Width()/a.Width())], b.at(s)[i/(v.Width()/b.Width())])
	})
}

func (g *sequenceGraph[T]) asOuter(x signal, d graph.Domain) signal {
	return g.define(g.SpreadOuter(x.Value, d), func(s spot, i int) float64 { return x.at(spot{s.row, 0, s.outer})[i] })
}

func (g *sequenceGraph[T]) asInner(x signal, d graph.Domain) signal {
	return g.define(g.Spread(x.Value, d), func(s spot, i int) float64 { return x.at(s)[i] })
}

// partner returns a signal of a width that can be combined with those of a domain.
func (g *sequenceGraph[T]) partner(d graph.Domain, width int) signal {
	switch choice := g.IntN(6); {
	case choice == 0:
		return g.constant(g.numbers(width)...)
	case choice == 1:
		return g.dense(g.along(0), width)
	case choice == 2 && d.IsPairs():
		return g.asOuter(g.dense(g.along(d.Outer), width), d)
	case choice == 3 && d.IsPairs():
		return g.combine(graph.GreaterOrEqual, g.asOuter(g.positions(d.Outer), d), g.asInner(g.positions(d.Inner), d))
	case choice == 4 && d.IsPairs():
		return g.combine(graph.Mul, g.asOuter(g.dense(g.along(d.Outer), 1), d), g.asInner(g.dense(g.along(d.Inner), width), d))
	}
	return g.asInner(g.dense(g.along(d.Inner), width), d)
}

func (g *sequenceGraph[T]) arithmetic(x signal) signal {
	z := g.partner(x.Domain(), []int{1, x.Width()}[g.IntN(2)])
	switch g.IntN(6) {
	case 0:
		return g.squashed(x)
	case 1:
		return g.combine(graph.Mul, x, g.squashed(x))
	case 2:
		return g.combine(graph.Sub, z, x)
	case 3:
		condition := g.combine(graph.IsGreater, g.partner(graph.Domain{}, 1), g.constant(1.0/1024+1e-4))
		return g.define(g.Select(condition.Value, x.Value, z.Value), func(s spot, i int) float64 {
			if condition.at(s)[0] != 0 {
				return x.at(s)[i]
			}
			return z.at(s)[i/(x.Width()/z.Width())]
		})
	}
	return g.combine([]graph.Operator{graph.Add, graph.Max}[g.IntN(2)], x, z)
}

// across returns element i of x at each inner step that belongs to a spot of its reduction.
func (g *sequenceGraph[T]) across(x signal, row, outer, i int) (values []float64) {
	for inner := range g.length(x.Domain().Inner, row) {
		values = append(values, x.at(spot{row, outer, inner})[i])
	}
	return values
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func (g *sequenceGraph[T]) scores(q, k signal, heads, keyHeads int) signal {
	size := 1 + g.IntN(5)
	q, k = g.dense(q, heads*size), g.dense(k, keyHeads*size)
	return g.define(g.Scores(q.Value, k.Value, size), func(s spot, h int) float64 {
		return dot.Product(q.at(spot{s.row, 0, s.outer})[h*size:][:size], k.at(s)[h/(heads/keyHeads)*size:][:size])
	})
}

func (g *sequenceGraph[T]) softmax(x signal) signal {
	return g.define(g.SoftmaxSteps(x.Value), func(s spot, i int) float64 {
		terms := g.across(x, s.row, s.outer, i)
		for j, v := range terms {
			terms[j] = math.Exp(v - x.at(s)[i])
		}
		return 1 / sum(terms)
	})
}

func (g *sequenceGraph[T]) mix(weights signal) signal {
	size, heads := []int{1, 3, 18}[g.IntN(3)], []int{1, weights.Width()}[g.IntN(2)]
	v := g.dense(g.along(weights.Domain().Inner), heads*size)
	return g.define(g.Mix(weights.Value, v.Value, size), func(s spot, i int) float64 {
		return dot.Product(g.across(weights, s.row, s.inner, i/size), g.across(v, s.row, 0, i/size/(weights.Width()/heads)*size+i%size))
	})
}

func (g *sequenceGraph[T]) attention() signal {
	heads := 1 + g.IntN(4)
	x := g.scores(g.pick(func(d graph.Domain) bool { return !d.IsPairs() }), g.pick(isSteps), heads, []int{1, heads}[g.IntN(2)])
	for range g.IntN(3) {
		x = g.arithmetic(x)
	}
	if x = g.softmax(x); g.IntN(3) == 0 {
		g.signals = append(g.signals, x)
		x = g.arithmetic(x)
	}
	return g.mix(x)
}

func (g *sequenceGraph[T]) window(x signal) signal {
	w := graph.Sliding{Size: 1 + g.IntN(3), Stride: 1 + g.IntN(2), Dilation: 1 + g.IntN(2), Before: g.IntN(4) - 1, Fill: float64(g.IntN(2))}
	span := (w.Size-1)*w.Dilation + 1
	w.After = span - w.Before // so that even a row of no steps has a window
	v, axis := g.Window(x.Value, w), x.Domain().Inner
	g.noteLength(v, func(row int) int { return (g.length(axis, row)+w.Before+w.After-span)/w.Stride + 1 })
	return g.define(v, func(s spot, i int) float64 {
		if step := s.inner*w.Stride - w.Before + i/x.Width()*w.Dilation; step >= 0 && step < g.length(axis, s.row) {
			return x.at(spot{s.row, 0, step})[i%x.Width()]
		}
		return w.Fill
	})
}

func (g *sequenceGraph[T]) join(a, b signal) signal {
	b = g.dense(b, a.Width())
	v := g.JoinSteps(a.Value, b.Value)
	g.noteLength(v, func(row int) int { return g.length(a.Domain().Inner, row) + g.length(b.Domain().Inner, row) })
	return g.define(v, func(s spot, i int) float64 {
		if first := g.length(a.Domain().Inner, s.row); s.inner >= first {
			return b.at(spot{s.row, 0, s.inner - first})[i]
		}
		return a.at(s)[i]
	})
}

// end returns the first or the last step of x, which gets one more if it may have none.
func (g *sequenceGraph[T]) end(x signal) signal {
	if g.Axis(x.Domain().Inner).Given {
		x = g.join(g.along(0), x)
	}
	position := -g.IntN(2)
	return g.define(g.TakeSteps(x.Value, g.Constant(g.Ints(1, int64(position)))), func(s spot, i int) float64 {
		steps := g.length(x.Domain().Inner, s.row)
		return x.at(spot{s.row, 0, (position + steps) % steps})[i]
	})
}

func (g *sequenceGraph[T]) reversed(x signal) signal {
	back := g.Combine(graph.Sub, g.Literal(-1), g.Positions(x.Domain().Inner, graph.Float))
	return g.define(g.TakeSteps(x.Value, back), func(s spot, i int) float64 {
		return x.at(spot{s.row, 0, g.length(x.Domain().Inner, s.row) - 1 - s.inner})[i]
	})
}

func (g *sequenceGraph[T]) recur(x signal) signal {
	axis, width, reverse := x.Domain().Inner, 1+g.IntN(4), g.IntN(2) == 0
	initial := g.partner(graph.Domain{}, width)
	var next signal
	state := g.define(g.State(initial.Value, axis), func(s spot, i int) float64 {
		if s.inner--; reverse {
			s.inner += 2
		}
		if s.inner < 0 || s.inner == g.length(axis, s.row) {
			return initial.at(s)[i]
		}
		return next.at(s)[i]
	})
	next = g.squashed(g.arithmetic(g.combine(graph.Add, g.dense(state, width), g.dense(x, width))))
	return signal{g.Recur(state.Value, next.Value, reverse), next.at}
}

// grow returns a new signal of any kind of node.
func (g *sequenceGraph[T]) grow() signal {
	steps, fine := g.pick(isSteps), g.pick(func(d graph.Domain) bool { return !d.IsRow() })
	switch g.IntN(16) {
	case 0, 1:
		return g.arithmetic(fine)
	case 2:
		return g.squashed(g.dense(fine, 1+g.IntN(20)))
	case 3, 4:
		return g.attention()
	case 5:
		return g.scores(g.pick(isSteps), steps, 2, 1+g.IntN(2))
	case 6:
		return g.softmax(fine)
	case 7:
		return g.mix(g.dense(fine, 2))
	case 8:
		return g.define(g.ReduceSteps(graph.Mean, fine.Value), func(s spot, i int) float64 {
			return sum(g.across(fine, s.row, s.inner, i)) / float64(max(g.length(fine.Domain().Inner, s.row), 1))
		})
	case 9:
		if !fine.Domain().IsPairs() {
			return g.reversed(fine)
		}
		return g.define(g.Swap(fine.Value), func(s spot, i int) float64 { return fine.at(spot{s.row, s.inner, s.outer})[i] })
	case 10:
		return g.squashed(g.define(g.RunningSum(steps.Value), func(s spot, i int) float64 { return sum(g.across(steps, s.row, 0, i)[:s.inner+1]) }))
	case 11:
		return g.window(steps)
	case 12:
		return g.join(steps, g.along(0))
	case 13:
		return g.recur(steps)
	}
	return g.end(steps)
}
