package lower

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

type input struct {
	name  string
	elem  ir.Type
	shape shape
}

// A layout is one way to see the inputs as rows.
type layout struct {
	leading int     // how many axes count rows
	rows    integer // their product
	fields  []Field
	width   int

	batchOfOne bool // the file fixes the first axis at 1
}

// declaredInputs leaves out the initializers, which older exporters list as inputs too.
func declaredInputs(m *ir.Model) ([]input, error) {
	stored := make(map[string]bool, len(m.Initializers))
	for _, t := range m.Initializers {
		stored[t.Name] = true
	}
	var inputs []input
	for _, v := range m.Inputs {
		if stored[v.Name] {
			continue
		}
		s, err := inputShape(v)
		if err != nil {
			return nil, fmt.Errorf("input %.80q: %w", v.Name, err)
		}
		inputs = append(inputs, input{v.Name, v.Type, s})
	}
	if len(inputs) == 0 {
		return nil, errors.New("the model has no input")
	}
	return inputs, nil
}

func inputShape(v ir.ValueInfo) (shape, error) {
	switch {
	case v.Type.Size() == 0:
		return nil, fmt.Errorf("it must be a tensor of numbers, not of %v", v.Type)
	case v.Dims == nil:
		return nil, errors.New("it has no shape: export the model with the size of every axis but the batch")
	}
	s := fixedShape(v.Dims)
	for axis, d := range v.Dims {
		if d == ir.Dynamic {
			s[axis] = integer{1, 1 << axis}
		}
	}
	return s, s.check()
}

// rowLayouts lists the possible layouts, narrowest rows first.
func rowLayouts(inputs []input) ([]layout, error) {
	rank := 0
	for _, in := range inputs {
		rank = max(rank, len(in.shape))
	}
	most, least := rank-1, 1
	if rank <= 1 {
		// A vector is one row, unless its length is left open.
		most, least = rank, 0
		if !slices.ContainsFunc(inputs, func(in input) bool { return !in.shape.size().isFixed() }) {
			most = 0
		}
	}
	var layouts []layout
	var err error
	for leading := most; leading >= least; leading-- {
		var l layout
		if l, err = newLayout(inputs, leading); err == nil {
			layouts = append(layouts, l)
		}
	}
	if len(layouts) == 0 {
		return nil, err
	}
	return layouts, nil
}

func newLayout(inputs []input, leading int) (layout, error) {
	first := inputs[slices.IndexFunc(inputs, func(in input) bool { return len(in.shape) >= leading })]
	batch := first.shape[:leading]
	l := layout{leading: leading, rows: batch.size(), batchOfOne: leading > 0 && batch[0] == one}
	for _, in := range inputs {
		s := in.shape
		if l.rows == one && len(s) <= 1 {
			s = s.padded(leading + 1)
		}
		if len(s) < leading || !slices.Equal(s[:leading], batch) {
			return layout{}, fmt.Errorf("inputs %.80q %v and %.80q %v have no batch axis in common", first.name, first.shape, in.name, in.shape)
		}
		row := s[leading:].size()
		if !row.isFixed() {
			return layout{}, fmt.Errorf("input %.80q has shape %v: export the model with a fixed number of features", in.name, in.shape)
		}
		if int(row.n) > ir.MaxElements-l.width {
			return layout{}, fmt.Errorf("the inputs exceed the limit of %d elements", ir.MaxElements)
		}
		l.fields = append(l.fields, Field{Name: in.name, Offset: l.width, Width: int(row.n)})
		l.width += int(row.n)
	}
	return l, nil
}

// rowWidth is the elements per row in a computed tensor of the given shape.
func (l *layout) rowWidth(s shape) (int, error) {
	width, ok := s.size().over(l.rows)
	switch {
	case s.size().n == 0:
		return 0, errEmpty
	case !ok || !width.isFixed():
		return 0, ErrMixesRows
	}
	return int(width.n), nil
}

var errEmpty = errors.New("its result is empty")

// checkNotBatch refuses arithmetic along a batch axis that the file fixes at 1.
// It would do no harm there, but in the original network it mixes rows.
func (l *layout) checkNotBatch(x *tensor, axes ...int) error {
	if l.batchOfOne && !x.isConstant() && slices.Contains(axes, 0) && x.shape[0] == one {
		return ErrMixesRows
	}
	return nil
}
