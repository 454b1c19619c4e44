package lower

import (
	"cmp"
	"strconv"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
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
	if len(classes) != scores.Width {
		if scores.Rank() > 1 && scores.Shape[scores.Rank()-1] == sym.Fixed(len(classes)) {
			panic(fail.Unsupported("it classifies several vectors in one row"))
		}
		panic(fail.Invalid("it has %d class labels for %d scores", len(classes), scores.Width))
	}
	return prediction{role: role, scores: scores, shown: scores, position: position, classes: classes}
}

// plays reports whether t has role r. A tensor loses its role if it is repeated to another width.
func (t *tensor) plays(r predictionRole) bool {
	return t.prediction != nil && t.prediction.role == r && t.prediction.width == t.Width
}

func (t *tensor) predicting(p prediction) *tensor {
	u := *t
	p.width, u.prediction = t.Width, &p
	return &u
}

// relabelled returns a label as one of other classes.
func (l *lowerer) relabelled(label, classes *tensor) *tensor {
	return l.lookup(classes, label.prediction.position).placed(label.Placement).predicting(*label.prediction)
}

// classNames returns the elements of a constant of integers or text, as text.
func (l *lowerer) classNames(t *tensor) []string {
	if t.elem == ir.String {
		return t.stored.texts
	}
	l.budget.spend(t.Width, integerBytes)
	names := make([]string, t.Width)
	for i := range names {
		names[i] = strconv.FormatInt(t.fixedInteger(i), 10)
	}
	return names
}

// A ranking maps normalised scores, such as a softmax, to the raw ones that had their order first.
// Rounding can make two of them equal, so the label needs the raw ones to break the tie.
type ranking map[graph.Value]graph.Value

// keepsOrder notes that y is in the same order of size as x, but for rounding.
func (r ranking) keepsOrder(y, x graph.Value) { r[y] = r.raw(x) }

// raw is the same for values whose elements are known to be in the same order.
func (r ranking) raw(v graph.Value) graph.Value { return cmp.Or(r[v], v) }

// asLabel returns y, a cast of x, as the same prediction if its type can hold that.
// skl2onnx takes a label through floating point only to reshape it.
func asLabel(y, x *tensor) *tensor {
	if wide := y.elem.Size() >= 4; x.plays(classLabel) && wide || x.plays(flags) || x.plays(bestIndex) && y.elem.IsInteger() && wide {
		return y.predicting(*x.prediction)
	}
	return y
}
