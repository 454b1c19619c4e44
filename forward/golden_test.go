package forward

import (
	"crypto/sha256"
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the golden digests from the best path")

// awkwardGraph uses every kind of arithmetic on an input of 100 elements.
func awkwardGraph[T dot.Float](g *Graph[T], x Value) Value {
	layers := seededLayers[T]([]int{100, 36, 100, 3}, SiLU, Identity)
	h := g.Dense(g.Standardize(x, 100, 1e-5), layers[0])
	h = g.Combine(Mul, g.Standardize(h, 3, 1e-3), g.Constant(testkit.Values[T](5, 36)...))
	h = g.Combine(Add, h, g.Constant(0.3))
	y := g.Combine(Add, x, g.Dense(g.ApplyGroups(Softmax, h, 18), layers[1]))
	low := g.Combine(Div, g.Combine(Min, y, x), g.Reduce(Largest, g.Apply(Abs, y), 25))
	picked := g.Select(g.Combine(Greater, y, g.Constant(0)), low, g.Combine(Sub, y, g.Reduce(Mean, y, 5)))
	return g.Concat(g.Dense(picked, layers[2]), g.Reduce(Sum, picked, 50), g.Slice(h, 5, 9))
}

// recommenderGraph uses lookups, products and a search on an input of 40 elements.
func recommenderGraph[T dot.Float](g *Graph[T], x Value) Value {
	ids := g.Convert(g.Combine(Mul, g.Apply(Sin, g.Slice(x, 0, 21)), g.Constant(9)), Int)
	vectors := g.Lookup(ids, testkit.Values[T](6, 10*13), 13)
	pooled := g.Combine(Pow, g.Apply(Abs, g.Pool(Mean, vectors, 21, 13)), g.Slice(x, 21, 34))
	scores, items := g.TopK(g.Dense(pooled, seededLayers[T]([]int{13, 2100}, Identity, Identity)[0]), 4)
	return g.Concat(g.Products(vectors, vectors, 13), g.Reduce(Product, x, 8), scores, items)
}

func digests[T dot.Float](t *testing.T, p dot.Path) (lines []string) {
	add := func(name string, values []T) {
		var data []byte
		for _, v := range values {
			data = binary.LittleEndian.AppendUint64(data, testkit.Bits(v))
		}
		lines = append(lines, fmt.Sprintf("%.12x %T %s", sha256.Sum256(data), T(0), name))
	}

	var products []T
	a, b := testkit.Values[T](1, 70000), testkit.Values[T](2, 70000)
	for n := range 300 {
		products = append(products, dot.ProductOn(p, a[n:2*n], b[:n]))
	}
	add("products", append(products, dot.ProductOn(p, a, b)))

	inputs := testkit.Extremes[T]()
	for i, v := range testkit.Values[float64](3, 1482) {
		inputs = append(inputs, T(math.Ldexp(v, []int{0, 2, 4, 7, 10, i%250 - 140}[i%6])))
	}
	for _, f := range graph.Functions {
		for _, width := range []int{5, 23} {
			n := networkOf(t, width, p, func(g *Graph[T], x Value) Value { return g.Apply(named(f.Name), x) })
			if f.OnRows || width == 23 {
				add(fmt.Sprint(named(f.Name), " of ", width), outputOf(t, n, inputs))
			}
		}
	}

	add("a wide row", outputOf(t, networkOf(t, 20000, p, func(g *Graph[T], x Value) Value {
		return g.Concat(g.Reduce(Sum, x, 20000), g.Slice(g.Apply(Softmax, g.Standardize(x, 20000, 0)), 0, 99))
	}), a[:20000]))

	networks := []*Network[T]{networkOf(t, 100, p, awkwardGraph[T])}
	for i, widths := range [][]int{{2, 4, 2, 2, 3}, {17, 65, 63, 6}, {131, 129, 1}, {1, 33, 2}, {97, 200, 4, 19}, {1100, 21, 7}} {
		hidden := []Activation{Tanh, GELU, ReLU}[i%3]
		networks = append(networks, newStack(t, seededLayers[T](widths, hidden, []Activation{Softmax, Mish}[min(i%4, 1)]), WithPath(p)))
	}
	networks = append(networks, networkOf(t, 40, p, recommenderGraph[T]))
	for _, q := range []Quantization{Int16, Int8} {
		if testkit.Is32[T]() {
			networks = append(networks,
				newStack(t, seededLayers[T]([]int{131, 129, 200, 19}, GELU, Identity), WithPath(p), WithQuantization(q)),
				newStack(t, seededLayers[T]([]int{17, 64, 64, 6}, Tanh, Identity), WithPath(p), WithQuantization(q)),
				newStack(t, seededLayers[T]([]int{1100, 70, 130, 1}, ReLU, Sigmoid), WithPath(p), WithQuantization(q)))
		}
	}
	for i, n := range networks {
		for _, rows := range []int{1, 2, 5, 7, 20} {
			add(fmt.Sprintf("network %d, %d rows", i, rows), outputOf(t, n, testkit.Sparse[T](rows, rows*n.Inputs())))
		}
	}
	sequences := onTokens(t, func(g *Graph[T]) Value { return everyAxisKind(g, 20) }, WithPath(p))
	add("sequences", outputFor(t, sequences, seededTokens(0, 1, 7, 40)))
	return lines
}

// One set of digests holds for AVX2, AVX-512 and NEON alike.
func TestGoldenDigests(t *testing.T) {
	const file = "testdata/golden.txt"
	paths := slices.DeleteFunc(testkit.Paths(t), func(p dot.Path) bool { return p == dot.Generic })
	if len(paths) == 0 {
		t.Skip("no SIMD path is usable")
	}
	for i, p := range paths {
		got := append(digests[float32](t, p), digests[float64](t, p)...)
		if *update && i == 0 {
			if err := os.WriteFile(file, []byte(strings.Join(got, "\n")+"\n"), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		text, err := os.ReadFile(file)
		want := strings.Split(strings.TrimSpace(string(text)), "\n")
		if err != nil || len(got) != len(want) {
			t.Fatalf("%d digests, but %d in the file (%v)", len(got), len(want), err)
		}
		for j := range got {
			if got[j] != want[j] {
				t.Errorf("%v: got %s, want %s", p, got[j], want[j])
			}
		}
	}
}
