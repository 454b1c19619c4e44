package table

import (
	"slices"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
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

func bitsOf[T dot.Float]() int { return 8 * int(unsafe.Sizeof(T(0))) }

func resized[E any](s []E, n int) []E { return slices.Grow(s, max(0, n-len(s)))[:n] }

// Rows hold some rows of a table, field by field.
type Rows[T dot.Float] struct {
	Count  int
	Fields []Values[T]
	Kept   Values[T] // the columns of [Options.Keep]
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
