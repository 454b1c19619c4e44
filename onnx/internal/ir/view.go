package ir

import (
	"encoding/binary"
	"runtime"
	"unsafe"
)

// FloatType returns the element type of T.
func FloatType[T ~float32 | ~float64]() Type {
	if unsafe.Sizeof(T(0)) == 4 {
		return Float32
	}
	return Float64
}

// View returns data of the type elem as numbers in the same memory, or nil if
// they must be converted. A copy beside the file and the packed network would
// triple the memory of a load.
func View[T ~float32 | ~float64](elem Type, data []byte) []T {
	start := unsafe.Pointer(unsafe.SliceData(data))
	littleEndian := binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	readable := uintptr(start)%unsafe.Alignof(T(0)) == 0 || readsUnaligned
	if elem != FloatType[T]() || !littleEndian || !readable {
		return nil
	}
	return unsafe.Slice((*T)(start), len(data)/elem.Size())
}

// A tensor starts at any byte of the file, which these processors do not mind.
const readsUnaligned = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" || runtime.GOARCH == "386"
