package forward

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

const vocabulary, positionsInTable = 50, 700

var tokens = Field{Name: "ids", Type: Int, Width: 1, Axis: "tokens"}

// encoder is one block of a transformer with 4 heads and 2 of keys, a causal mask and a bias by distance.
func encoder[T dot.Float](g *Graph[T], width int) Value {
	dense := func(x Value, seed, out int, f Activation) Value {
		l := seededLayers[T](append(slices.Repeat([]int{1}, seed), x.Width(), out), f, f)[seed]
		return g.Dense(x, l)
	}
	ids := g.Field("ids")
	at := g.Positions(ids)
	x := g.Combine(Add, g.Lookup(ids, testkit.Values[T](1, vocabulary*width), width), g.Lookup(at, testkit.Values[T](2, positionsInTable*width), width))
	query, key := g.Pairs(at, at)
	distance := g.Combine(Sub, query, key)
	causal := g.Select(g.Combine(GreaterOrEqual, distance, g.Integers(0)), g.Constant(0), g.Constant(T(math.Inf(-1))))
	byDistance := g.Lookup(g.Combine(Min, g.Combine(Max, distance, g.Integers(0)), g.Integers(7)), testkit.Values[T](3, 8*4), 4)
	mixed := g.Attention(dense(x, 0, width, Identity), dense(x, 1, width/2, Identity), dense(x, 2, width/2, Identity), width/4, causal, byDistance)
	x = g.Standardize(g.Combine(Add, x, dense(mixed, 3, width, Identity)), width, 1e-5)
	return g.Combine(Add, x, dense(dense(x, 4, 2*width, GELU), 5, width, Identity))
}

// everyAxisKind adds a convolution, a recurrence and the other work along an axis to an encoder.
func everyAxisKind[T dot.Float](g *Graph[T], width int) Value {
	x := g.JoinSteps(g.Constant(testkit.Values[T](4, width)...), encoder(g, width))
	x = g.Dense(g.Windows(x, Window{Size: 3, Stride: 2, Before: 1, After: 1}), seededLayers[T]([]int{3 * width, 20}, Tanh, Tanh)[0])
	states := g.Recur(x, g.Constant(make([]T, 20)...), true, func(h Value) Value {
		return g.Apply(Tanh, g.Combine(Add, x, g.Dense(h, seededLayers[T]([]int{20, 20}, Identity, Identity)[0])))
	})
	return g.Concat(g.Step(states, 0), g.ReduceSteps(Mean, g.RunningSum(x)), g.Mix(g.SoftmaxSteps(g.Slice(x, 0, 2)), states, 10))
}

func onTokens[T dot.Float](t testing.TB, describe func(*Graph[T]) Value, opts ...Option) *Network[T] {
	t.Helper()
	g := NewGraphOf[T](tokens)
	n, err := g.Build(describe(g), opts...)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func seededTokens(lengths ...int) []Data {
	var ids []int64
	for _, n := range lengths {
		for i := range n {
			ids = append(ids, int64(i*i+n)%vocabulary)
		}
	}
	return []Data{Ints("ids", ids).WithLengths(lengths)}
}

func outputFor[T dot.Float](t testing.TB, n *Network[T], in []Data) []T {
	t.Helper()
	size, err := n.OutputSize("output", in)
	out := testkit.NaNs[T](size)
	if err := errors.Join(err, n.RunFields([]Data{Floats("output", out)}, in)); err != nil {
		t.Fatal(err)
	}
	return out
}

func TestAttentionFollowsItsDefinition(t *testing.T) {
	const size, steps = 3, 250 // more than one strip
	g := NewGraphOf[float64](Field{Name: "x", Width: size, Axis: "steps"})
	x := g.Field("x")
	query, key := g.Pairs(g.Positions(x), g.Positions(x))
	n, err := g.Build(g.Attention(x, x, x, size, g.Convert(g.Combine(Min, g.Combine(Sub, key, query), g.Integers(2)), Float)))
	if err != nil {
		t.Fatal(err)
	}
	in, want := testkit.Values[float64](1, steps*size), make([]float64, steps*size)
	for i := range steps {
		total := 0.0
		for j := range steps {
			weight := math.Exp(dot.Product(in[i*size:][:size], in[j*size:][:size])/math.Sqrt(size) + float64(min(j-i, 2)))
			for k := range size {
				want[i*size+k] += weight * in[j*size+k]
			}
			total += weight
		}
		for k := range size {
			want[i*size+k] /= total
		}
	}
	wantNear(t, "attention", outputFor(t, n, []Data{Floats("x", in).WithLengths([]int{steps})}), want, 1e-13)
}

func TestSequencesKeepTheirBitsOnThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	p := testkit.Paths(t)[0]
	batches := [][]int{{200}, slices.Repeat([]int{9, 0, 17, 1}, 8), {3, 600, 2}}
	if testing.Short() {
		batches = batches[:2]
	}
	for _, q := range []Quantization{0, Int16} {
		describe := func(g *Graph[float32]) Value { return encoder(g, 96) }
		one, three := onTokens(t, describe, WithPath(p), WithQuantization(q)), onTokens(t, describe, WithPath(p), WithQuantization(q), WithThreads(3))
		for _, lengths := range batches {
			var alone []float32
			for _, n := range lengths {
				alone = append(alone, outputFor(t, one, seededTokens(n))...)
			}
			wantSameBits(t, "three threads", outputFor(t, three, seededTokens(lengths...)), alone)
		}
	}
}

func TestOneStepIsComputedAloneWithTheSameBits(t *testing.T) {
	const width = 16
	p := testkit.Paths(t)[0]
	all := outputFor(t, onTokens(t, func(g *Graph[float32]) Value { return encoder(g, width) }, WithPath(p)), seededTokens(21))
	for position, first := range map[int]int{0: 0, -1: 20 * width} {
		n := onTokens(t, func(g *Graph[float32]) Value { return g.Step(encoder(g, width), position) }, WithPath(p))
		wantSameBits(t, "one step", outputFor(t, n, seededTokens(21)), all[first:][:width])
		forEachToken := slices.DeleteFunc(n.Operations(), func(op Operation) bool { return op.Axis == "" || !strings.HasPrefix(op.Name, "dense") })
		if len(forEachToken) != 2 {
			t.Errorf("these layers run for each token, where only the keys and the values must: %v", forEachToken)
		}
	}
}

func TestSequencesDoNotAllocate(t *testing.T) {
	n := onTokens(t, func(g *Graph[float32]) Value { return everyAxisKind(g, 8) })
	out, batches := []Data{Floats("output", make([]float32, 3*60))}, [][]Data{seededTokens(5, 0, 30), seededTokens(1, 2, 3)}
	lengths := make([]int, 0, 3)
	run := func() {
		for _, in := range batches {
			_, err := n.OutputSize("output", in)
			if lengths, _ = n.AppendLengths(lengths[:0], "tokens", in); err != nil || n.RunFields(out, in) != nil {
				t.Fatal("the call failed")
			}
		}
	}
	if allocations := testing.AllocsPerRun(5, run); allocations > 0 || !slices.Equal(lengths, []int{1, 2, 3}) {
		t.Errorf("%v allocations, and lengths %v", allocations, lengths)
	}
}

func TestAttentionTakesLinearMemory(t *testing.T) {
	const steps = 8192
	if testing.Short() {
		t.Skip("takes minutes under an emulator")
	}
	n := onTokens(t, func(g *Graph[float32]) Value {
		x := g.Lookup(g.Field("ids"), testkit.Values[float32](1, vocabulary*4), 4)
		at := g.Convert(g.Positions(x), Float)
		query, key := g.Pairs(at, at)
		return g.ReduceSteps(Sum, g.Attention(x, x, x, 4, g.Combine(Min, g.Combine(Sub, query, key), g.Constant(0))))
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	out := outputFor(t, n, seededTokens(steps))
	runtime.ReadMemStats(&after)
	// One float for each pair would be 256 MB.
	if bytes := after.TotalAlloc - before.TotalAlloc; bytes > 16<<20 || math.IsNaN(float64(out[0])) {
		t.Errorf("%d steps took %d bytes, and gave %v", steps, bytes, out)
	}
}

func TestNaNInAStepKeepsToItsRow(t *testing.T) {
	g := NewGraphOf[float32](Field{Name: "x", Width: 2, Axis: "steps"})
	x := g.Field("x")
	onlyFirst := g.Select(g.Combine(Equal, g.Positions(x), g.Integers(0)), g.Constant(0), g.Constant(float32(math.Inf(-1))))
	keys := g.FillGaps(x, g.Constant(0))
	n, err := g.Build(g.Step(g.Attention(keys, keys, x, 2, onlyFirst), 0))
	if err != nil {
		t.Fatal(err)
	}
	nan := float32(math.NaN())
	got := outputFor(t, n, []Data{Floats("x", []float32{1, 2, 3, 4, 5, 6, nan, 8, 9, 10}).WithLengths([]int{2, 2, 1})})
	wantSameBits(t, "a value that is NaN, with a weight of 0", got, []float32{1, 2, nan, 6, 9, 10})
}

func TestWrongLengths(t *testing.T) {
	g := NewGraphOf[float32](tokens, Field{Name: "weights", Width: 2, Axis: "tokens"}, Field{Name: "user", Width: 1})
	x := g.Combine(Add, g.Lookup(g.Field("ids"), []float32{10, 20, 30}, 1), g.Lookup(g.Positions(g.Field("ids")), []float32{0, 0, 0}, 1))
	x = g.Windows(g.Combine(Mul, x, g.Field("weights")), Window{Size: 2})
	n, err := g.Build(g.Combine(Add, g.Reduce(Sum, g.Step(x, 0), 4), g.Field("user")))
	if err != nil {
		t.Fatal(err)
	}
	ids := func(count int, lengths ...int) Data { return Ints("ids", make([]int64, count)).WithLengths(lengths) }
	weights := func(steps int) Data { return Floats("weights", slices.Repeat([]float32{1}, 2*steps)) }
	for want, in := range map[string][]Data{
		`row 1, ids: a length of -1 is negative`:                                   {ids(4, 2, -1), weights(4)},
		`row 1, ids: a length of 3 needs more than the 2 elements`:                 {ids(4, 2, 3), weights(5)},
		`row 1, ids: a length of 2 leaves 1 elements of its data unused`:           {ids(5, 2, 2), weights(4)},
		`row 1, ids: a length of 20000000 is beyond the limit`:                     {ids(4, 2, 20_000_000), weights(4)},
		`row 1, weights: a length of 3 differs from the 2 steps that "ids" has`:    {ids(4, 2, 2), weights(5).WithLengths([]int{2, 3})},
		`row 1, ids: a length of 1 is too short: axis "tokens-1" needs at least 1`: {ids(3, 2, 1), weights(3)},
		`row 1, ids: a length of 4 is too long: it leads to position 3 in a table`: {ids(6, 2, 4), weights(6)},
		`row 1, ids[2]: 7 is not an id`:                                            {Ints("ids", []int64{0, 0, 0, 0, 7}).WithLengths([]int{2, 3}), weights(5)},
		`input "weights" has 6 elements, but these 2 rows need 8`:                  {ids(4, 2, 2), weights(3)},
		`input "ids" has the open axis "tokens": say with WithLengths`:             {Ints("ids", make([]int64, 4)), weights(4)},
		`input "weights" has 3 lengths, but needs one for each of the 2 rows`:      {ids(4, 2, 2), weights(6).WithLengths([]int{2, 2, 2})},
		`input "weights" is missing`:                                               {ids(4, 2, 2)},
		`input "user" is given twice`:                                              {ids(4, 2, 2), weights(4), Floats("user", []float32{1})},
	} {
		out := make([]float32, 2)
		err := n.RunFields([]Data{Floats("output", out)}, append(in, Floats("user", []float32{1, 2})))
		wantMention(t, err, want)
		if _, isRowError := errors.AsType[*RowError](err); isRowError != strings.HasPrefix(want, "row") || isRowError && out[0] != 41 {
			t.Errorf("%v: it is a RowError: %v, and the row before has %v", err, isRowError, out[0])
		}
	}
	wantMention(t, n.Run(make([]float32, 1), make([]float32, n.Inputs())), `open axis "tokens"`)
}

func TestSlicesThatDoNotFitSequences(t *testing.T) {
	g := NewGraphOf[float32](Field{Name: "x", Width: 1, Axis: "steps"})
	x := g.Field("x")
	n, err := g.BuildOutputs([]Output{{Name: "a", Value: g.ReduceSteps(Sum, x)}, {Name: "b", Value: x}, {Name: "c", Value: g.ReduceSteps(Mean, x)}})
	if err != nil {
		t.Fatal(err)
	}
	memory, noSteps := make([]float32, 4), Floats[float32]("x", nil).WithLengths([]int{0, 0, 0})
	for want, call := range map[string][2][]Data{
		`"c" overlaps "a"`:         {{Floats("a", memory[:3]), Floats("b", memory[1:1]), Floats("c", memory[1:])}, {noSteps}},
		"but no lengths":           {{Floats("a", memory[:0]), Floats("b", memory[:0]), Floats("c", memory[:0])}, {Floats("x", memory).WithLengths(nil)}},
		"which only an input with": {{Floats("b", memory[:0]).WithLengths([]int{0, 0, 0})}, {noSteps}},
	} {
		wantMention(t, n.RunFields(call[0], call[1]), want)
	}
}

func TestLongChainsOfAxesAreBuiltQuickly(t *testing.T) {
	n := onTokens(t, func(g *Graph[float32]) Value {
		x := g.Convert(g.Field("ids"), Float)
		for range 60 {
			x = g.Windows(g.JoinSteps(x, x), Window{Size: 1, Stride: 2})
		}
		return x
	}, WithLength("ids", 2))
	wantSameBits(t, "every other step, twice over", outputOf(t, n, []float32{3, 4}), []float32{3, 3})
}

func TestOneStepOfALookupChecksEveryID(t *testing.T) {
	n := onTokens(t, func(g *Graph[float32]) Value { return g.Step(g.Lookup(g.Field("ids"), []float32{1, 2}, 1), -1) })
	err := n.RunFields([]Data{Floats("output", []float32{0})}, []Data{Ints("ids", []int64{0, 5, 1}).WithLengths([]int{3})})
	if err == nil || !strings.HasPrefix(err.Error(), "row 0, ids[1]: 5") {
		t.Errorf("got error %v", err)
	}
}

func TestFixedLength(t *testing.T) {
	describe := func(g *Graph[float32]) Value { return encoder(g, 8) }
	n := onTokens(t, describe, WithLength("ids", 3))
	if in, out := n.Signature().Inputs[0], n.Signature().Outputs[0]; in != (Field{Name: "ids", Type: Int, Width: 3}) || out != (Field{Name: "output", Width: 24}) {
		t.Errorf("the fields are %v and %v", in, out)
	}
	wantSameBits(t, "a fixed length", outputOf(t, n, []float32{3, 4, 7}), outputFor(t, onTokens(t, describe), seededTokens(3)))
	if err := n.Run(make([]float32, 48), []float32{1, 2, 3, 4, 5, 99}); err == nil || !strings.HasPrefix(err.Error(), "row 1, ids[2]: 99") {
		t.Errorf("an id outside its table gives error %v", err)
	}
	for want, opt := range map[string]Option{"no input": WithLength("other", 3), "cannot have 0 steps": WithLength("ids", 0)} {
		g := NewGraphOf[float32](tokens)
		_, err := g.Build(describe(g), opt)
		wantMention(t, err, want)
	}
}

func TestMistakesAlongAxes(t *testing.T) {
	for want, describe := range map[string]func(g *Graph[float32], a, b Value) Value{
		`each step of "b" cannot meet one for each step of "a"`: func(g *Graph[float32], a, b Value) Value { return g.Combine(Add, a, b) },
		"either step of a pair":                                 func(g *Graph[float32], a, _ Value) Value { return g.Combine(Add, g.Scores(a, a, 2), a) },
		"must be for each step":                                 func(g *Graph[float32], _, _ Value) Value { return g.ReduceSteps(Sum, g.Constant(1)) },
		"pairs are made of": func(g *Graph[float32], a, _ Value) Value {
			first, _ := g.Pairs(a, g.Constant(1))
			return first
		},
		"is not a window": func(g *Graph[float32], a, _ Value) Value { return g.Windows(a, Window{}) },
		"only the step at hand": func(g *Graph[float32], a, _ Value) Value {
			return g.Recur(a, g.Constant(0, 0), false, g.RunningSum)
		},
		"part of a recurrence's body": func(g *Graph[float32], a, _ Value) (leaked Value) {
			g.Recur(a, g.Constant(0, 0), false, func(h Value) Value { leaked = g.Combine(Add, h, a); return leaked })
			return leaked
		},
		"does not belong": func(g *Graph[float32], a, _ Value) Value {
			other := NewGraphOf[float32](tokens, Field{Name: "x", Width: 1, Axis: "x"}, Field{Name: "y", Width: 1, Axis: "y"}).Field("y")
			return g.Concat(g.Convert(g.Positions(other), Float), g.Convert(g.Length(other), Float), g.Recur(other, a, false, nil))
		},
	} {
		g := NewGraphOf[float32](Field{Name: "a", Width: 2, Axis: "a"}, Field{Name: "b", Width: 2, Axis: "b"})
		_, err := g.Build(describe(g, g.Field("a"), g.Field("b")))
		wantMention(t, err, want)
	}
}
