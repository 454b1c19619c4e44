package lower

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// These errors say what else to try, mostly to a [search]. So do [sym.ErrMixesRows] and [errOverBudget].

// errAlongBatch is the error of [lowerer.checkNotBatch]. It is about the batch, even where a tensor has open axes.
var errAlongBatch = fmt.Errorf("%w", sym.ErrMixesRows)

// errRowsAreSteps is the error of a convolution or a recurrent layer whose steps are the dynamic axis that was taken for the batch.
var errRowsAreSteps = fmt.Errorf("%w", sym.ErrMixesRows)

// onlyForOneBatch marks the error of a file that declares a batch of any size, but works for one size at most.
type onlyForOneBatch struct{ error }

func (e onlyForOneBatch) Unwrap() error { return e.error }

// A manyPairs ends a lowering in rows before it spells out all pairs of so many steps.
type manyPairs struct{ steps int }

func (manyPairs) Error() string { return "there are too many pairs of steps" }

// errWrongShape marks the errors that a length can cause in a sound model. See [lowerer.eitherThatFits].
var errWrongShape = errors.New("a shape does not fit")

// An axisError is the failure of a node that has met open axes. If it has met several, they may
// need to be one: files often name the steps of ids and of their mask differently, or not at all.
type axisError struct {
	error
	axes    []string // those of the inputs that they come from
	isBatch bool     // the operator takes the one axis for its batch
}

func (e axisError) Unwrap() error { return e.error }

// needsBatch is the failure of an operator whose batch, such as that of an LSTM, has a size other than 1.
func (l *lowerer) needsBatch(size sym.Int) error {
	if a := size.Axis(); a != 0 && l.Axis(a).Given {
		return axisError{ir.Unsupported("its batch is the open axis %q", l.Axis(a).Name), []string{l.Axis(a).Name}, true}
	}
	return onlyForOneBatch{ir.Unsupported("its batch has %v rows, where a row of the model has one", size)}
}

// explainAxes adds to the error of a node which open axes it has met.
func (l *lowerer) explainAxes(err error, tensors []*tensor) error {
	met := map[graph.Axis]bool{}
	for _, t := range tensors {
		sizes := t.Shape
		if t.hasLengths() {
			sizes = slices.Concat(sizes, t.stored.ints)
		}
		for _, n := range sizes {
			for _, axis := range n.Axes.List() {
				met[axis] = true
			}
		}
	}
	if _, explained := errors.AsType[axisError](err); explained || len(met) == 0 || errors.Is(err, errAlongBatch) || errors.Is(err, errWrongShape) {
		return err
	}
	var legend, given []string
	for _, axis := range slices.Sorted(maps.Keys(met)) {
		legend = append(legend, fmt.Sprintf("%v is the open axis %q", sym.Length(axis), l.Axis(axis).Name))
		for len(l.Axis(axis).From) > 0 {
			axis = l.Axis(axis).From[0]
		}
		if a := l.Axis(axis); a.Given && !slices.Contains(given, a.Name) {
			given = append(given, a.Name)
		}
	}
	reason := err.Error()
	if errors.Is(err, sym.ErrMixesRows) {
		reason = fmt.Sprintf("this use of shape %v is supported only at a fixed length, which WithLength or --length gives", cmp.Or(withRows(tensors), tensors[0]).Shape)
	}
	return axisError{error: ir.Unsupported("%s (%s)", reason, strings.Join(legend, ", ")), axes: given}
}
