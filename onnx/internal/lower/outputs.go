package lower

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// An output is a tensor that the model returns.
type output struct {
	name string
	*tensor
}

// outputs returns the fields of the output row. An empty tensor has none.
func (l *lowerer) outputs(declared []ir.ValueInfo, results []*tensor) ([]graph.Output, graph.Classifier) {
	var outputs []output
	for i, v := range declared {
		inOutput(v.Name, func() {
			if t := l.returned(results[i]); !t.IsEmpty() {
				l.nameAxes(t, v.DimNames)
				outputs = append(outputs, output{v.Name, t})
			}
		})
	}
	outputs, classifier := l.takeLabel(outputs)
	if len(outputs) == 0 {
		panic(fail.Unsupported("the model has no output"))
	}
	fields := make([]graph.Output, len(outputs))
	for i, out := range outputs {
		inOutput(out.name, func() {
			l.found.precision = max(l.found.precision, out.elem.Precision())
			fields[i] = graph.Output{Name: out.name, Value: l.Spread(l.row(out.tensor, commonType(out.tensor)), out.Domain()), Type: fieldType(out.elem), Runs: out.Steps[0].Outer}
		})
	}
	return fields, classifier
}

// nameAxes gives the open axes of an output the names that the file has for them.
func (l *lowerer) nameAxes(t *tensor, names []string) {
	for axis, d := range t.Shape {
		if len(names) == t.Rank() && !madeUpName.MatchString(names[axis]) {
			l.NameAxis(d.Axis(), names[axis])
		}
	}
}

func inOutput(name string, f func()) { fail.Within(fmt.Sprintf("output %.80q", name), f) }

// returned returns what a row gets of an output. A tensor without rows, such as
// a version number, is repeated in each. The items of a sequence lie side by side.
func (l *lowerer) returned(t *tensor) *tensor {
	if t.sequence != nil {
		var parts []*tensor
		for _, item := range t.sequence.all() {
			if item = l.returned(item); item.HasSteps() {
				panic(fail.Unsupported("it is a sequence of tensors with an open axis, which cannot lie side by side"))
			}
			parts = append(parts, item.placed(sym.Whole(sym.Shape{sym.Fixed(item.Width)})))
		}
		if len(parts) == 0 {
			return empty(ir.Float32, sym.Shape{sym.Zero})
		}
		return l.concat(0, parts...)
	}
	if _, isFixed := l.FixedLength(t.Steps[0].Axis); isFixed {
		t = l.flattened(t)
	}
	switch t = l.plain(t, 0); {
	case t.Domain().IsPairs() && t.Steps[0].Outer != t.Steps[1].Outer:
		panic(fail.Unsupported("its shape %v has another axis between its two open ones", t.Shape))
	case t.mayExceedInt64():
		panic(exceedsInt64)
	case t.Outer > 1 && hasRecurrentLayer(&l.model.Graph): // whose results have the batch within them
	case t.Outer > 1:
		panic(fail.Invalid("%s puts another axis before the batch, and as an output %w", cmp.Or(l.found.movedBatch, "the model"), sym.ErrMixesRows))
	case t.isConstant() && t.HasRows(), t.IsEmpty():
		return t
	case t.isConstant() && l.beginsWithBatch(t.Shape) && t.repeatsEvery(t.Shape[1:].Count(), t.Width):
		// An exporter has spelled a policy's deviation out for a fixed batch.
		return l.broadcast(t, sym.Spread(l.batch, t.Shape))
	case t.isConstant() && len(l.batch) > 1:
		return l.constantForStep(t)
	}
	return t
}

// constantForStep returns what a step gets of a constant output, when steps are rows. For an input
// [1,3,2], that is one of three equal parts of [1,3,4] or [3,4]. Any other constant that may have a
// part for each step, such as [1,12], needs a batching in which the steps are one row.
func (l *lowerer) constantForStep(t *tensor) *tensor {
	steps := l.batch.Count()
	if steps == 1 || t.Rank() < 2 || t.Width%steps != 0 {
		return t
	}
	long := func(s sym.Shape) sym.Shape {
		return slices.DeleteFunc(slices.Clone(s), func(d sym.Int) bool { return d == sym.One })
	}
	if own, batch := long(t.Shape), long(l.batch); len(own) < len(batch) || !slices.Equal(own[:len(batch)], batch) {
		panic(sym.MixesRows)
	}
	return l.sameForEachRow(t, sym.Spread(l.batch, t.Shape))
}
