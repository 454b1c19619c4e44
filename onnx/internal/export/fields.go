package export

import (
	"cmp"
	"strconv"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func (w *writer[T]) declare(name string, f graph.Field) ir.ValueInfo {
	return ir.ValueInfo{Name: name, Type: w.elementType(f.Type), Dims: int64s(ir.Dynamic, f.Width)}
}

// nameFields comes first, so that fields get their own names where ONNX allows.
func (w *writer[T]) nameFields() {
	for i, p := range w.g.Inputs {
		w.Inputs, w.inputNames[p.Node] = append(w.Inputs, w.declare(w.unique(p.Name), p.Field)), i
	}
	for _, p := range w.g.Outputs {
		w.outputNames = append(w.outputNames, w.unique(p.Name))
	}
	if c := w.g.Classifier; c.Classes != nil {
		w.labelName = w.unique(cmp.Or(c.LabelName, "label"))
	}
}

func (w *writer[T]) input(node int) string {
	in := w.Inputs[w.inputNames[node]]
	if held := w.elementType(w.g.Nodes[node].Type); held != in.Type {
		return w.cast(in.Name, held)
	}
	return in.Name
}

func (w *writer[T]) outputs() {
	var results []string
	for i, p := range w.g.Outputs {
		v := w.batched(w.values[p.Node])
		if p.Type != v.elements {
			v.name = w.cast(v.name, w.elementType(p.Type))
		}
		results, w.Outputs = append(results, v.name), append(w.Outputs, w.declare(w.outputNames[i], p.Field))
	}
	if c := w.g.Classifier; c.Classes != nil {
		label, declared := w.label(c, results[c.Output], w.g.Outputs[c.Output].Type)
		// It comes first, as in the files of scikit-learn.
		results, w.Outputs = append([]string{label}, results...), append([]ir.ValueInfo{declared}, w.Outputs...)
	}
	w.bind(results)
}

// bind gives the results the names of the outputs.
func (w *writer[T]) bind(results []string) {
	renamed := map[string]string{}
	for i, name := range results {
		if w.producers[name] == "" || renamed[name] != "" {
			name = w.op("Identity", name)
		}
		renamed[name] = w.Outputs[i].Name
	}
	for _, n := range w.Nodes {
		for _, names := range [][]string{n.Inputs, n.Outputs} {
			for i, name := range names {
				names[i] = cmp.Or(renamed[name], name)
			}
		}
	}
}

// label spells a classifier's decision as skl2onnx does.
func (w *writer[T]) label(c graph.Classifier, scores string, t graph.Type) (string, ir.ValueInfo) {
	if t != graph.Float {
		scores = w.cast(scores, w.float)
	}
	if c.Multilabel {
		declared := w.declare(w.labelName, graph.Field{Type: graph.Int, Width: len(c.Classes)})
		if w.float == ir.Float64 { // ONNX Runtime has no Binarizer for it.
			return w.cast(w.op("Greater", scores, w.number(c.Threshold)), ir.Int64), declared
		}
		return w.cast(w.mlNode("Binarizer", []string{scores}, ir.Float("threshold", float32(c.Threshold))), ir.Int64), declared
	}
	classes := classTensor(c.Classes)
	best := w.node("ArgMax", []string{scores}, ir.Int("axis", 1))
	label := w.reshape(w.mlNode("ArrayFeatureExtractor", []string{w.initializer("classes", classes), best}))
	return label, ir.ValueInfo{Name: w.labelName, Type: classes.Type, Dims: int64s(ir.Dynamic)}
}

// classTensor holds integers if every class is how one prints, and else strings.
func classTensor(classes []string) *ir.Tensor {
	numbers := make([]int64, len(classes))
	for i, class := range classes {
		if numbers[i], _ = strconv.ParseInt(class, 10, 64); strconv.FormatInt(numbers[i], 10) != class {
			return &ir.Tensor{Type: ir.String, Dims: int64s(len(classes)), Strings: classes}
		}
	}
	return ir.IntTensor(ir.Int64, int64s(len(classes)), numbers...)
}
