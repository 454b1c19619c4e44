package onnx

import (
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
	names := ir.Attribute{Name: "classlabels_strings", Kind: ir.KindStrings, Strings: []string{"a", "b", "c"}}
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
