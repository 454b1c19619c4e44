package main

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/tabular"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx"
	"github.com/fastforward/fastforward/train"
)

// whyUntrainable returns a part of the error for a sample model that cannot be fine-tuned.
func whyUntrainable(model *forward.Network[float32], name string) string {
	switch {
	case strings.Contains(name, "int8"):
		return "is quantised"
	case slices.ContainsFunc(structure(model).Nodes, func(n graph.Node) bool { return n.Kind == graph.Recur }):
		return "a recurrence has no gradient"
	case !slices.ContainsFunc(model.Signature().Outputs, func(f forward.Field) bool { return f.Type == forward.Float }):
		return "no output of floats"
	case !slices.ContainsFunc(structure(model).Nodes, func(n graph.Node) bool { return n.Kind == graph.Dense || n.Kind == graph.Lookup }):
		return "nothing to train"
	}
	return ""
}

// The first loss must follow from the model's own outputs, which shows that the logits were found.
func TestEverySampleModelCanBeFineTuned(t *testing.T) {
	inputs, _ := filepath.Glob("../../testdata/[mp]*/*/input.*")
	if len(inputs) < 50 {
		t.Fatalf("found only %v", inputs)
	}
	for i, path := range inputs {
		folder := filepath.Dir(path)
		if testing.Short() && i%8 != 0 {
			continue
		}
		if model, err := onnx.Load[float32](filepath.Join(folder, "model.onnx")); err == nil { // the loader's own tests see to the others
			t.Run(filepath.Base(folder), func(t *testing.T) { testFineTuning(t, model.Network, path) })
		}
	}
}

func testFineTuning(t *testing.T, model *forward.Network[float32], path string) {
	var loss train.Loss
	signature := model.Signature()
	if signature.Multilabel {
		loss = train.BinaryCrossEntropy
	} else if signature.Classes != nil {
		loss = train.CrossEntropy
	}
	trainer, err := train.New(model, loss, train.AdamW{Rate: 1e-4})
	if reason := whyUntrainable(model, filepath.Dir(path)); reason != "" && err != nil && strings.Contains(err.Error(), reason) {
		return
	} else if reason != "" || err != nil {
		t.Fatalf("got the error %v, want %q", err, reason)
	}
	in, err := openInput(path, &console{})
	if err != nil {
		t.Fatal(err)
	}
	defer in.close()
	source, err := openRows[float32](in, inputOptions(tableFlags{}, model))
	if err != nil {
		t.Fatal(err)
	}
	all, err := source.readAll(batchRows(model))
	if err != nil {
		t.Fatal(err)
	}
	got, err := tabular.Predict(model, all.Rows)
	if err != nil {
		t.Fatal(err)
	}
	width, target := len(got)/all.Count, make([]float32, len(got))
	var want float64
	for i, y := range got {
		switch row := got[i-i%width:][:width]; {
		case loss == train.SquaredError:
			target[i] = 1
			want += float64(y-1) * float64(y-1) / float64(len(got))
		case loss == train.BinaryCrossEntropy:
			target[i] = float32(math.Round(float64(y)))
			want -= math.Log(float64(max(y, 1-y))) / float64(len(got))
		case i%width == slices.Index(row, slices.Max(row)):
			var sum float64
			for _, p := range row {
				sum += float64(p)
			}
			target[i], want = 1, want-math.Log(float64(y)/sum)/float64(all.Count)
		}
	}
	var losses [3]float32
	for i := range losses {
		if losses[i], err = trainer.StepFields(all.Data(), target); err != nil {
			t.Fatal(err)
		}
	}
	if !(math.Abs(float64(losses[0])-want) < 1e-5*(1+want)) || losses[2] >= losses[0] {
		t.Errorf("the losses are %v, and should fall from %v", losses, want)
	}
}
