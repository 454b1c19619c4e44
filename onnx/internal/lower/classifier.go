package lower

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A prediction says how a tensor derives from a classifier's scores. The label
// is no part of the output row: the network finds it again from the scores.
type prediction struct {
	role      predictionRole
	width     int // of the tensor that plays it
	scores    *tensor
	shown     *tensor // what to return in their place if the file returns none
	position  *tensor // of the highest score, for a label
	classes   []string
	threshold float64 // for flags
}

type predictionRole int

const (
	bestIndex   predictionRole = iota + 1 // the position of the highest score
	classLabel                            // the class at that position
	flags                                 // whether each score is above a threshold
	namedScores                           // the scores themselves, with their classes
)

func newPrediction(role predictionRole, scores *tensor, classes []string, position *tensor) prediction {
	if len(classes) != scores.width {
		if scores.rank() > 1 && scores.shape[scores.rank()-1] == fixed(len(classes)) {
			panic(unsupported("it classifies several vectors in one row"))
		}
		panic(invalid("it has %d class labels for %d scores", len(classes), scores.width))
	}
	return prediction{role: role, scores: scores, shown: scores, position: position, classes: classes}
}

// plays reports whether t has role r. A tensor loses its role if it is repeated to another width.
func (t *tensor) plays(r predictionRole) bool {
	return t.prediction != nil && t.prediction.role == r && t.prediction.width == t.width
}

func (t *tensor) predicting(p prediction) *tensor {
	u := *t
	p.width, u.prediction = t.width, &p
	return &u
}

// relabelled returns a label as one of other classes.
func (l *lowerer) relabelled(label, classes *tensor) *tensor {
	return l.lookup(classes, label.prediction.position).placed(label.placement).predicting(*label.prediction)
}

// classNames returns the elements of a constant of integers or text, as text.
func (l *lowerer) classNames(t *tensor) []string {
	if t.elem == ir.String {
		return t.stored.texts
	}
	l.budget.spend(t.width, integerBytes)
	names := make([]string, t.width)
	for i := range names {
		names[i] = strconv.FormatInt(t.fixedInteger(i), 10)
	}
	return names
}

// keepsOrder notes that y is in the same order of size as x, except that rounding may have made neighbours equal.
func (l *lowerer) keepsOrder(y, x graph.Value) { l.rankedLike[y] = l.firstRanked(x) }

// firstRanked is the same for values whose elements are known to be in the same order.
func (l *lowerer) firstRanked(v graph.Value) graph.Value { return cmp.Or(l.rankedLike[v], v) }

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
		c.Classes = l.classNames(l.counting(p.scores.width, 0, 1))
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
		return v == p.scores.value || p.role == classLabel && l.firstRanked(v) == l.firstRanked(p.scores.value)
	}
	i := slices.IndexFunc(outputs, func(out output) bool { return out.width == p.scores.width && givesLabel(out.value) })
	if i < 0 {
		scores := p.shown
		// skl2onnx can return each class by itself, or one of two. The whole then stands for its parts.
		if all, ok := l.commonSource(outputs); ok && all.Width() == scores.width && givesLabel(all) {
			scores, outputs = l.with(scores, all), nil
		}
		i, outputs = len(outputs), append(outputs, output{label.name, scores})
	}
	if outputs[i].value != p.scores.value {
		outputs[i].tensor = l.with(outputs[i].tensor, l.KeepWinner(l.row(outputs[i].tensor, graph.Float), l.row(p.scores, graph.Float)))
	}
	for _, out := range outputs[:i] {
		if outputs[i].name == label.name && out.elem.IsFloat() && out.width == p.scores.width {
			outputs[i].tensor = l.unlessNaN(outputs[i].tensor, out.tensor)
		}
	}
	return outputs, i
}

// commonSource returns the value from which all the outputs are cut, if there is one.
func (l *lowerer) commonSource(outputs []output) (all graph.Value, ok bool) {
	for i, out := range outputs {
		source, cut := l.partOf[out.value]
		if !cut || i > 0 && source != all {
			return all, false
		}
		all = source
	}
	return all, len(outputs) > 0
}

// unlessNaN makes the scores NaN if a probability is, so that such a row has no label.
func (l *lowerer) unlessNaN(scores, probabilities *tensor) *tensor {
	p, s := l.row(probabilities, graph.Float), l.row(scores, graph.Float)
	return l.with(scores, l.Select(l.Reduce(graph.Largest, p, p.Width(), 1), s, s))
}
