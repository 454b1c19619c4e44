package lower

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A model with open axes is lowered for a batch of 1. That is just what a row must
// get, and leaves only the steps to be placed. An opening says which axes are which.
type opening struct {
	// names has, for each input and each of its axes, the name of the open
	// axis that it is. It is "" for the batch, and for an axis of a fixed size.
	names [][]string
	// hasBatch is false if the first axes have been taken for steps.
	hasBatch bool
	// hasGivenLengths tells that some axes have the sizes that the user has given them.
	hasGivenLengths bool
}

// Exporters make up these names, so they do not tell steps from rows.
var madeUpName = regexp.MustCompile(`^(|\?|None|[a-zA-Z]|bs|s\d+|unk__\d+|.*dynamic_axes_\d+|.*[dD]im_?\d+)$`)

func namesBatch(name string) bool { return strings.Contains(strings.ToLower(name), "batch") }

// newOpening takes an axis for the batch if its name says so, and else the first of each input, if that is dynamic.
func newOpening(inputs []input) opening {
	isNamed := slices.ContainsFunc(inputs, func(in input) bool { return slices.ContainsFunc(in.names, namesBatch) })
	isBatch := map[string]bool{}
	for _, in := range inputs {
		dynamic := slices.DeleteFunc(in.shape.AxesFrom(0), func(axis int) bool { return in.shape[axis].IsFixed() })
		if len(dynamic) == 0 || dynamic[0] != 0 || in.isBag || slices.ContainsFunc(in.names, namesBatch) {
			continue
		}
		// Beside items [batch] or ids [1,steps], a history ["steps"] has no batch.
		name := in.names[0]
		isSteps := isNamed && !madeUpName.MatchString(name) || len(in.shape) == 1 && name != "" &&
			slices.ContainsFunc(inputs, func(other input) bool { return len(other.names) == 2 && other.names[1] == name })
		isBatch[in.axisName(0)] = isBatch[in.axisName(0)] || len(dynamic) > 1 || !isSteps
	}
	for _, in := range inputs {
		// So is the middle of a state of [2,?,128], if some other input has a batch.
		if s := in.shape; len(isBatch) > 0 && len(s) == 3 && s[0].N > 1 && !s[1].IsFixed() && s[2].IsFixed() && madeUpName.MatchString(in.names[1]) {
			isBatch[in.axisName(1)] = true
		}
	}
	o := everyAxisOpen(inputs)
	for j, names := range o.names {
		for i, name := range names {
			switch in := inputs[j]; {
			case in.isBag && i == 0 && (isBatch[name] || namesBatch(name)):
				names[i] = in.name + "[0]"
			case isBatch[name] || namesBatch(name) && name == in.names[i] || in.offsets != nil:
				names[i] = ""
			}
		}
	}
	o.hasBatch = true
	return o
}

func everyAxisOpen(inputs []input) (o opening) {
	for _, in := range inputs {
		names := make([]string, len(in.shape))
		for axis, d := range in.shape {
			if !d.IsFixed() {
				names[axis] = in.axisName(axis)
			}
		}
		o.names = append(o.names, names)
	}
	return o
}

// axisName returns the file's name for a dynamic axis, or makes one up if that does not tell it from the others.
func (in input) axisName(axis int) string {
	name := in.names[axis]
	if name == "" || name == "?" || name == "None" || slices.Contains(in.names[:axis], name) {
		return fmt.Sprintf("%s[%d]", in.name, axis)
	}
	return name
}

func (o opening) hasAxes() bool {
	return slices.ContainsFunc(slices.Concat(o.names...), func(name string) bool { return name != "" })
}

// renamed returns o with one axis as another or, if that is "", as the batch.
func (o opening) renamed(from, to string) opening {
	o.names = slices.Clone(o.names)
	for i, names := range o.names {
		o.names[i] = slices.Clone(names)
		for axis, name := range names {
			if name == from {
				o.names[i][axis] = to
			}
		}
	}
	return o
}

// withBatch returns o with one of its axes as the batch. An input that has it cannot have another one.
func (o opening) withBatch(inputs []input, batch string) opening {
	all, mended := everyAxisOpen(inputs), o.renamed(batch, "")
	for i, names := range o.names {
		if slices.Contains(names, batch) {
			mended.names[i] = all.renamed(batch, "").names[i]
		}
	}
	return mended
}

// mended returns the opening that a failure asks for, if it asks for one. Each has fewer axes left to decide.
func (o opening) mended(inputs []input, err error) (opening, bool) {
	e, ok := errors.AsType[axisError](err)
	switch {
	case ok && e.isBatch && len(e.axes) == 1:
		return o.withBatch(inputs, e.axes[0]), true
	case ok && len(e.axes) > 1:
		return o.renamed(e.axes[1], e.axes[0]), true
	}
	return o, false
}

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
