package network

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// A term is a value of a random graph, with its rows worked out alongside by the
// definitions. All are small whole numbers, so every order of summation is exact.
type term struct {
	graph.Value
	rows [][]float64
}

type randomGraph[T dot.Float] struct {
	*graph.Builder[T]
	*rand.Rand
	rows     int
	terms    []term
	matrices []matrix // for later nodes to share
}

type matrix struct {
	parameter, columns int
	values             []float64
}

// matrix returns a parameter with the given columns, often one that is in use already.
func (g *randomGraph[T]) matrix(rows, columns int) matrix {
	if i := slices.IndexFunc(g.matrices, func(m matrix) bool { return m.columns == columns }); i >= 0 && g.IntN(2) == 0 {
		return g.matrices[i]
	}
	values := g.numbers(rows*columns, 3)
	g.matrices = append(g.matrices, matrix{g.parameter(graph.Float, columns, values), columns, values})
	return g.matrices[len(g.matrices)-1]
}

func (g *randomGraph[T]) numbers(n, limit int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(g.IntN(2*limit) - limit)
	}
	return values
}

func converted[To, From dot.Float | int64](values []From) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}

// term records v, whose element i in row r is at(r, i).
func (g *randomGraph[T]) term(v graph.Value, at func(r, i int) float64) term {
	t := term{v, make([][]float64, g.rows)}
	for r := range t.rows {
		for i := range v.Width() {
			t.rows[r] = append(t.rows[r], at(r, i))
		}
	}
	return t
}

func (g *randomGraph[T]) parameter(kind graph.Type, columns int, values []float64) int {
	if kind == graph.Int {
		return g.Ints(columns, converted[int64](values)...)
	}
	role := []graph.Role{graph.Literal, graph.Fixed, graph.Trained}[g.IntN(3)]
	return g.Parameter(graph.Parameter[T]{Role: role, Rows: len(values) / columns, Columns: columns, Floats: converted[T](values)})
}

func (g *randomGraph[T]) constant(kind graph.Type, values ...float64) term {
	return g.term(g.Constant(g.parameter(kind, len(values), values)), func(_, i int) float64 { return values[i] })
}

// earlier returns a term, most often a late one.
func (g *randomGraph[T]) earlier() term {
	return g.terms[max(g.IntN(len(g.terms)), g.IntN(len(g.terms)))]
}

func (g *randomGraph[T]) as(kind graph.Type, x term) term {
	return term{g.Convert(x.Value, kind), x.rows}
}

// sized returns a term of a given type and width.
func (g *randomGraph[T]) sized(kind graph.Type, width int) term {
	x := g.earlier()
	if g.IntN(3) == 0 {
		return g.constant(kind, g.numbers(width, 4)...)
	}
	columns, first := make([]int, width), g.IntN(x.Width())
	for i := range columns {
		columns[i] = (first + i) % x.Width()
	}
	x = g.as(kind, x)
	return g.term(g.Gather(x.Value, columns), func(r, i int) float64 { return x.rows[r][columns[i]] })
}

func (g *randomGraph[T]) divisor(n int) int {
	for {
		if d := 1 + g.IntN(n); n%d == 0 {
			return d
		}
	}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

var definitions = map[graph.Operator]func(a, b float64) float64{
	graph.Add: func(a, b float64) float64 { return a + b }, graph.Sub: func(a, b float64) float64 { return a - b },
	graph.Mul: func(a, b float64) float64 { return a * b }, graph.Min: math.Min, graph.Max: math.Max,
	graph.IsGreater:      func(a, b float64) float64 { return truth(a > b) },
	graph.GreaterOrEqual: func(a, b float64) float64 { return truth(a >= b) },
	graph.IsEqual:        func(a, b float64) float64 { return truth(a == b) },
	graph.Remainder:      math.Mod,
}

func (t term) stretched(r, i, width int) float64 { return t.rows[r][i/(width/t.Width())] }

func (g *randomGraph[T]) combine(op graph.Operator, a, b term) term {
	v := g.Combine(op, a.Value, b.Value)
	return g.term(v, func(r, i int) float64 {
		return definitions[op](a.stretched(r, i, v.Width()), b.stretched(r, i, v.Width()))
	})
}

// positions returns ids from -size to size-1, of either type.
func (g *randomGraph[T]) positions(width, size int) term {
	kind := graph.Type(g.IntN(2))
	ids := g.combine(graph.Remainder, g.sized(kind, width+1), g.constant(kind, float64(size)))
	return g.term(g.Slice(ids.Value, 1, width+1), func(r, i int) float64 { return ids.rows[r][1+i] })
}

func (t term) position(r, i, size int) int { return (int(t.rows[r][i]) + size) % size }

func (g *randomGraph[T]) lookUp(kind graph.Type) term {
	table := g.matrix(1+g.IntN(5), []int{1, 3, 16}[g.IntN(3)])
	size, width := len(table.values)/table.columns, table.columns
	if kind == graph.Int {
		table.parameter = g.parameter(kind, width, table.values)
	}
	ids := g.positions(1+g.IntN(3), size)
	return g.term(g.Lookup(table.parameter, ids.Value), func(r, i int) float64 {
		return table.values[ids.position(r, i/width, size)*width+i%width]
	})
}

func (g *randomGraph[T]) dense(x term) term {
	m := g.matrix(1+g.IntN(6), g.divisor(x.Width()))
	l := graph.Layer{Matrix: m.parameter, Transposed: g.IntN(2) == 0, Bias: graph.None}
	in, out, inStride, outStride := m.columns, len(m.values)/m.columns, 1, m.columns
	if l.Transposed {
		in, out, inStride, outStride = out, in, outStride, inStride
		x = g.sized(graph.Float, in*(1+g.IntN(2)))
	}
	bias := make([]float64, out)
	if g.IntN(2) == 0 {
		bias = g.numbers(out, 3)
		l.Bias = g.parameter(graph.Float, out, bias)
	}
	return g.term(g.Dense(x.Value, l), func(r, i int) float64 {
		sum := bias[i%out]
		for k, v := range x.rows[r][i/out*in:][:in] {
			sum += v * m.values[i%out*outStride+k*inStride]
		}
		return sum
	})
}

// productSums multiplies runs that are gathered from x, and adds each up.
func (g *randomGraph[T]) productSums(x term) term {
	const sums = 8
	length, columns := 1+g.IntN(min(x.Width(), 3)), []int(nil)
	for range sums {
		for i, first := 0, g.IntN(x.Width()-length+1); i < length; i++ {
			columns = append(columns, first+i)
		}
	}
	runs := g.term(g.Gather(x.Value, columns), func(r, i int) float64 { return x.rows[r][columns[i]] })
	products := g.combine(graph.Mul, runs, g.sized(x.Type(), g.divisor(sums*length)))
	return g.term(g.Reduce(graph.Sum, products.Value, length, 1), func(r, i int) (sum float64) {
		for _, p := range products.rows[r][i*length:][:length] {
			sum += p
		}
		return sum
	})
}

// grow returns a new term of any kind of node.
func (g *randomGraph[T]) grow() term {
	x := g.earlier()
	kind, group := x.Type(), g.divisor(x.Width())
	groups := x.Width() / group
	switch g.IntN(14) {
	case 0, 1, 2:
		op := []graph.Operator{graph.Add, graph.Sub, graph.Mul, graph.Min, graph.IsGreater, graph.GreaterOrEqual, graph.IsEqual}[g.IntN(7)]
		if g.IntN(3) == 0 {
			return g.combine(op, g.sized(kind, group), x)
		}
		return g.combine(op, x, g.sized(kind, group))
	case 3:
		return g.dense(g.as(graph.Float, x))
	case 4:
		return g.term(g.Apply(graph.ReLU, g.as(graph.Float, x).Value, group), func(r, i int) float64 { return max(x.rows[r][i], 0) })
	case 5:
		c, z := g.sized(graph.Float, group), g.sized(kind, groups)
		return g.term(g.Select(c.Value, x.Value, z.Value), func(r, i int) float64 {
			return []float64{z.stretched(r, i, x.Width()), x.rows[r][i]}[int(truth(c.stretched(r, i, x.Width()) != 0))]
		})
	case 6:
		stride, which := g.divisor(groups), g.IntN(2)
		return g.term(g.Reduce([]graph.Reduction{graph.Sum, graph.Largest}[which], x.Value, group, stride), func(r, i int) float64 {
			run := x.rows[r][i/stride*group*stride+i%stride:]
			total := run[0]
			for j := 1; j < group; j++ {
				total = definitions[[]graph.Operator{graph.Add, graph.Max}[which]](total, run[j*stride])
			}
			return total
		})
	case 7:
		a, b := g.lookUp(kind), g.lookUp(kind)
		return g.term(g.Concat(a.Value, x.Value, b.Value), func(r, i int) float64 { return slices.Concat(a.rows[r], x.rows[r], b.rows[r])[i] })
	case 8:
		at := g.positions(2*groups, group)
		return g.term(g.Pick(x.Value, at.Value, group), func(r, i int) float64 { return x.rows[r][i/2*group+at.position(r, i, group)] })
	case 9:
		at, updates := g.positions(2*groups, group), g.sized(kind, 2*groups)
		return g.term(g.ScatterWith(graph.Add, x.Value, at.Value, updates.Value, group), func(r, i int) float64 {
			hit := func(j int) float64 { return truth(at.position(r, j, group) == i%group) * updates.rows[r][j] }
			return x.rows[r][i] + hit(i/group*2) + hit(i/group*2+1)
		})
	case 10:
		k := 1 + g.IntN(group)
		return g.term(g.TopK(g.as(graph.Float, x).Value, group, k), func(r, i int) float64 {
			run, order := x.rows[r][i/(2*k)*group:], g.Perm(group)
			slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(run[b], run[a]), a-b) })
			return []float64{run[order[i%k]], float64(order[i%k])}[i/k%2]
		})
	case 11:
		z := g.sized(graph.Float, 2*group)
		return g.term(g.MatMul(g.as(graph.Float, x).Value, z.Value, graph.Product{M: groups, K: group, N: 2, Transposed: true}), func(r, i int) float64 {
			return dot.Product(x.rows[r][i/2*group:][:group], z.rows[r][i%2*group:][:group])
		})
	case 12:
		return g.productSums(x)
	}
	categories := g.numbers(5, 4)
	list := g.parameter(graph.Int, 5, categories)
	if kind == graph.Float {
		list = g.Floats(graph.Literal, converted[T](categories)...)
	}
	return g.term(g.Encode(list, x.Value, false), func(r, i int) float64 { return float64(slices.Index(categories, x.rows[r][i])) })
}
