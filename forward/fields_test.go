package forward

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/internal/testkit"
)

// shop scores an item for a city, and returns the item's id and the city beside the score.
func shop(t *testing.T, opts ...Option) *Network[float32] {
	t.Helper()
	g := NewGraphOf[float32](
		Field{Name: "item", Width: 1, Type: Int}, Field{Name: "city", Width: 1, Type: Text},
		Field{Name: "member", Width: 1, Type: Bool}, Field{Name: "price", Width: 1})
	item := g.Lookup(g.Combine(Mod, g.Field("item"), g.Integers(3)), []float32{1, 2, 3}, 1)
	city := g.Lookup(g.Encode(g.Field("city"), []string{"Oslo", "Lima"}, true), []float32{10, 20}, 1)
	score := g.Reduce(Sum, g.Concat(item, city, g.Field("member"), g.FillGaps(g.Field("price"), g.Constant(100))), 4)
	n, err := g.BuildOutputs([]Output{{Name: "score", Value: score}, {Name: "id", Value: g.Field("item")}, {Name: "where", Value: g.Field("city")}}, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestRunFields(t *testing.T) {
	n := shop(t)
	scores, ids, places := make([]float32, 3), make([]int64, 3), make([]string, 3)
	items, prices := []int64{math.MaxInt64, 16777217, -1}, []float32{0, float32(math.NaN()), 0.5}
	cities, member := []string{"Lima", "Oslo", "Lima"}, []bool{true}
	call := func() {
		err := n.RunFields([]Data{Ints("id", ids), Floats("score", scores), Strings("where", places)},
			[]Data{Floats("price", prices), Ints("item", items), Strings("city", cities), Bools("member", member)})
		if err != nil {
			t.Fatal(err)
		}
	}
	if call(); !slices.Equal(scores, []float32{23, 114, 24.5}) || !slices.Equal(ids, items) || !slices.Equal(places, cities) {
		t.Errorf("got %v, %v and %v", scores, ids, places)
	}
	if count := testkit.Allocations(50, call); count > 0 {
		t.Errorf("%d allocations", count)
	}
	want := []Field{
		{Name: "item", Width: 1, Type: Int}, {Name: "city", Offset: 1, Width: 1, Type: Text},
		{Name: "member", Offset: 2, Width: 1, Type: Bool}, {Name: "price", Offset: 3, Width: 1, FillsGaps: true},
	}
	if got := n.Signature().Inputs; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	wantMention(t, n.Run(make([]float32, 3), make([]float32, 4)), "use RunFields")
}

func TestWithOutputs(t *testing.T) {
	n, ids := shop(t, WithOutputs("id")), make([]int64, 1)
	if err := n.RunFields([]Data{Ints("id", ids)}, []Data{Ints("item", []int64{7})}); err != nil || ids[0] != 7 || len(n.Operations()) > 0 {
		t.Errorf("got %v and %v, by %v", ids, err, n.Operations())
	}
	if got := shop(t, WithOutputs("where", "score")).Signature().Outputs; got[0].Name != "where" || got[1] != (Field{Name: "score", Offset: 1, Width: 1}) {
		t.Errorf("got %v", got)
	}
	layers := seededLayers[float32]([]int{1, 1}, Identity, Identity)
	_, err := New(layers, WithOutputs("y"))
	wantMention(t, err, `there is no output "y": the outputs are "output"`)
	_, err = New(layers, WithOutputs())
	wantMention(t, err, "no output is selected")
}

func TestBadFields(t *testing.T) {
	n, floats := shop(t, WithOutputs("score")), make([]float32, 4)
	out := []Data{Floats("score", floats[:2])}
	good := []Data{Ints("item", []int64{1, 2}), Strings("city", []string{"Oslo"}), Bools("member", []bool{false})}
	for message, price := range map[string][]Data{
		`input "price" is missing`:           nil,
		`there is no input "cost"`:           {Floats("cost", floats[2:])},
		`input "price" is given twice`:       {Floats("price", floats[2:]), Floats("price", floats[2:])},
		`input "price" has 3 elements`:       {Floats("price", make([]float32, 3))},
		`but its slice is of type text`:      {Strings("price", []string{"1", "2"})},
		`given as float64, but the network`:  {Floats("price", []float64{1, 2})},
		`output "score" overlaps "price"`:    {Floats("price", floats[1:3])},
		`there is no input "": the inputs a`: {{}},
	} {
		wantMention(t, n.RunFields(out, append(price, good...)), message)
	}
	wantMention(t, n.RunFields(nil, good), `output "score" has no slice`)
	wantSameBits(t, "the output", floats, make([]float32, 4))
	if err := n.RunFields([]Data{Floats("score", floats[:0])}, append(good[1:], Ints("item", nil), Floats("price", floats[:0]))); err != nil {
		t.Errorf("no rows: %v", err)
	}
}

func wantRowError(t *testing.T, err error, want RowError) {
	t.Helper()
	if got, ok := errors.AsType[*RowError](err); !ok || *got != want {
		t.Errorf("got %v, want %v", err, &want)
	}
}

func TestRowErrors(t *testing.T) {
	err := shop(t, WithOutputs("score")).RunFields([]Data{Floats("score", make([]float32, 2))},
		[]Data{Ints("item", []int64{1}), Strings("city", []string{"Oslo", "Rome"}), Bools("member", []bool{false}), Floats("price", []float32{1})})
	wantRowError(t, err, RowError{Row: 1, Field: "city", Value: `"Rome"`, Problem: "is not a category that the model knows"})

	type graph = *Graph[float32]
	table := []float32{1, 2, 3}
	for _, c := range []struct {
		describe func(g graph, ids Value) Value
		in       []float32
		want     string
	}{
		{func(g graph, ids Value) Value { return g.Lookup(ids, table, 1) }, []float32{-3, 2, 0, 3}, "row 1, ids[1]: 3 is not an id or a position from -3 to 2"},
		{func(g graph, ids Value) Value { return g.Lookup(g.Slice(ids, 1, 2), table, 1) }, []float32{9, -4}, "row 0, ids[1]: -4 is not an id"},
		{func(g graph, ids Value) Value {
			return g.Lookup(g.Combine(Add, ids, g.Integers(0, 2)), table, 1)
		}, []float32{1, 1}, "row 0, ids[1]: 1 leads to 3, which is not an id"},
		{func(g graph, ids Value) Value { return g.Lookup(g.Reduce(Sum, ids, 2), table, 1) }, []float32{2, 2}, "row 0: 4 is not an id"},
		{func(g graph, ids Value) Value { return g.Combine(Div, g.Integers(6), ids) }, []float32{2, 0}, "row 0, ids[1]: 0 cannot divide an integer"},
		{func(g graph, ids Value) Value { return g.OneHot(ids, 3) }, []float32{-2, 1.5}, "row 0, ids[1]: 1.5 is not a whole number"},
		{func(_ graph, ids Value) Value { return ids }, []float32{1, 2.5}, "row 0, ids[1]: 2.5 is not a whole number"},
		{func(_ graph, ids Value) Value { return ids }, []float32{float32(math.NaN()), 1}, "row 0, ids[0]: NaN is not a whole number"},
		{func(_ graph, ids Value) Value { return ids }, []float32{1, 16777216}, "16777216 is not an integer that a float32 holds for certain"},
		{func(g graph, ids Value) Value { return g.Combine(Mul, ids, ids) }, []float32{1, 4097}, "row 0, output[1]: 16785409 does not fit a float32"},
		{func(g graph, ids Value) Value {
			return g.Convert(g.Apply(Log, g.Convert(ids, Float)), Int)
		}, []float32{1, 0}, "row 0, ids[1]: 0 leads to -Inf, which cannot become an integer"},
	} {
		g := NewGraphOf[float32](Field{Name: "ids", Width: 2, Type: Int})
		n, err := g.Build(c.describe(g, g.Input()))
		if err != nil {
			t.Fatal(err)
		}
		wantMention(t, n.Run(make([]float32, len(c.in)/2*n.Outputs()), c.in), c.want)
	}
}

// The second lookup fails on an earlier row than the first, and in another block than a third fault.
func TestTheFirstBadRowIsReported(t *testing.T) {
	const rows = 3000
	for threads := 1; threads <= 3; threads++ {
		g := NewGraphOf[float32](Field{Name: "a", Width: 1, Type: Int}, Field{Name: "b", Width: 1, Type: Int})
		table := slices.Repeat([]float32{1}, 2*32)
		x := g.Concat(g.Lookup(g.Field("a"), table, 32), g.Lookup(g.Field("b"), table, 32))
		n, err := g.Build(g.Reduce(Largest, g.Dense(x, Layer[float32]{In: 64, Out: 64, Weights: slices.Repeat(table, 64)}), 64), WithThreads(threads))
		if err != nil {
			t.Fatal(err)
		}
		a, b, out := make([]int64, rows), make([]int64, rows), make([]float32, rows)
		a[605], b[603], a[2900] = 2, 1<<32, 5
		err = n.RunFields([]Data{Floats("output", out)}, []Data{Ints("a", a), Ints("b", b)})
		wantRowError(t, err, RowError{Row: 603, Field: "b", Value: "4294967296", Problem: "is not an id or a position from -2 to 1"})
		wantSameBits(t, "the rows before", out[:603], slices.Repeat([]float32{64}, 603))
	}
}

func TestIntegersThatAreOnlyConvertedNeedNotBeExact(t *testing.T) {
	g := NewGraphOf[float32](Field{Name: "a", Width: 2, Type: Int}, Field{Name: "b", Width: 1, Type: Int})
	n, err := g.Build(g.Convert(g.Concat(g.Slice(g.Field("a"), 1, 2), g.Field("b")), Float))
	if err != nil {
		t.Fatal(err)
	}
	wantSameBits(t, "Run", outputOf(t, n, []float32{0, 2.5, 1e20}), []float32{2.5, 1e20})
}

func TestIntegerArithmetic(t *testing.T) {
	a, b := []int64{7, -7, 7, -7, math.MinInt64, 2, -1}, []int64{2, 2, -2, -2, -1, 62, -3}
	for op, want := range map[Operator][]int64{
		Div: {3, -3, -3, 3, math.MinInt64, 0, 0}, Mod: {1, 1, -1, -1, 0, 2, -1}, Pow: {49, 49, 0, 0, 0, 1 << 62, -1},
		Max: {7, 2, 7, -2, -1, 62, -1}, Greater: {1, 0, 1, 0, 0, 0, 1},
	} {
		g, got := NewGraphOf[float64](Field{Name: "a", Width: 1, Type: Int}, Field{Name: "b", Width: 1, Type: Int}), make([]int64, len(a))
		n, err := g.Build(g.Combine(op, g.Field("a"), g.Field("b")))
		if err = errors.Join(err, n.RunFields([]Data{Ints("output", got)}, []Data{Ints("a", a), Ints("b", b)})); err != nil || !slices.Equal(got, want) {
			t.Errorf("operator %d: got %v (%v), want %v", op, got, err, want)
		}
	}
}

func TestLabels(t *testing.T) {
	g := NewGraph[float32](2)
	outputs := []Output{{Name: "x", Value: g.Input()}, {Name: "p", Value: g.Apply(Neg, g.Input()), Classes: []string{"no", "yes"}}}
	n, err := g.BuildOutputs(outputs)
	if err != nil {
		t.Fatal(err)
	}
	for want, in := range map[string][]float32{"yes": {2, 1}, "no": {1, 1}, "": {1, float32(math.NaN())}} {
		if got := n.Label(outputOf(t, n, in)); got != want {
			t.Errorf("%v is %q, want %q", in, got, want)
		}
	}
	if n, _ = g.BuildOutputs(outputs, WithOutputs("x")); n.Signature().Classes != nil {
		t.Error("the classes outlive their scores")
	}
}
