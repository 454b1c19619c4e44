package grad

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// columns gathers n elements of x: element i comes from column(i).
func (s site[T]) columns(x graph.Value, n int, column func(i int) int) graph.Value {
	columns := make([]int, n)
	for i := range columns {
		columns[i] = column(i)
	}
	return s.Gather(x, columns)
}

// transpose transposes each matrix of rows × columns in x.
func (s site[T]) transpose(x graph.Value, rows, columns int) graph.Value {
	return s.columns(x, x.Width(), func(i int) int {
		within := i % (rows * columns)
		return i - within + within%rows*columns + within/rows
	})
}

func (s site[T]) gather() {
	for i, spans := range s.n.Spans {
		s.propagate(i, func() graph.Value {
			var sources []int64
			var copies []int
			for _, span := range spans {
				for j := range span.Length {
					sources, copies = append(sources, int64(span.From+j)), append(copies, span.To+j)
				}
			}
			return s.sendBack(s.operand(i).Width(), sources, copies)
		})
	}
}

// sendBack undoes a Gather that copied column sources[i] to column copies[i]: each column gets the sum of dy at its copies.
func (s site[T]) sendBack(width int, sources []int64, copies []int) graph.Value {
	// A column that was not copied reads its own zero, so that neighbours are copied as one span.
	back, end := make([]int, width), s.dy.Width()
	for i := range back {
		back[i] = end + i
	}
	for i, source := range sources {
		if back[source] < end {
			at := s.Constant(s.Ints(len(sources), sources...))
			return s.ScatterWith(graph.Add, s.zeros(width), at, s.Gather(s.dy, copies), width)
		}
		back[source] = copies[i]
	}
	if slices.Max(back) < end {
		return s.Gather(s.dy, back)
	}
	return s.Gather(s.Concat(s.dy, s.zeros(width)), back)
}

func (s site[T]) topK() {
	k := s.n.K
	half := func(x graph.Value, offset int) graph.Value {
		return s.columns(x, s.n.Width/2, func(i int) int { return i/k*2*k + offset + i%k })
	}
	s.propagate(0, func() graph.Value { return s.unpick(half(s.y, k), half(s.dy, 0)) })
}

func (s site[T]) pick() { s.propagate(0, func() graph.Value { return s.unpick(s.operand(1), s.dy) }) }

func (s site[T]) unpick(at, dy graph.Value) graph.Value {
	return s.ScatterWith(graph.Add, s.zeros(s.operand(0).Width()), at, dy, s.n.Group)
}

func (s site[T]) scatter() {
	at, group := s.operand(1), s.n.Group
	switch {
	case !s.n.Accumulate:
		s.propagate(0, func() graph.Value { return s.Scatter(s.dy, at, s.zeros(at.Width()), group) })
		s.propagate(2, func() graph.Value {
			// Of the updates at one position only the last counts: see whose number stays there.
			own, blank := s.counting(at.Width(), at.Width()), s.counting(s.n.Width, 1)
			stays := s.Combine(graph.Equal, own, s.Pick(s.Scatter(blank, at, own, group), at, group))
			return s.Combine(graph.Mul, stays, s.Pick(s.dy, at, group))
		})
	case s.n.Operator == graph.Add:
		s.passOn()
		s.propagate(2, func() graph.Value { return s.Pick(s.dy, at, group) })
	default:
		s.refuse("a scatter that combines by " + graph.Operators[s.n.Operator].Name)
	}
}
