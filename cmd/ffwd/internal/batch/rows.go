// Package batch holds rows of a model's inputs or outputs, whatever file they come from.
package batch

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

// Rows hold some rows, field by field.
type Rows[T dot.Float] struct {
	Count  int
	Fields []Values[T]
	Kept   Values[T] // text that is copied from the input to the output
	Lines  []int     // where each row stood in its file
}

// NewRows returns no rows yet, of the given fields and number of kept columns.
func NewRows[T dot.Float](fields []forward.Field, kept int) *Rows[T] {
	rows := &Rows[T]{Kept: Values[T]{Field: forward.Field{Type: forward.Text, Width: kept}}}
	for _, field := range fields {
		rows.Fields = append(rows.Fields, Values[T]{Field: field})
	}
	return rows
}

// Field returns the values of one of the fields that the rows were made with.
func (r *Rows[T]) Field(f forward.Field) *Values[T] {
	return &r.Fields[slices.IndexFunc(r.Fields, func(v Values[T]) bool { return v.Offset == f.Offset })]
}

// Resize keeps the first rows. Any that it adds have arbitrary contents.
func (r *Rows[T]) Resize(count int) {
	for i := range r.Fields {
		r.Fields[i].Resize(count)
	}
	r.Kept.Resize(count)
	r.Count, r.Lines = count, resized(r.Lines, count)
}

// Append adds a row of other rows, which have the same fields. It leaves out what they keep.
func (r *Rows[T]) Append(from *Rows[T], row int) {
	for i := range r.Fields {
		v, source := &r.Fields[i], &from.Fields[i]
		switch first, end := source.Start(row), source.Start(row+1); v.Type {
		case forward.Float:
			v.Floats = append(v.Floats, source.Floats[first:end]...)
		case forward.Text:
			v.Texts = append(v.Texts, source.Texts[first:end]...)
		default:
			v.Ints = append(v.Ints, source.Ints[first:end]...)
		}
		if v.Axis != "" {
			v.AddLength(source.Lengths[row], source.InnerLengths[row])
		}
	}
	r.Count, r.Lines = r.Count+1, append(r.Lines, from.Lines[row])
}

// Run replaces the rows with a model's outputs for some inputs.
func (r *Rows[T]) Run(model *forward.Network[T], in *Rows[T]) error {
	r.Resize(0)
	if in.Count == 0 {
		return nil
	}
	data := in.Data()
	lengths := map[string][]int{"": slices.Repeat([]int{1}, in.Count)}
	for i := range r.Fields {
		v := &r.Fields[i]
		for _, axis := range []string{v.Axis, v.InnerAxis} {
			if lengths[axis] == nil {
				var err error
				if lengths[axis], err = model.AppendLengths(nil, axis, data); err != nil {
					r.Resize(0)
					return err
				}
			}
		}
		for row := 0; row < in.Count && v.Axis != ""; row++ {
			v.AddLength(lengths[v.Axis][row], lengths[v.InnerAxis][row])
		}
	}
	r.Resize(in.Count)
	return model.RunFields(r.slices(), data)
}

// Data returns the rows as RunFields takes its inputs.
func (r *Rows[T]) Data() []forward.Data {
	data := r.slices()
	for i, field := range r.Fields {
		if field.Axis != "" {
			data[i] = data[i].WithLengths(field.Lengths)
		}
	}
	return data
}

func (r *Rows[T]) slices() []forward.Data {
	data := make([]forward.Data, len(r.Fields))
	for i, field := range r.Fields {
		switch field.Type {
		case forward.Float:
			data[i] = forward.Floats(field.Name, field.Floats)
		case forward.Text:
			data[i] = forward.Strings(field.Name, field.Texts)
		default:
			data[i] = forward.Ints(field.Name, field.Ints)
		}
	}
	return data
}

// NewOutputs takes as floats the integers that a model computes as floats,
// such as the position of the best score, so that a row with NaN can give NaN.
func NewOutputs[T dot.Float](model *forward.Network[T]) *Rows[T] {
	g, out := (*network.Network[T])(model).Structure(), NewRows[T](model.Signature().Outputs, 0)
	for i, port := range g.Outputs {
		if port.Type != graph.Float && g.Nodes[port.Node].Type == graph.Float {
			out.Fields[i].Type, out.Fields[i].Whole = forward.Float, true
		}
	}
	return out
}
