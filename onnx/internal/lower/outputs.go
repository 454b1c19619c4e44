package lower

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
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
			if t := l.returned(results[i]); !t.isEmpty() {
				outputs = append(outputs, output{v.Name, t})
			}
		})
	}
	outputs, classifier := l.takeLabel(outputs)
	if len(outputs) == 0 {
		panic(unsupported("the model has no output"))
	}
	fields := make([]graph.Output, len(outputs))
	for i, out := range outputs {
		inOutput(out.name, func() {
			l.precision = max(l.precision, precisions[out.elem])
			fields[i] = graph.Output{Name: out.name, Value: l.row(out.tensor, commonType(out.tensor)), Type: fieldType(out.elem)}
		})
	}
	return fields, classifier
}

func inOutput(name string, f func()) {
	if err := catch(f); err != nil {
		panic(invalid("output %.80q: %w", name, err))
	}
}

// returned returns what a row gets of an output. A tensor without rows, such as
// a version number, is repeated in each. The items of a sequence lie side by side.
func (l *lowerer) returned(t *tensor) *tensor {
	if t.sequence != nil {
		var parts []*tensor
		for _, item := range t.sequence.all() {
			item = l.returned(item)
			parts = append(parts, item.placed(whole(shape{fixed(item.width)})))
		}
		if len(parts) == 0 {
			return empty(ir.Float32, shape{zero})
		}
		return l.concat(0, parts...)
	}
	switch t = l.plain(t, 0); {
	case t.runs > 1 && l.movedBatch != nil:
		panic(invalid("%s puts another axis before the batch, and as an output %w", describe(l.movedBatch), errMixesRows))
	case t.runs > 1:
		panic(mixesRows)
	case t.mayExceedInt64():
		panic(exceedsInt64)
	case t.isConstant() && t.hasRows(), t.isEmpty():
		return t
	case t.isConstant() && l.beginsWithBatch(t.shape) && t.repeatsEvery(t.shape[1:].count(), t.width):
		// An exporter has spelled a policy's deviation out for a fixed batch.
		return l.broadcast(t, l.spread(t.shape))
	}
	return t
}
