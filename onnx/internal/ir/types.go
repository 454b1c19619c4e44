package ir

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/x448/float16"

	"github.com/fastforward/fastforward/internal/modelfile"
)

// Type is the type of a tensor's elements: TensorProto.DataType.
type Type int32

// The element types that can be read.
const (
	Undefined Type = 0
	Float32   Type = 1
	Uint8     Type = 2
	Int8      Type = 3
	Uint16    Type = 4
	Int16     Type = 5
	Int32     Type = 6
	Int64     Type = 7
	String    Type = 8
	Bool      Type = 9
	Float16   Type = 10
	Float64   Type = 11
	Uint32    Type = 12
	Uint64    Type = 13
	BFloat16  Type = 16
	Uint4     Type = 21 // like Int4, two to a byte, the first in the low bits
	Int4      Type = 22
)

var types = [...]struct {
	name      string
	size      int
	precision modelfile.Precision
}{
	Float16: {"float16", 2, modelfile.Float16}, BFloat16: {"bfloat16", 2, modelfile.BFloat16},
	Float32: {"float32", 4, modelfile.Float32}, Float64: {"float64", 8, modelfile.Float64},
	Int8: {"int8", 1, 0}, Int16: {"int16", 2, 0}, Int32: {"int32", 4, 0}, Int64: {"int64", 8, 0},
	Uint8: {"uint8", 1, 0}, Uint16: {"uint16", 2, 0}, Uint32: {"uint32", 4, 0}, Uint64: {"uint64", 8, 0},
	Int4: {"int4", 1, 0}, Uint4: {"uint4", 1, 0},
	Bool: {"bool", 1, 0}, String: {"string", 0, 0},
}

// Known reports whether t is one of the types above, other than Undefined.
func (t Type) Known() bool { return t > 0 && int(t) < len(types) && types[t].name != "" }

func (t Type) String() string {
	if !t.Known() {
		return fmt.Sprintf("element type %d", int32(t))
	}
	return types[t].name
}

// TypeNamed returns the type that onnx.proto gives a name such as "FLOAT" or "INT64".
func TypeNamed(name string) (Type, bool) {
	for t := range Type(len(types)) {
		if t.Known() && name == cmp.Or(map[Type]string{Float32: "FLOAT", Float64: "DOUBLE"}[t], strings.ToUpper(t.String())) {
			return t, true
		}
	}
	return Undefined, false
}

// Size is the number of bytes in an element, rounded up: 0 for strings and unknown types.
func (t Type) Size() int {
	if !t.Known() {
		return 0
	}
	return types[t].size
}

// Bits is the number of bits in an element.
func (t Type) Bits() int {
	if t == Int4 || t == Uint4 {
		return 4
	}
	return 8 * t.Size()
}

// Precision is 0 unless t is a floating-point type.
func (t Type) Precision() modelfile.Precision {
	if !t.IsFloat() {
		return 0
	}
	return types[t].precision
}

// IsFloat reports whether t is a floating-point type.
func (t Type) IsFloat() bool { return t == Float32 || t == Float64 || t == Float16 || t == BFloat16 }

// IsInteger reports whether t is an integer type. Bool is not.
func (t Type) IsInteger() bool { return t.Size() > 0 && !t.IsFloat() && t != Bool }

// Float returns element i of data, which holds floating-point type t.
func (t Type) Float(data []byte, i int) float64 { return modelfile.Decode(types[t].precision, data, i) }

// AppendFloat rounds v to floating-point type t and appends it to data.
func (t Type) AppendFloat(data []byte, v float64) []byte {
	switch t {
	case Float32:
		return binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(v)))
	case Float16:
		return binary.LittleEndian.AppendUint16(data, float16.Fromfloat32(float32(v)).Bits())
	case BFloat16:
		bits := math.Float32bits(float32(v))
		if !math.IsNaN(v) {
			bits += 0x7fff + bits>>16&1 // to nearest, ties to even
		}
		return binary.LittleEndian.AppendUint16(data, uint16(bits>>16))
	default:
		return binary.LittleEndian.AppendUint64(data, math.Float64bits(v))
	}
}

// Int returns element i of data, which holds Bool or integer type t.
func (t Type) Int(data []byte, i int) int64 {
	if t.Bits() == 4 {
		return t.Wrap(int64(data[i/2] >> (i % 2 * 4)))
	}
	var word [8]byte
	copy(word[:t.Size()], data[i*t.Size():])
	return t.Wrap(int64(binary.LittleEndian.Uint64(word[:])))
}

// AppendInt appends the low bytes of v to data as one element of type t.
func (t Type) AppendInt(data []byte, v int64) []byte {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], uint64(v))
	return append(data, word[:t.Size()]...)
}

// Wrap converts v to Bool or integer type t, as a cast in C does.
func (t Type) Wrap(v int64) int64 {
	unused := 64 - t.Bits()
	switch t {
	case Bool:
		return int64(min(uint64(v), 1))
	case Uint4, Uint8, Uint16, Uint32:
		return int64(uint64(v) << unused >> unused)
	default:
		return v << unused >> unused
	}
}
