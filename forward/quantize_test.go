package forward

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func largestShare(got, want []float32) float64 {
	var worst, scale float64
	for i, w := range want {
		worst, scale = max(worst, math.Abs(float64(got[i])-float64(w))), max(scale, math.Abs(float64(w)))
	}
	return worst / scale
}

func TestWithQuantization(t *testing.T) {
	layers := seededLayers[float32]([]int{131, 257, 130, 3}, Tanh, Sigmoid)
	const rows = 9
	in := testkit.Sparse[float32](1, rows*131)
	for _, p := range testkit.Paths(t) {
		exact := outputOf(t, newStack(t, layers, WithPath(p)), in)
		for q, bound := range map[Quantization]float64{Int16: 1e-3, Int8: 3e-2} {
			n := newStack(t, layers, WithPath(p), WithQuantization(q))
			want := []string{"dense_" + q.String() + "+tanh", "dense_" + q.String() + "+tanh", "dense+sigmoid"}
			if ops := n.Operations(); !slices.Equal([]string{ops[0].Name, ops[1].Name, ops[2].Name}, want) {
				t.Fatalf("got %v", ops)
			}
			got := outputOf(t, n, in)
			if share := largestShare(got, exact); share == 0 || share > bound {
				t.Errorf("%v on %v is off by %g", q, p, share)
			}
			for r := range rows {
				wantSameBits(t, "a row alone", outputOf(t, n, in[r*131:][:131]), got[r*3:][:3])
			}
			dirty := slices.Clone(in)
			dirty[131+5], dirty[2*131] = float32(math.NaN()), float32(math.Inf(1))
			wantSameBits(t, "NaN and Inf", outputOf(t, n, dirty), slices.Concat(got[:3], testkit.NaNs[float32](6), got[9:]))
			if count := testkit.Allocations(10, func() { _ = n.Run(got, in) }); count > 0 {
				t.Errorf("%v on %v: %d allocations", q, p, count)
			}

			others := seededLayers[float32]([]int{131, 257, 130, 3}, Tanh, Sigmoid)
			slices.Reverse(others[1].Weights)
			flat, _ := newStack(t, others).Weights()
			if err := n.SetWeights(flat); err != nil {
				t.Fatal(err)
			}
			wantSameBits(t, "SetWeights", outputOf(t, n, in), outputOf(t, newStack(t, others, WithPath(p), WithQuantization(q)), in))
		}
	}
	_, err := New(seededLayers[float64]([]int{1, 1}, ReLU, ReLU), WithQuantization(Int8))
	wantMention(t, err, "int8 needs a float32 network")
	_, err = New(layers, WithQuantization(3))
	wantMention(t, err, "3 is not a quantization")
}

func TestLayersOfMostlyOneHotInputsStayFloat(t *testing.T) {
	const numbers, ids = 8, 8
	for depth, want := range map[int]string{8: "dense_int8", 32: "dense"} {
		g := NewGraph[float32](numbers + ids)
		x := g.Concat(g.Slice(g.Input(), 0, numbers), g.OneHot(g.Slice(g.Input(), numbers, numbers+ids), depth))
		n, err := g.Build(g.Dense(x, seededLayers[float32]([]int{x.Width(), 128}, Identity, Identity)[0]), WithQuantization(Int8))
		if err != nil {
			t.Fatal(err)
		}
		if ops := n.Operations(); ops[len(ops)-1].Name != want {
			t.Errorf("with %d categories: %v, want %s last", depth, ops, want)
		}
	}
}

// An activation that gives an output must keep its small results, which a rough one would not.
func TestQuantizedOutputsKeepTheirActivation(t *testing.T) {
	l := Layer[float32]{In: 128, Out: 128, Weights: make([]float32, 128*128), Bias: testkit.Values[float32](1, 128), Activation: Sigmoid}
	l.Bias[0] = -40
	in := make([]float32, 128)
	wantSameBits(t, "sigmoid", outputOf(t, newStack(t, []Layer[float32]{l}, WithQuantization(Int8)), in), outputOf(t, newStack(t, []Layer[float32]{l}), in))
}

func TestQuantize(t *testing.T) {
	if testing.Short() && testkit.Paths(t)[0] == dot.Generic {
		t.Skip("the choice does not depend on the path")
	}
	// The second layer's inputs have a large mean that its bias cancels, which only samples show.
	layers := seededLayers[float32]([]int{128, 192, 128, 4}, Identity, Identity)
	for i := range layers[0].Bias {
		layers[0].Bias[i] += 20
	}
	for i, w := range layers[1].Weights {
		layers[1].Bias[i/192] -= 20 * w
	}
	n, in := newStack(t, layers), testkit.Values[float32](1, 20*128)
	exact := outputOf(t, n, in)
	for tolerance, want := range map[float64]string{0: "none none none", 1e-3: "int16 none none", 0.02: "int8 int16 none", 1: "int8 int8 none"} {
		narrow, report, err := Quantize(n, []Data{Floats("input", in)}, tolerance)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(report.Layers[0].Quantization, report.Layers[1].Quantization, report.Layers[2].Quantization)
		share := largestShare(outputOf(t, narrow, in), exact)
		if got != want || share != report.Error || share > tolerance || (report.BytesAfter < report.BytesBefore) != (tolerance > 0) || report.TimeAfter <= 0 {
			t.Errorf("within %g: got %s, which is off by %g, and %+v", tolerance, got, share, report)
		}
	}
	for message, in := range map[string][]float32{"no row with finite outputs": testkit.NaNs[float32](128), "the samples have no row": nil, "has 200 elements": in[:200]} {
		_, _, err := Quantize(n, []Data{Floats("input", in)}, 1)
		wantMention(t, err, message)
	}
	_, _, err := Quantize(n, []Data{Floats("input", in)}, math.NaN())
	wantMention(t, err, "the tolerance is NaN")
}

// closeScores returns two scores of 128 inputs that are nearly the same.
func closeScores(g *Graph[float32], x Value) Value {
	l := Layer[float32]{In: 128, Out: 128, Weights: slices.Repeat(testkit.Values[float32](1, 128), 128)}
	for i, noise := range testkit.Values[float32](2, len(l.Weights)) {
		l.Weights[i] += noise / 100
	}
	return g.Slice(g.Dense(x, l), 0, 2)
}

func TestQuantizeCountsLabels(t *testing.T) {
	g := NewGraph[float32](128)
	n, err := g.BuildOutputs([]Output{{Name: "scores", Value: closeScores(g, g.Input()), Classes: []string{"a", "b"}}})
	if err != nil {
		t.Fatal(err)
	}
	in := testkit.Values[float32](3, 50*128)
	narrow, report, err := Quantize(n, []Data{Floats("input", in)}, 1)
	if err != nil {
		t.Fatal(err)
	}
	changed := 0
	for row := range slices.Chunk(in, 128) {
		if n.Label(outputOf(t, n, row)) != narrow.Label(outputOf(t, narrow, row)) {
			changed++
		}
	}
	if changed == 0 || report.LabelsChanged != changed {
		t.Errorf("%d labels changed, but the report has %d", changed, report.LabelsChanged)
	}
}

func TestQuantizeCountsChangedIntegers(t *testing.T) {
	const rows = 40
	g := NewGraph[float32](64)
	scores := g.Dense(g.Input(), seededLayers[float32]([]int{64, 64}, Identity, Identity)[0])
	n, err := g.Build(g.Convert(g.Combine(Mul, g.Slice(scores, 0, 2), g.Constant(50)), Int))
	if err != nil {
		t.Fatal(err)
	}
	in := testkit.Values[float32](1, rows*64)
	narrow, report, err := Quantize(n, []Data{Floats("input", in)}, 1)
	if err != nil {
		t.Fatal(err)
	}
	got, want := outputOf(t, narrow, in), outputOf(t, n, in)
	elements, changedRows := 0, map[int]bool{}
	for i := range got {
		if got[i] != want[i] {
			elements, changedRows[i/2] = elements+1, true
		}
	}
	if elements == 0 || report.Error != float64(elements)/(2*rows) || report.LabelsChanged != len(changedRows) {
		t.Errorf("%d elements in %d rows changed, but the report is %+v", elements, len(changedRows), report)
	}
}

func TestHiddenActivationsBesideIntegersAreRough(t *testing.T) {
	layers := seededLayers[float32]([]int{64, 64, 1}, Sigmoid, Identity)
	clear(layers[0].Weights)
	clear(layers[1].Bias)
	layers[0].Bias = slices.Repeat([]float32{-40}, 64) // whose sigmoid only the exact function tells from 0
	for _, p := range testkit.Paths(t) {
		got := outputOf(t, newStack(t, layers, WithPath(p), WithQuantization(Int16)), make([]float32, 64))
		if (got[0] == 0) == (p == dot.Generic) {
			t.Errorf("%v gives %v", p, got)
		}
	}
}

func TestALayerThatCancelsLargeMeansStaysInFloats(t *testing.T) {
	for _, c := range []struct {
		weights, bias float32
		subtracted    bool
		q             Quantization
		want          string
	}{
		{0.1, 1, false, Int8, "dense_int8"},
		{0.1, 30, false, Int8, "dense"},
		{0.1, 30, true, Int8, "dense"},
		{0.1, 30, false, Int16, "dense_int16"},
		{0.1, 500, false, Int16, "dense"},
		{100, 500, false, Int8, "dense_int8"}, // the outputs are large anyway
		{1e-4, 1, false, Int8, "dense_int8"},  // the inputs are large, as raw pixels are
	} {
		scaled := func(n int, scale float32) []float32 {
			values := testkit.Values[float32](n, n)
			for i := range values {
				values[i] *= scale
			}
			return values
		}
		g := NewGraph[float32](64)
		l := Layer[float32]{In: 64, Out: 64, Weights: scaled(64*64, c.weights), Bias: scaled(64, c.bias)}
		mean := g.Constant(0)
		if c.subtracted {
			l.Bias, mean = scaled(64, 1), g.Constant(l.Bias...)
		}
		n, err := g.Build(g.Combine(Sub, g.Dense(g.Input(), l), mean), WithQuantization(c.q))
		if err != nil || n.Operations()[0].Name != c.want {
			t.Errorf("%+v: got %v, %v", c, n.Operations(), err)
		}
	}
}

func TestASequenceLayerWithOutliersGetsInt16(t *testing.T) {
	for _, c := range []struct {
		axis    string
		largest float32
		want    string
	}{{"tokens", 5, "dense_int8"}, {"tokens", 50, "dense_int16"}, {"", 50, "dense_int8"}} {
		weights := testkit.Values[float32](1, 64*64)
		weights[100] = c.largest
		g := NewGraphOf[float32](Field{Name: "x", Width: 64, Axis: c.axis})
		n, err := g.Build(g.Dense(g.Input(), Layer[float32]{In: 64, Out: 64, Weights: weights}), WithQuantization(Int8))
		if err != nil || n.Operations()[0].Name != c.want {
			t.Errorf("%+v: got %v, %v", c, n.Operations(), err)
		}
	}
}

func TestQuantizeOnRowsOfAnyLength(t *testing.T) {
	g := NewGraphOf[float32](Field{Name: "x", Width: 128, Axis: "steps"})
	y := g.Dense(g.Field("x"), Layer[float32]{In: 128, Out: 128, Weights: testkit.Values[float32](1, 128*128)})
	n, err := g.BuildOutputs([]Output{{Name: "each", Value: y}, {Name: "length", Value: g.Length(y)}})
	if err != nil {
		t.Fatal(err)
	}
	samples := []Data{Floats("x", testkit.Values[float32](2, 9*128)).WithLengths([]int{0, 7, 2})}
	_, report, err := Quantize(n, samples, 1e-3)
	if err != nil || report.Rows != 3 || report.Layers[0].Quantization != Int16 || report.Error == 0 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestQuantizeCountsLabelsOfSteps(t *testing.T) {
	g := NewGraphOf[float32](Field{Name: "x", Width: 128, Axis: "steps"}, Field{Name: "shared", Width: 1})
	scores := g.Combine(Add, closeScores(g, g.Field("x")), g.Field("shared"))
	n, err := g.BuildOutputs([]Output{{Name: "output", Value: scores, Classes: []string{"a", "b"}}})
	if err != nil {
		t.Fatal(err)
	}
	x, shared := testkit.Values[float32](3, 50*128), Floats("shared", []float32{0})
	for _, lengths := range [][]int{{50}, append(make([]int, 60), 50)} {
		_, report, err := Quantize(n, []Data{Floats("x", x).WithLengths(lengths), shared}, 1)
		if err != nil || report.LabelsChanged != 1 {
			t.Errorf("one of %d rows has steps: got %+v, %v", len(lengths), report, err)
		}
	}
	_, _, err = Quantize(n, []Data{Floats("x", x[:0]).WithLengths(nil), shared}, 1)
	wantMention(t, err, "the samples have no row")
}

func TestQuantizeNarrowsLargeTables(t *testing.T) {
	const rows, columns = 600, 32
	g := NewGraphOf[float32](Field{Name: "id", Type: Int, Width: 1})
	large := g.Lookup(g.Input(), testkit.Values[float32](1, rows*columns), columns)
	n, err := g.Build(g.Concat(large, g.Lookup(g.Input(), testkit.Values[float32](2, rows), 1)))
	if err != nil {
		t.Fatal(err)
	}
	ids := []float32{0, 17, rows - 1}
	want := outputOf(t, n, ids)
	for _, c := range []struct {
		tolerance float64
		format    string
		rowBytes  int64
	}{{1e-7, "float32", 4 * columns}, {1e-4, "int16", 2*columns + 8}, {1e-2, "int8", columns + 8}} {
		narrow, report, err := Quantize(n, []Data{Floats("id", ids)}, c.tolerance)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(report.Tables, []TableChoice{{rows, columns, c.format}, {rows, 1, "float32"}}) || report.BytesAfter != rows*(c.rowBytes+4) {
			t.Errorf("got %+v for %+v", report, c)
		}
		got := outputOf(t, narrow, ids)
		within := func(a, b float32) bool { return float64(max(a-b, b-a)) <= c.tolerance }
		if !slices.EqualFunc(got, want, within) || slices.Equal(got, want) != (c.format == "float32") {
			t.Errorf("%s gives %v, want about %v", c.format, got, want)
		}
	}
}
