package network

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// Data is a caller's slice under the name of a field.
type Data dataFields

// AnyData is [Data], or package forward's type that is defined as it.
type AnyData interface{ ~dataFields }

// AsData sees the same memory as a slice of [Data].
func AsData[D AnyData](data []D) []Data { return *(*[]Data)(unsafe.Pointer(&data)) }

type dataFields = struct {
	name   string
	first  unsafe.Pointer
	length int
	kind   graph.Type
	size   uint8 // of an element

	hasLengths  bool
	firstLength *int // not a slice, so that Data stays comparable
	rows        int
}

// WithLengths returns d with the number of steps in each row. Package forward documents it.
func (d Data) WithLengths(lengths []int) Data {
	d.hasLengths, d.firstLength, d.rows = true, unsafe.SliceData(lengths), len(lengths)
	return d
}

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
func Describe[D AnyData](data D) (name string, kind graph.Type, length int) {
	d := Data(data)
	return d.name, d.kind, d.length
}

// Values returns d's slice, or nil unless its elements are of the given type and the size of E.
func Values[E Element, D AnyData](data D, kind graph.Type) []E {
	var e E
	d := Data(data)
	if d.kind != kind || uintptr(d.size) != unsafe.Sizeof(e) {
		return nil
	}
	return unsafe.Slice((*E)(d.first), d.length)
}

func (d *Data) bytes() []byte { return unsafe.Slice((*byte)(d.first), d.length*int(d.size)) }
