package lower

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// An output is a tensor that the model returns.
type output struct {
	name string
	*tensor
}

// outputs lays the model's outputs side by side.
func (l *lowerer) outputs(declared []ir.ValueInfo) (forward.Value, Info, error) {
	var outputs []output
	for _, v := range declared {
		t, err := l.lookUp(v.Name)
		if err != nil {
			return forward.Value{}, Info{}, fmt.Errorf("output: %w", err)
		}
		outputs = append(outputs, output{v.Name, t})
	}
	info := Info{Precision: cmp.Or(l.precision, modelfile.Float32), Opset: int(l.opset), InputFields: l.fields}
	outputs, err := l.takeLabel(outputs, &info)
	if err != nil {
		return forward.Value{}, Info{}, err
	}
	if len(outputs) == 0 {
		return forward.Value{}, Info{}, errors.New("the model has no output")
	}

	var parts []forward.Value
	offset := 0
	for _, out := range outputs {
		part, err := l.outputValue(out.tensor)
		if err != nil {
			return forward.Value{}, Info{}, fmt.Errorf("output %.80q: %w", out.name, err)
		}
		info.OutputFields = append(info.OutputFields, Field{Name: out.name, Offset: offset, Width: part.Width()})
		parts = append(parts, part)
		offset += part.Width()
	}
	return l.join(parts), info, l.Err()
}

// outputValue also takes a constant that has a part for each row, as an exporter
// makes of a policy's fixed deviation when the batch size is fixed.
func (l *lowerer) outputValue(t *tensor) (forward.Value, error) {
	t, err := l.inOrder(t)
	if err != nil {
		return forward.Value{}, err
	}
	if t, err = l.computed(t, t.shape); errors.Is(err, ErrMixesRows) {
		err = errors.New("it is a constant, with no part that belongs to a row")
	}
	if err != nil {
		return forward.Value{}, err
	}
	return l.full(t), l.budget.spend(t.width, numberBytes)
}
