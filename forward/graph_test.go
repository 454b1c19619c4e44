package forward

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/testkit"
)

func networkOf[T dot.Float](t *testing.T, inputs int, p dot.Path, describe func(g *Graph[T], x Value) Value) *Network[T] {
	t.Helper()
	g := NewGraph[T](inputs)
	n, err := g.Build(describe(g, g.Input()), WithPath(p))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestGraphMethods(t *testing.T) {
	testkit.OnEveryPath(t, testGraphMethods[float32], testGraphMethods[float64])
}

func testGraphMethods[T dot.Float](t *testing.T, p dot.Path) {
	type graph = *Graph[T]
	in := []T{1, 3, -2, 2, 8, 4, 0, -4}
	for name, c := range map[string]struct {
		describe func(g graph, x Value) Value
		want     []T
	}{
		"input":    {func(_ graph, x Value) Value { return x }, in},
		"constant": {func(g graph, _ Value) Value { return g.Constant(5, 6) }, []T{5, 6, 5, 6}},
		"constants only": {func(g graph, _ Value) Value {
			return g.Combine(Add, g.Apply(Neg, g.Constant(1, 2)), g.Combine(Mul, g.Constant(2), g.Constant(3, 4)))
		}, []T{5, 6, 5, 6}},
		"constant on the left": {func(g graph, x Value) Value { return g.Combine(Sub, g.Constant(10, 20), x) }, []T{9, 7, 22, 18, 2, 6, 20, 24}},
		"stretched reduction":  {func(g graph, x Value) Value { return g.Combine(Sub, x, g.Reduce(Mean, x, 2)) }, []T{-1, 1, -2, 2, 2, -2, 2, -2}},
		"sum and largest":      {func(g graph, x Value) Value { return g.Concat(g.Reduce(Sum, x, 4), g.Reduce(Largest, x, 2)) }, []T{4, 3, 2, 8, 8, 0}},
		"select": {func(g graph, x Value) Value {
			return g.Select(g.Combine(Greater, x, g.Constant(1)), x, g.Constant(9))
		}, []T{9, 3, 9, 2, 8, 4, 9, 9}},
		"columns": {func(g graph, x Value) Value {
			return g.Concat(g.Slice(x, 1, 3), g.Constant(7), g.Gather(x, []int{3, 0, 1, 1}))
		}, []T{3, -2, 7, 2, 1, 3, 3, 4, 0, 7, -4, 8, 4, 4}},
		"standardize": {func(g graph, x Value) Value { return g.Standardize(x, 2, 0) }, []T{-1, 1, -1, 1, 1, -1, 1, -1}},
		"groups": {func(g graph, x Value) Value {
			return g.ApplyGroups(Softmax, g.Gather(x, []int{0, 0, 1, 1}), 2)
		}, slices.Repeat([]T{0.5}, 8)},
		"product":  {func(g graph, x Value) Value { return g.Reduce(Product, x, 2) }, []T{3, -4, 32, T(math.Copysign(0, -1))}},
		"pool":     {func(g graph, x Value) Value { return g.Pool(Mean, x, 2, 2) }, []T{-0.5, 2.5, 4, 0}},
		"products": {func(g graph, x Value) Value { return g.Products(x, g.Constant(1, 1, 0, 2, 3, 0), 2) }, []T{4, 6, 3, 0, 4, -6, 12, 8, 24, -4, -8, 0}},
		"one hot":  {func(g graph, x Value) Value { return g.OneHot(g.Slice(x, 2, 4), 3) }, []T{0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0}},
		"top k":    {func(g graph, x Value) Value { return g.Concat(g.TopK(x, 2)) }, []T{3, 2, 1, 3, 8, 4, 0, 1}},
		"a layer for each group": {func(g graph, x Value) Value {
			return g.DenseGroups(x, Layer[T]{In: 2, Out: 1, Weights: []T{1, -1}, Bias: []T{5}})
		}, []T{3, 1, 9, 9}},
		"a layer's result is used twice": {func(g graph, x Value) Value {
			h := g.DenseTransposed(x, Layer[T]{In: 4, Out: 2, Weights: []T{1, 0, 0, 0, 0, 1, 0, -1}})
			return g.Combine(Add, g.Apply(ReLU, h), h)
		}, []T{2, -4, 16, 8}},
	} {
		n := networkOf(t, 4, p, c.describe)
		wantSameBits(t, name, outputOf(t, n, in), c.want)
		wantSameBits(t, name+", one row", outputOf(t, n, in[4:]), c.want[len(c.want)/2:])
		if _, err := n.Layers(); err == nil {
			t.Errorf("%s counts as a stack of layers", name)
		}
	}
}

func TestRowsTooWideForOneCall(t *testing.T) {
	testkit.OnEveryPath(t, testRowsTooWideForOneCall[float32], testRowsTooWideForOneCall[float64])
}

func testRowsTooWideForOneCall[T dot.Float](t *testing.T, p dot.Path) {
	const width = kernel.MaxRowWidth + 2
	// Half of the elements are 1 and half 3, then 11 and 13.
	in := slices.Concat(slices.Repeat([]T{1, 3}, width/2), slices.Repeat([]T{11, 13}, width/2))
	total := width / 2 * (1 + math.Exp(2))
	epsilon, _, _ := testkit.Limits[T]()
	for name, c := range map[string]struct {
		describe  func(g *Graph[T], x Value) Value
		low, high float64
	}{
		"softmax":     {func(g *Graph[T], x Value) Value { return g.Apply(Softmax, x) }, 1 / total, math.Exp(2) / total},
		"log softmax": {func(g *Graph[T], x Value) Value { return g.Apply(LogSoftmax, x) }, -math.Log(total), 2 - math.Log(total)},
		"standardize": {func(g *Graph[T], x Value) Value { return g.Standardize(x, width, 3) }, -0.5, 0.5},
	} {
		got, want := outputOf(t, networkOf(t, width, p, c.describe), in), slices.Repeat([]T{T(c.low), T(c.high)}, width)
		wantNear(t, name, got, want, width/8*epsilon*math.Abs(c.high))
	}
}

func TestOperations(t *testing.T) {
	n := networkOf(t, 4, dot.Generic, func(g *Graph[float32], x Value) Value {
		h := g.Apply(Tanh, g.Dense(x, seededLayers[float32]([]int{4, 4}, Identity, Identity)[0]))
		g.Apply(Exp, x) // never used
		return g.Combine(Max, h, x)
	})
	want := []Operation{{Name: "dense+tanh", In: 4, Out: 4, Parameters: 20, FLOPs: 36}, {Name: "max", In: 4, Out: 4, FLOPs: 4}}
	if got := n.Operations(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestStandardizeFarFromZero(t *testing.T) {
	testkit.OnEveryPath(t, testStandardizeFarFromZero[float32], testStandardizeFarFromZero[float64])
}

// The sums of these rows are not exact, but their elements are all the same.
func testStandardizeFarFromZero[T dot.Float](t *testing.T, p dot.Path) {
	for _, width := range []int{3, 768, kernel.MaxRowWidth + 1} {
		n := networkOf(t, width, p, func(g *Graph[T], x Value) Value { return g.Standardize(x, width, 1e-12) })
		for _, x := range []T{0.1, 1000.1, 1e6 + 0.1} {
			wantSameBits(t, fmt.Sprint(width, " times ", x), outputOf(t, n, slices.Repeat([]T{x}, width)), make([]T, width))
		}
	}
}

func TestRowsTakeTheirOwnBranches(t *testing.T) {
	g := NewGraph[float32](2)
	condition, x := g.Slice(g.Input(), 0, 1), g.Slice(g.Input(), 1, 2)
	times := func(k float32) Value { return g.Dense(x, Layer[float32]{In: 1, Out: 1, Weights: []float32{k}}) }
	n, err := g.Build(g.Select(condition, times(2), times(3)))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ in, want []float32 }{
		{[]float32{1, 5}, []float32{10}}, {[]float32{0, 6}, []float32{18}}, {[]float32{0, 1, -1, 2, 0, 3}, []float32{3, 4, 9}},
	} {
		got := make([]float32, len(c.want))
		if err := n.Run(got, c.in); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%v gives %v and error %v, want %v", c.in, got, err, c.want)
		}
	}
}
