package lower

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/fastforward/fastforward/forward"
)

// A prediction says how a tensor derives from a classifier's scores. Labels
// may be strings, so they never enter the network: Model.Label finds them again
// from the scores.
type prediction struct {
	role      role
	scores    *tensor
	classes   []string
	threshold float64 // for flags
}

type role int

const (
	bestIndex   role = iota + 1 // the position of the highest score
	classLabel                  // the class at that position
	flags                       // whether each score is above a threshold
	namedScores                 // the scores themselves, with their classes
)

func (t *tensor) plays(r role) bool { return t.prediction != nil && t.prediction.role == r }

func (t *tensor) predicting(p prediction) *tensor {
	u := *t
	u.prediction = &p
	return &u
}

// classNames returns the elements of a constant as text.
func classNames(t *tensor) ([]string, error) {
	if t.texts != nil {
		return t.texts, nil
	}
	numbers, err := t.fixedIntegers()
	if err != nil {
		return nil, errors.New("class labels must be constant integers or strings")
	}
	return decimals(numbers), nil
}

func decimals(numbers []int64) []string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.FormatInt(n, 10)
	}
	return texts
}

func checkClasses(classes []string, scores *tensor) error {
	if len(classes) != scores.width {
		return fmt.Errorf("it has %d class labels for %d scores", len(classes), scores.width)
	}
	return nil
}

// ranking is the same for values whose elements are known to be in the same order of size.
func (l *lowerer) ranking(v forward.Value) forward.Value { return cmp.Or(l.rankedLike[v], v) }

// keepingOrder marks f as one that changes no group's order of size.
func keepingOrder(f groupFunc) groupFunc {
	return func(l *lowerer, x forward.Value, group int) forward.Value {
		y := f(l, x, group)
		if group == x.Width() {
			l.rankedLike[y] = l.ranking(x)
		}
		return y
	}
}

// takeLabel records in info how a classifier labels a row, and returns the
// outputs that are numbers. These always include the scores.
func (l *lowerer) takeLabel(outputs []output, info *Info) ([]output, error) {
	returned := map[forward.Value]bool{}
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
		return nil, fmt.Errorf("outputs %.80q and %.80q are both class labels, and only one is supported", labels[0].name, labels[1].name)
	}
	if len(labels) == 0 {
		if i := slices.IndexFunc(numbers, func(out output) bool { return out.plays(namedScores) }); i >= 0 {
			info.Classes, info.ScoreField = numbers[i].prediction.classes, i
		}
		return numbers, nil
	}

	p := labels[0].prediction
	info.Classes, info.Multilabel, info.Threshold = p.classes, p.role == flags, p.threshold
	if info.Multilabel {
		info.Classes = make([]string, p.scores.width)
		for i := range info.Classes {
			info.Classes[i] = strconv.Itoa(i)
		}
	}
	// skl2onnx can return the list of classes as an output of its own.
	numbers = slices.DeleteFunc(numbers, func(out output) bool {
		classes, err := classNames(out.tensor)
		return err == nil && slices.Equal(classes, info.Classes)
	})
	givesLabel := func(v forward.Value) bool {
		return v == p.scores.value || p.role == classLabel && l.ranking(v) == l.ranking(p.scores.value)
	}
	info.ScoreField = slices.IndexFunc(numbers, func(out output) bool { return out.width == p.scores.width && givesLabel(out.value) })
	if info.ScoreField >= 0 {
		return numbers, nil
	}
	scores := p.scores
	// skl2onnx can return each class by itself, or one of two. The whole then stands for its parts.
	if whole, ok := l.commonSource(numbers); ok && givesLabel(whole) {
		scores, numbers = scores.with(whole), nil
	}
	info.ScoreField = len(numbers)
	return append(numbers, output{labels[0].name, scores}), nil
}

// commonSource returns the value from which all the outputs are cut, if there is one.
func (l *lowerer) commonSource(outputs []output) (whole forward.Value, ok bool) {
	for i, out := range outputs {
		source, cut := l.partOf[out.value]
		if !cut || i > 0 && source != whole {
			return whole, false
		}
		whole = source
	}
	return whole, len(outputs) > 0
}
