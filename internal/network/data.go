package network

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// Data is a caller's slice under the name of a field. Package forward exports
// this type, so what the rest of the module needs of it is in functions, not methods.
type Data struct {
	name   string
	first  unsafe.Pointer
	length int
	kind   graph.Type
	size   uint8 // of an element

	hasLengths  bool
	firstLength *int // not a slice, so that Data stays comparable
	rows        int
}

// WithLengths returns d for an input with an open axis: row r has lengths[r] steps, and the
// rows lie one after another without padding. One length serves for an input that all rows
// share. Of several inputs with one axis, only one needs lengths. They are not copied.
func (d Data) WithLengths(lengths []int) Data {
	d.hasLengths, d.firstLength, d.rows = true, unsafe.SliceData(lengths), len(lengths)
	return d
}

// Lengths returns what was given to [Data.WithLengths], if that was called.
func Lengths(d Data) (lengths []int, given bool) { return d.lengths(), d.hasLengths }

func (d *Data) lengths() []int { return unsafe.Slice(d.firstLength, d.rows) }

// An Element is what Data can hold.
type Element interface {
	dot.Float | int64 | bool | string
}

// NewData names a slice whose elements are of the given type.
func NewData[E Element](name string, kind graph.Type, values []E) Data {
	return Data{name: name, first: unsafe.Pointer(unsafe.SliceData(values)), length: len(values), kind: kind, size: uint8(unsafe.Sizeof(values[0]))}
}

// Describe returns the name, the type and the number of elements of d.
func Describe(d Data) (name string, kind graph.Type, length int) { return d.name, d.kind, d.length }

// Values returns d's slice, or nil unless its elements are of the given type and the size of E.
func Values[E Element](d Data, kind graph.Type) []E {
	var e E
	if d.kind != kind || uintptr(d.size) != unsafe.Sizeof(e) {
		return nil
	}
	return unsafe.Slice((*E)(d.first), d.length)
}

func (d *Data) bytes() []byte { return unsafe.Slice((*byte)(d.first), d.length*int(d.size)) }

func (d *Data) start() uintptr { return uintptr(d.first) }

func (d *Data) end() uintptr { return d.start() + uintptr(d.length)*uintptr(d.size) }

func (d *Data) overlaps(other *Data) bool {
	return max(d.start(), other.start()) < min(d.end(), other.end())
}
