package modelfile

import (
	"encoding/binary"
	"math"
	"runtime"
	"unsafe"

	"github.com/fastforward/fastforward/internal/kernel"
)

// These are not methods, because packages onnx and safetensors give Precision to users.

// Size returns the bytes that one value takes in a file.
func Size(p Precision) int {
	return [...]int{Float16: 2, BFloat16: 2, Float32: 4, Float64: 8}[p]
}

// FromBits returns the value whose encoding is in the low bits.
func FromBits(p Precision, bits uint64) float64 {
	switch p {
	case Float16:
		return float64(kernel.FromFloat16(uint32(uint16(bits))))
	case BFloat16:
		return float64(math.Float32frombits(uint32(bits) << 16))
	case Float32:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

// Decode returns element i of an array of little-endian values.
func Decode(p Precision, data []byte, i int) float64 {
	switch p {
	case Float32:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
	case Float64:
		return math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
	default:
		return FromBits(p, uint64(binary.LittleEndian.Uint16(data[2*i:])))
	}
}

// View returns little-endian numbers in the same memory, or nil if they must be converted.
func View[T int16 | ~float32 | ~float64](data []byte) []T {
	start := unsafe.Pointer(unsafe.SliceData(data))
	littleEndian := binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	readable := uintptr(start)%unsafe.Alignof(T(0)) == 0 || readsUnaligned
	if !littleEndian || !readable {
		return nil
	}
	return unsafe.Slice((*T)(start), len(data)/int(unsafe.Sizeof(T(0))))
}

// A tensor starts at any byte of the file, which these processors do not mind.
const readsUnaligned = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" || runtime.GOARCH == "386"
