package onnx

import (
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// classifier labels its input with 10, 20 or 30, after the largest element.
func classifier() *sketch {
	return model(13, batch, 3).ints("classes", 10, 20, 30).op("p = Softmax x").
		op("best = ArgMax x", axis(1)).op("label = ml.ArrayFeatureExtractor classes best")
}

func TestClassifiers(t *testing.T) {
	names := textList("classlabels_strings", "a", "b", "c")
	logistic := model(9, batch, 3).op("label scores = ml.LinearClassifier x", names, ir.Text("post_transform", "LOGISTIC"),
		floatList("coefficients", 1, 0, 0, 0, 1, 0, 0, 0, 1), floatList("intercepts", 0, 0, 9)).
		op("text = Identity label").op("p = ml.Normalizer scores", ir.Text("norm", "L1")).op("map = ml.ZipMap p", names)
	inColumns := func() *sketch {
		return classifier().ints("sizes", 1, 1, 1).op("a b c = Split p sizes", axis(1))
	}
	for name, c := range map[string]struct {
		model  *sketch
		fields []Field
		label  string
	}{
		"label and probabilities": {classifier().returning("label", "p"), []Field{{Name: "p", Width: 3}}, "20"},
		"label alone":             {classifier(), []Field{{Name: "label", Width: 3}}, "20"},
		"list of classes":         {classifier().returning("label", "p", "classes"), []Field{{Name: "p", Width: 3}}, "20"},
		"another output first":    {classifier().op("n = Neg x").returning("n", "label", "p"), []Field{{Name: "n", Width: 3}, {Name: "p", Offset: 3, Width: 3}}, "20"},
		"one output per class":    {inColumns().returning("label", "a", "b", "c"), []Field{{Name: "label", Width: 3}}, "20"},
		"one class alone":         {inColumns().returning("label", "c"), []Field{{Name: "label", Width: 3}}, "20"},
		"one class and more":      {inColumns().op("n = Neg a").returning("label", "c", "n"), []Field{{Name: "c", Width: 1}, {Name: "n", Offset: 1, Width: 1}, {Name: "label", Offset: 2, Width: 3}}, "20"},
		"label cast to float":     {classifier().op("f = Cast label", to(ir.Float32)).returning("f", "p"), []Field{{Name: "p", Width: 3}}, "20"},
		"ZipMap alone":            {classifier().op("map = ml.ZipMap p", names), []Field{{Name: "map", Width: 3}}, "b"},
		"logistic regression":     {logistic.returning("text", "map"), []Field{{Name: "map", Width: 3}}, "c"},
		"multilabel": {model(13, batch, 3).op("b = ml.Binarizer x", ir.Float("threshold", 1)).op("y = Cast b", to(ir.Int64)).returning("y", "x"),
			[]Field{{Name: "x", Width: 3}}, "0 1 1"},
		"a plain ArgMax is a number": {classifier().returning("best"), []Field{{Name: "best", Width: 1, Type: forward.Int}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			m := load[float32](t, c.model)
			if !slices.Equal(m.OutputFields, c.fields) || m.IsClassifier() != (c.label != "") {
				t.Errorf("got %+v, want fields %v", m.Info, c.fields)
			}
			if got := m.Label(run(t, m.Network, []float32{1, 2, 2})); got != c.label {
				t.Errorf("got label %q, want %q", got, c.label)
			}
			if got := m.Label(run(t, m.Network, []float32{1, float32(nan), 2})); got != "" {
				t.Errorf("a row with NaN has label %q", got)
			}
		})
	}
}

func TestLabelNeedsOneRow(t *testing.T) {
	m := load[float32](t, classifier())
	defer func() {
		if recover() == nil {
			t.Error("two rows were given one label")
		}
	}()
	m.Label(make([]float32, 6))
}

func TestLabelSurvivesRounding(t *testing.T) {
	linear := func(transform string) *sketch {
		return model(13, batch, 3).op("label p = ml.LinearClassifier x", ir.Ints("classlabels_ints", 0, 1, 2),
			floatList("coefficients", 1, 0, 0, 0, 1, 0, 0, 0, 1), ir.Text("post_transform", transform))
	}
	below := func(v float32) float32 { return math.Nextafter32(v, float32(-inf)) }
	for name, c := range map[string]struct {
		model    *sketch
		in, want []float32
		label    string
	}{
		"sigmoids at 1":   {linear("LOGISTIC"), []float32{20, 40, 30}, []float32{below(1), 1, 1}, "1"},
		"sigmoids at 0":   {linear("LOGISTIC"), []float32{-400, -300, -200}, nil, "2"},
		"the first wins":  {linear("LOGISTIC"), []float32{40, 40, 20}, []float32{1, 1, 1}, "0"},
		"close scores":    {linear("SOFTMAX"), []float32{0, 1e-9, -200}, []float32{below(0.5), 0.5, 0}, "1"},
		"normalised":      {linear("LOGISTIC").op("n = ml.Normalizer p", ir.Text("norm", "L1")).returning("label", "n"), []float32{-400, 20, 40}, []float32{0, below(0.5), 0.5}, "2"},
		"log-softmax":     {classifier().op("l = LogSoftmax x").returning("label", "l"), []float32{0, 1e-9, -200}, nil, "20"},
		"the label alone": {linear("LOGISTIC").returning("label"), []float32{20, 40, 30}, []float32{below(1), 1, 1}, "1"},
	} {
		t.Run(name, func(t *testing.T) {
			m := load[float32](t, c.model)
			out := run(t, m.Network, c.in)
			if got := m.Label(out); got != c.label || len(out) != 3 || c.want != nil && !slices.Equal(out, c.want) {
				t.Errorf("got %v with label %q, want %v with %q", out, got, c.want, c.label)
			}
			if name == "sigmoids at 0" && slices.Min(out) < 0 {
				t.Errorf("%v holds a negative probability", out)
			}
		})
	}
}

func TestProbabilitiesOfNaNHaveNoLabel(t *testing.T) {
	m := load[float32](t, classifier().ints("one", 1).op("total = ReduceSum x one").op("shares = Div x total").returning("label", "shares"))
	for want, in := range map[string][]float32{"": {0, 0, 0}, "30": {0, 1, 2}} {
		if got := m.Label(run(t, m.Network, in)); got != want {
			t.Errorf("%v has label %q, want %q", in, got, want)
		}
	}
}

func TestLabelsAsValues(t *testing.T) {
	checkExchanges(t, []exchange{
		{"computed with", classifier().op("y = Neg label"), "1 3 2", "-20"},
		{"repeated", classifier().ints("twice", 2, 1).op("e = Expand label twice").op("y = Transpose e"), "1 3 2", "20 20"},
		{"several", classifier().op("again = Identity label").returning("label", "again"), "1 3 2", "20 20"},
	})
}

func TestBinaryLogisticRegressionIsOneLayer(t *testing.T) {
	binary := func(coefficients ...float32) *Model[float32] {
		return load[float32](t, model(13, batch, 1).op("label p = ml.LinearClassifier x", ir.Ints("classlabels_ints", 0, 1),
			floatList("coefficients", coefficients...), ir.Text("post_transform", "LOGISTIC")))
	}
	_, err := binary(-2, 2).Layers()
	must(t, err)
	for _, m := range []*Model[float32]{binary(-2, 2), binary(1, 2)} {
		// Near 0 both probabilities round to a half. Five rows take other kernels than one.
		in := []float32{50, 1e-9, -1e-9, -0.5, 0.5}
		batch := run(t, m.Network, in)
		for i, want := range []string{"1", "1", "0", "0", "1"} {
			if alone := run(t, m.Network, in[i:i+1]); m.Label(alone) != want || !slices.Equal(alone, batch[2*i:][:2]) {
				t.Errorf("%v gives %v alone and %v in a batch, want label %q", in[i], alone, batch[2*i:][:2], want)
			}
		}
	}
}

func TestLinearClassifierIsAStack(t *testing.T) {
	m := load[float32](t, model(13, batch, 1).op("label p = ml.LinearClassifier x", ir.Ints("classlabels_ints", 0, 1, 2),
		floatList("coefficients", 1, 2, 3), ir.Text("post_transform", "LOGISTIC")))
	layers, err := m.Layers()
	must(t, err)
	if len(layers) != 1 || layers[0].Activation != forward.Sigmoid || !slices.Equal(layers[0].Weights, []float32{1, 2, 3}) {
		t.Errorf("got %v", layers)
	}
	if got := m.Label(run(t, m.Network, []float32{50})); got != "2" {
		t.Errorf("got label %q", got)
	}
}
