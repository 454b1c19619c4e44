package lower

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// openAxes says which of the inputs' dynamic axes are steps, and which are the batch. A model with open
// axes is lowered for a batch of 1. That is just what a row must get, and leaves only the steps to be placed.
type openAxes struct {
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

// guessOpenAxes takes an axis for the batch if its name says so, and else the first of each input, if that is dynamic.
func guessOpenAxes(inputs []input) openAxes {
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

// everyAxisOpen takes no axis for the batch.
func everyAxisOpen(inputs []input) (o openAxes) {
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

func (o openAxes) hasAxes() bool {
	return slices.ContainsFunc(slices.Concat(o.names...), func(name string) bool { return name != "" })
}

// renamed returns o with one axis as another or, if that is "", as the batch.
func (o openAxes) renamed(from, to string) openAxes {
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
func (o openAxes) withBatch(inputs []input, batch string) openAxes {
	all, changed := everyAxisOpen(inputs), o.renamed(batch, "")
	for i, names := range o.names {
		if slices.Contains(names, batch) {
			changed.names[i] = all.renamed(batch, "").names[i]
		}
	}
	return changed
}

// corrected returns the axes that a failure asks for, if it asks for any: two as one, or one as the batch.
func (o openAxes) corrected(inputs []input, err error) (openAxes, bool) {
	e, ok := errors.AsType[axisError](err)
	switch {
	case ok && e.isBatch && len(e.axes) == 1:
		return o.withBatch(inputs, e.axes[0]), true
	case ok && len(e.axes) > 1:
		return o.renamed(e.axes[1], e.axes[0]), true
	}
	return o, false
}
