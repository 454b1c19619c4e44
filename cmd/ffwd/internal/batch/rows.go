// Package batch holds rows of a model's inputs or outputs, whatever file they come from.
package batch

import (
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/network"
)

// Values are the elements of one field, row after row, in the slice that suits
// its type. Booleans are the integers 1 and 0.
type Values[T dot.Float] struct {
	forward.Field
	// Whole marks floats that stand for integers or booleans, and so can also be NaN.
	Whole bool

	Floats []T
	Ints   []int64
	Texts  []string
}

// Resize keeps the first rows. Any that it adds have arbitrary contents.
func (v *Values[T]) Resize(rows int) {
	switch n := rows * v.Width; v.Type {
	case forward.Float:
		v.Floats = resized(v.Floats, n)
	case forward.Text:
		v.Texts = resized(v.Texts, n)
	default:
		v.Ints = resized(v.Ints, n)
	}
}

// BitsOf returns the size of T.
func BitsOf[T dot.Float]() int { return 8 * int(unsafe.Sizeof(T(0))) }

func resized[E any](s []E, n int) []E { return slices.Grow(s, max(0, n-len(s)))[:n] }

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

// Resize keeps the first rows. Any that it adds have arbitrary contents.
func (r *Rows[T]) Resize(count int) {
	for i := range r.Fields {
		r.Fields[i].Resize(count)
	}
	r.Kept.Resize(count)
	r.Count, r.Lines = count, resized(r.Lines, count)
}

// Data returns the rows as RunFields takes them.
func (r *Rows[T]) Data() []forward.Data {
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
		if port.Type != forward.Float && g.Nodes[port.Node].Type == forward.Float {
			out.Fields[i].Type, out.Fields[i].Whole = forward.Float, true
		}
	}
	return out
}

// AppendNumber appends element i. A float has the fewest digits that read back to the same bits.
func (v *Values[T]) AppendNumber(text []byte, i int) []byte {
	switch {
	case v.Type != forward.Float:
		return strconv.AppendInt(text, v.Ints[i], 10)
	case v.Whole && math.Abs(float64(v.Floats[i])) < math.MaxInt64:
		return strconv.AppendInt(text, int64(v.Floats[i]), 10)
	}
	return strconv.AppendFloat(text, float64(v.Floats[i]), 'g', -1, BitsOf[T]())
}
