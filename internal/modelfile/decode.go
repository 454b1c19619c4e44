package modelfile

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// Size returns the bytes that one value takes in a file.
func (p Precision) Size() int {
	return [...]int{Float16: 2, BFloat16: 2, Float32: 4, Float64: 8}[p]
}

// FromBits returns the value whose encoding is in the low bits.
func (p Precision) FromBits(bits uint64) float64 {
	switch p {
	case Float16:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case BFloat16:
		return float64(math.Float32frombits(uint32(bits) << 16))
	case Float32:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

// Decode returns element i of an array of little-endian values.
func (p Precision) Decode(data []byte, i int) float64 {
	switch p {
	case Float32:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
	case Float64:
		return math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
	default:
		return p.FromBits(uint64(binary.LittleEndian.Uint16(data[2*i:])))
	}
}
