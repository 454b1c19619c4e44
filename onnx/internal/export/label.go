package export

import (
	"cmp"
	"strconv"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// labelForms spell a classifier's decision as skl2onnx does.
func labelForms[T dot.Float]() []form[T] {
	decide := func(c *call[T], classifier graph.Classifier) tensor {
		scores := c.whole(0, 1).typed(graph.Float)
		scores.stage, scores.label = label, &classifier
		return scores
	}
	return []form[T]{
		{"label(scores, classes) = best = ArgMax(scores, axis=-1, keepdims=0); Reshape(ArrayFeatureExtractor(classes, best), Shape(best))", func(c *call[T]) tensor {
			return decide(c, graph.Classifier{Classes: classNames(c.constant(1, c.operand(1, stored).elem, 1))})
		}},
		{"flags(scores) = Cast(Binarizer(scores, threshold=@), to=INT64)", func(c *call[T]) tensor {
			return decide(c, graph.Classifier{Multilabel: true, Threshold: float64(c.attribute("threshold", ir.KindFloat).Floats[0])})
		}},
		// ONNX Runtime has no Binarizer for float64.
		{"flags_above(scores, threshold) = Cast(Greater(scores, threshold), to=INT64)", func(c *call[T]) tensor {
			return decide(c, graph.Classifier{Multilabel: true, Threshold: c.number(1)})
		}},
	}
}

func (w *writer[T]) writeLabel(name string) (decision string, declared ir.ValueInfo) {
	c := w.g.Classifier
	field := w.g.Outputs[c.Output].Field
	scores := w.flat(w.batched(w.values[w.g.Outputs[c.Output].Node]))
	if scores.elements != graph.Float {
		scores.name = w.call("to_floats", scores.name)
	}
	w.notes.Label, w.notes.Scores = text(c.LabelName), c.Output
	field.Type, field.Runs = graph.Int, 0
	declared = w.declare(name, field)
	if !c.Multilabel {
		classes := classTensor(c.Classes)
		declared.Type, declared.Dims = classes.Type, declared.Dims[:scores.rank]
		return w.call("label", scores.name, w.initializer("classes", classes)), declared
	}
	for _, class := range c.Classes {
		w.notes.Flags = append(w.notes.Flags, text(class))
	}
	if w.float == ir.Float64 {
		return w.call("flags_above", scores.name, w.number(c.Threshold)), declared
	}
	return w.callWith("flags", []string{scores.name}, ir.Float("threshold", float32(c.Threshold))), declared
}

// classifier returns what a label output says, with the names that only the metadata has.
func (r *reader[T]) classifier(decision tensor, name string) graph.Classifier {
	c := *decision.label
	if c.Output, c.LabelName = r.notes.Scores, fieldName(name, cmp.Or(r.notes.Label, "label")); r.notes.Label == "" && c.LabelName == "label" {
		c.LabelName = ""
	}
	for i := 0; c.Multilabel && i < len(r.notes.Flags); i++ {
		c.Classes = append(c.Classes, string(r.notes.Flags[i]))
	}
	require(c.Classes != nil)
	return c
}

// isAbout reports whether a decision is made from some scores, which may be integers.
func (r *reader[T]) isAbout(decision tensor, scores graph.Value) bool {
	n := r.Node(decision.value)
	return decision.value == scores || n.Kind == graph.Convert && n.Operands[0] == scores.Index()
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

// classNames is the reverse of classTensor.
func classNames(t *ir.Tensor) (classes []string) {
	if t.Type == ir.String {
		return t.Strings
	}
	require(t.Type == ir.Int64)
	for _, number := range integers[int64](t) {
		classes = append(classes, strconv.FormatInt(number, 10))
	}
	return classes
}
