package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

const largePageBytes = 2 << 20

// OnLargePages is [Aligned] for weights, which a row reads all over. Where the
// system offers them, the whole large pages within the slice are used as such.
// It is ordinary memory of the Go heap all the same.
func OnLargePages[T dot.Float](n int) []T {
	s := Aligned[T](n)
	bytes := bytesOf(s)
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(s))) % largePageBytes)
	if whole := (len(bytes) - skip) / largePageBytes; whole > 0 {
		useLargePages(bytes[skip:][:whole*largePageBytes])
	}
	return s
}
