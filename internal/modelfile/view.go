package modelfile

import (
	"encoding/binary"
	"runtime"
	"unsafe"
)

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
