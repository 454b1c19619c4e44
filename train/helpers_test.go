package train_test

import (
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/testkit"
	"github.com/fastforward/fastforward/train"
)

// must is for calls that fail only if the test itself is wrong.
func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func errorOf[V any](_ V, err error) error { return err }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func stack[T dot.Float](widths []int, hidden, output forward.Activation, opts ...forward.Option) *forward.Network[T] {
	return must(forward.New(train.Layers[T](widths, hidden, output, 1), opts...))
}

// shares returns n numbers between 0 and 1.
func shares[T dot.Float](seed, n int) []T {
	values := testkit.Values[T](seed, n)
	for i, v := range values {
		values[i] = max(v, -v)
	}
	return values
}

// recommender has a table of ids, a text input, gaps to fill, LayerNorm, and a gated residual block.
func recommender[T dot.Float](opts ...forward.Option) *forward.Network[T] {
	g := forward.NewGraphOf[T](
		forward.Field{Name: "item", Type: forward.Int, Width: 2},
		forward.Field{Name: "city", Type: forward.Text, Width: 1},
		forward.Field{Name: "age", Type: forward.Float, Width: 1})
	x := g.Concat(
		g.Lookup(g.Field("item"), testkit.Values[T](1, 10*3), 3),
		g.OneHot(g.Encode(g.Field("city"), []string{"Oslo", "Lima"}, true), 2),
		g.FillGaps(g.Field("age"), g.Constant(0.5)))
	x = g.Dense(x, train.He[T](9, 20, forward.GELU, 2))
	normal := g.Combine(forward.Mul, g.Standardize(x, 20, 1e-5), g.Parameter(testkit.Values[T](3, 20)...))
	gate := g.Dense(normal, train.Glorot[T](20, 20, forward.Sigmoid, 4))
	x = g.Combine(forward.Add, x, g.Combine(forward.Mul, gate, normal))
	return must(g.Build(g.Dense(x, train.Glorot[T](20, 1, forward.Sigmoid, 5)), opts...))
}

// visits returns rows for [recommender] that use only the items 0 to 4 and the last.
func visits[T dot.Float](rows int) (in []forward.Data, want []T) {
	items, cities, ages := make([]int64, 2*rows), make([]string, rows), testkit.Values[T](6, rows)
	for r := range rows {
		items[2*r], items[2*r+1], cities[r] = int64(r%5), int64(r%3-1), []string{"Oslo", "Lima"}[r%2]
		want = append(want, T(r%5%2))
	}
	ages[0] = testkit.NaNs[T](1)[0]
	return []forward.Data{forward.Floats("age", ages), forward.Ints("item", items), forward.Strings("city", cities)}, want
}
