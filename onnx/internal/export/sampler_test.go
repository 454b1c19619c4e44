package export_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/testkit"
)

// A sampler builds random graphs, in which no finite row is an error.
type sampler[T dot.Float] struct {
	*graph.Builder[T]
	*rand.Rand
	values   []graph.Value
	matrices map[[2]int]int // by shape, for layers and tables to share
	outputs  []graph.Output
}

var words = []string{"", "red", "green", "größe", "7"}

func newSampler[T dot.Float](seed int) *sampler[T] {
	s := &sampler[T]{Builder: graph.NewBuilder[T](), Rand: rand.New(rand.NewPCG(uint64(seed), 1)), matrices: map[[2]int]int{}}
	s.values = []graph.Value{s.Input("x", graph.Float, 12), s.Input("ids", graph.Int, 6), s.Input("words", graph.Text, 2)}
	return s
}

func oneOf[E any](r *rand.Rand, choices ...E) E { return choices[r.IntN(len(choices))] }

func (s *sampler[T]) toss() bool { return s.IntN(2) == 0 }

func (s *sampler[T]) floats(count int) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = T(s.IntN(4001)-2000) / 1024
	}
	return values
}

func (s *sampler[T]) divisor(width int) int {
	for {
		if d := 1 + s.IntN(width); width%d == 0 {
			return d
		}
	}
}

func (s *sampler[T]) table(t graph.Type, rows, columns int) int {
	ints, texts := make([]int64, rows*columns), make([]string, rows*columns)
	for i := range ints {
		ints[i], texts[i] = oneOf[int64](s.Rand, -3, -1, 1, 2, 5), oneOf(s.Rand, words...)
	}
	switch shared, found := s.matrices[[2]int{rows, columns}]; {
	case t == graph.Int:
		return s.Ints(columns, ints...)
	case t == graph.Text:
		return s.Texts(columns, texts...)
	case found && s.toss():
		return shared
	}
	p := s.Parameter(graph.Parameter[T]{
		Name: oneOf(s.Rand, "", "weight", "x"), Role: oneOf(s.Rand, graph.Literal, graph.Fixed, graph.Trained),
		Rows: rows, Columns: columns, Floats: s.floats(rows * columns),
	})
	s.matrices[[2]int{rows, columns}] = p
	return p
}

// some returns an earlier value of one of the types, or now and then a constant.
func (s *sampler[T]) some(types ...graph.Type) graph.Value {
	if s.IntN(8) == 0 {
		return s.Constant(s.table(oneOf(s.Rand, types...), 1+s.IntN(2), 1+s.IntN(6)))
	}
	for {
		if v := s.values[len(s.values)-1-s.IntN(1+s.IntN(len(s.values)))]; slices.Contains(types, v.Type()) {
			return v
		}
	}
}

func (s *sampler[T]) sized(x graph.Value, width int) graph.Value {
	if x.Width() == width {
		return x
	}
	columns := make([]int, width)
	for i := range columns {
		columns[i] = s.IntN(x.Width())
	}
	return s.Gather(x, columns)
}

// positions are integers or floats that lie within a run of the size, or count from its end.
func (s *sampler[T]) positions(width, size int) graph.Value {
	at := s.Combine(graph.Remainder, s.sized(s.values[1], width), s.Constant(s.Ints(1, int64(size))))
	if s.toss() {
		return s.Apply(graph.Named("round"), s.Convert(at, graph.Float), width)
	}
	return at
}

func (s *sampler[T]) combine(op graph.Operator, t graph.Type) graph.Value {
	x := s.some(t)
	z := s.sized(s.some(t), s.divisor(x.Width()))
	switch {
	case t == graph.Int && op == graph.Pow:
		z = s.Constant(s.Ints(1, 2))
	case t == graph.Int && (op == graph.Div || op == graph.Mod || op == graph.Remainder):
		z = s.Constant(s.table(t, 1, z.Width()))
	case s.toss():
		x, z = z, x
	}
	return s.Combine(op, x, z)
}

func (s *sampler[T]) apply(f graph.Function) graph.Value {
	x := s.some(graph.Float)
	parameters := []float32{0.1, 0.7}[:len(f.Defaults)]
	return s.Apply(graph.Named(f.Name, oneOf(s.Rand, nil, parameters)...), x, s.divisor(x.Width()))
}

func (s *sampler[T]) reduce(r graph.Reduction, t graph.Type) graph.Value {
	x := s.some(t)
	group := s.divisor(x.Width())
	return s.Reduce(r, x, group, s.divisor(x.Width()/group))
}

func (s *sampler[T]) dense(integers bool) graph.Value {
	x := s.some(graph.Float)
	in, out := s.divisor(x.Width()), oneOf(s.Rand, 1, 3, 4)
	l := graph.Layer{Matrix: s.table(graph.Float, out, in), Bias: graph.None}
	if s.toss() {
		l.Matrix, l.Transposed = s.table(graph.Float, in, out), true
	}
	if s.toss() {
		l.Bias = s.table(graph.Float, 1, out)
	}
	if integers {
		l.Quantization = oneOf(s.Rand, kernel.Int16, kernel.Int8)
	}
	if integers && s.toss() {
		w := kernel.Quantize(kernel.Int8, (&sampler[float32]{Rand: s.Rand}).floats(in*out), in, out, false)
		w.InputScales, w.ZeroPoints = nil, oneOf(s.Rand, nil, []int8{3, -128, 0, 127}[:out])
		l.Matrix = s.Parameter(graph.Parameter[T]{Rows: out, Columns: in, Integer: w})
		l.Quantization, l.Transposed, l.Scaling = 0, false, oneOf(s.Rand, &kernel.FileScaling{Dynamic: true},
			&kernel.FileScaling{Scale: 0.013, ZeroPoint: 120, Highest: 255}, &kernel.FileScaling{Scale: 0.03, ZeroPoint: 9, Lowest: 9, Highest: 40})
	}
	return s.Dense(x, l)
}

func (s *sampler[T]) encode() graph.Value {
	switch s.IntN(4) {
	case 0:
		return s.Encode(s.Texts(1, words...), s.values[2], true)
	case 1:
		x := s.Apply(graph.Named("round"), s.Apply(graph.Named("sqrt"), s.values[0], 12), 12)
		return s.Encode(s.Floats(graph.Literal, 1, T(math.NaN()), 1, 0), x, false)
	}
	x := s.some(graph.Int, graph.Text)
	return s.Encode(s.table(x.Type(), 1, 4), x, false)
}

// add adds a node of a kind, and whatever prepares its operands. It returns the zero Value for a kind that it lacks.
func (s *sampler[T]) add(kind graph.Kind) graph.Value {
	number, anyType := oneOf(s.Rand, graph.Float, graph.Int), oneOf(s.Rand, graph.Float, graph.Float, graph.Int, graph.Text)
	x, v, n := s.some(graph.Float), s.some(anyType), s.some(number)
	switch kind {
	case graph.Input:
		in := s.Input(fmt.Sprint("more", len(s.Inputs())), oneOf(s.Rand, graph.Float, graph.Int, graph.Bool), 1+s.IntN(4))
		return s.Convert(in, graph.Float)
	case graph.Constant:
		return s.Constant(s.table(anyType, 1+s.IntN(2), 3))
	case graph.Dense:
		return s.dense(testkit.Is32[T]() && s.IntN(3) == 0)
	case graph.Apply:
		return s.apply(oneOf(s.Rand, graph.Functions...))
	case graph.Standardize:
		return s.Standardize(x, s.divisor(x.Width()), 1e-3)
	case graph.Combine:
		op := graph.Operator(s.IntN(len(graph.Operators)))
		if op == graph.Mod {
			number = graph.Int
		}
		return s.combine(op, number)
	case graph.Select:
		condition := s.Combine(graph.IsGreater, s.sized(x, s.divisor(v.Width())), s.Literal(0.25))
		if anyType == graph.Float && s.toss() {
			condition = s.Apply(graph.ReLU, s.sized(x, v.Width()), 1)
		}
		return s.Select(condition, v, s.sized(s.some(anyType), s.divisor(v.Width())))
	case graph.Reduce:
		return s.reduce(graph.Reduction(s.IntN(len(graph.Reductions))), number)
	case graph.Gather:
		joined := s.Concat(v, s.some(anyType))
		return oneOf(s.Rand, joined, s.Slice(joined, 1, joined.Width()), s.sized(joined, 5))
	case graph.Convert:
		if number == graph.Int {
			return s.Convert(s.Combine(graph.Add, n, n), graph.Float)
		}
		return s.Convert(s.Combine(graph.Mul, s.values[0], s.Literal(3)), graph.Int)
	case graph.Lookup:
		return s.Lookup(s.table(anyType, 4, oneOf(s.Rand, 1, 3)), s.positions(1+s.IntN(3), 4))
	case graph.Encode:
		return s.encode()
	case graph.MatMul:
		p, count := graph.Product{M: 1 + s.IntN(2), K: 1 + s.IntN(3), N: 1 + s.IntN(3), Transposed: s.toss()}, 1+s.IntN(2)
		return s.MatMul(s.sized(x, count*p.M*p.K), s.sized(s.some(graph.Float), count*p.K*p.N), p)
	case graph.TopK:
		group := s.divisor(x.Width())
		return s.TopK(x, group, 1+s.IntN(group))
	case graph.Pick:
		group := s.divisor(v.Width())
		return s.Pick(v, s.positions(v.Width()/group*(1+s.IntN(2)), group), group)
	case graph.Scatter:
		group := s.divisor(n.Width())
		at := s.positions(n.Width()/group*(1+s.IntN(2)), group)
		updates := s.sized(s.some(number), at.Width())
		if s.toss() {
			return s.Scatter(n, at, updates, group)
		}
		return s.ScatterWith(oneOf(s.Rand, graph.Add, graph.Mul, graph.Min, graph.Max), n, at, updates, group)
	case graph.KeepWinner:
		// The ties are at 0, above it or below it. TopK shows who has won.
		raw := s.sized(s.values[0], 2+s.IntN(4))
		tied := s.Apply(oneOf(s.Rand, graph.Named("clip", 0, 0), graph.Named("clip", -1, 0.1), graph.Named("clip", -3, -1.5)), raw, 1)
		return s.TopK(s.KeepWinner(tied, raw), raw.Width(), 1)
	}
	return graph.Value{}
}

func (s *sampler[T]) output(v graph.Value) {
	s.outputs = append(s.outputs, graph.Output{Name: fmt.Sprint("y", len(s.outputs)), Value: v, Type: v.Type()})
}

// grow adds nodes of any kind, and returns some of them.
func (s *sampler[T]) grow(count int) *sampler[T] {
	for i := range count {
		s.NameNodes([]string{"", "fc", "fc#2", "#", "größe 7"}[i%5])
		v := s.add(graph.Kind(s.IntN(int(graph.Positions))))
		if s.values = append(s.values, s.sized(v, min(v.Width(), 24))); i == count-1 || s.IntN(3) == 0 {
			s.output(v)
		}
	}
	return s
}

func (s *sampler[T]) finish(t testing.TB) *graph.Graph[T] {
	t.Helper()
	g, err := s.Finish(s.outputs, graph.Classifier{})
	must(t, err)
	return g
}

// everything returns each function, operator, reduction and kind, by name.
// Each is there several times, for the sake of its variants.
func everything[T dot.Float]() map[string]*sampler[T] {
	samples := map[string]*sampler[T]{}
	sample := func(name string, times int, add func(s *sampler[T]) graph.Value) {
		s := newSampler[T](len(samples))
		for range times {
			s.output(add(s))
		}
		samples[name] = s
	}
	for _, f := range graph.Functions {
		sample("function "+f.Name, 3, func(s *sampler[T]) graph.Value { return s.apply(f) })
	}
	for _, t := range []graph.Type{graph.Float, graph.Int} {
		for op, info := range graph.Operators {
			if graph.Operator(op) != graph.Mod || t == graph.Int {
				sample(fmt.Sprint(t, " operator ", info.Name), 4, func(s *sampler[T]) graph.Value { return s.combine(graph.Operator(op), t) })
			}
		}
		for r, info := range graph.Reductions {
			sample(fmt.Sprint(t, " reduction ", info.Name), 6, func(s *sampler[T]) graph.Value { return s.reduce(graph.Reduction(r), t) })
		}
	}
	for kind := range graph.Positions {
		sample(fmt.Sprint("kind ", int(kind)), 20, func(s *sampler[T]) graph.Value { return s.add(kind) })
	}
	if testkit.Is32[T]() {
		sample("integer layers", 24, func(s *sampler[T]) graph.Value { return s.dense(true) })
	}
	return samples
}
