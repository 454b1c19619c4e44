package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// takeLabel finds out how a classifier labels a row, and returns the outputs
// that are not its label. These always include the scores.
func (l *lowerer) takeLabel(outputs []output) ([]output, graph.Classifier) {
	returned := map[graph.Value]bool{}
	for _, out := range outputs {
		returned[out.value] = true
	}
	var numbers, labels []output
	for _, out := range outputs {
		if out.plays(classLabel) || out.plays(flags) && out.elem.IsInteger() && returned[out.prediction.scores.value] {
			labels = append(labels, out)
		} else {
			numbers = append(numbers, out)
		}
	}
	if len(labels) > 1 {
		return outputs, graph.Classifier{}
	}
	if len(labels) == 0 {
		if i := slices.IndexFunc(numbers, func(out output) bool { return out.plays(namedScores) }); i >= 0 {
			return numbers, graph.Classifier{Classes: numbers[i].prediction.classes, Output: i}
		}
		return numbers, graph.Classifier{}
	}

	p := labels[0].prediction
	c := graph.Classifier{Classes: p.classes, Multilabel: p.role == flags, Threshold: p.threshold, LabelName: labels[0].name}
	if c.Multilabel {
		c.Classes = l.classNames(l.counting(p.scores.Width, 0, 1))
	}
	// skl2onnx can return the list of classes as an output of its own.
	numbers = slices.DeleteFunc(numbers, func(out output) bool {
		return out.isConstant() && !out.elem.IsFloat() && slices.Equal(l.classNames(out.tensor), c.Classes)
	})
	numbers, c.Output = l.withScores(numbers, labels[0])
	return numbers, c
}

// withScores returns the outputs with one from which the label can be read, and its index.
func (l *lowerer) withScores(outputs []output, label output) ([]output, int) {
	p := label.prediction
	givesLabel := func(v graph.Value) bool {
		return v == p.scores.value || p.role == classLabel && l.rankedLike.raw(v) == l.rankedLike.raw(p.scores.value)
	}
	i := slices.IndexFunc(outputs, func(out output) bool { return out.Width == p.scores.Width && givesLabel(out.value) })
	if i < 0 {
		scores := p.shown
		// skl2onnx can return each class by itself, or one of two. The whole then stands for its parts.
		if all, ok := l.commonSource(outputs); ok && all.Width() == scores.Width && givesLabel(all) {
			scores, outputs = l.with(scores, all), nil
		}
		i, outputs = len(outputs), append(outputs, output{label.name, scores})
	}
	if outputs[i].value != p.scores.value {
		outputs[i].tensor = l.with(outputs[i].tensor, l.KeepWinner(l.row(outputs[i].tensor, graph.Float), l.row(p.scores, graph.Float)))
	}
	for _, out := range outputs[:i] {
		if outputs[i].name == label.name && out.elem.IsFloat() && out.Width == p.scores.Width {
			outputs[i].tensor = l.unlessNaN(outputs[i].tensor, out.tensor)
		}
	}
	return outputs, i
}

// commonSource returns the value from which all the outputs are cut, if there is one.
func (l *lowerer) commonSource(outputs []output) (all graph.Value, ok bool) {
	for i, out := range outputs {
		if out.isConstant() {
			return all, false
		}
		n := l.Node(out.value)
		if isSlice := n.Kind == graph.Gather && len(n.Spans) == 1 && len(n.Spans[0]) == 1; !isSlice || i > 0 && l.Value(n.Operands[0]) != all {
			return all, false
		}
		all = l.Value(n.Operands[0])
	}
	return all, len(outputs) > 0
}

// unlessNaN makes the scores NaN if a probability is, so that such a row has no label.
func (l *lowerer) unlessNaN(scores, probabilities *tensor) *tensor {
	p, s := l.row(probabilities, graph.Float), l.row(scores, graph.Float)
	return l.with(scores, l.Select(l.Reduce(graph.Largest, p, p.Width(), 1), s, s))
}
