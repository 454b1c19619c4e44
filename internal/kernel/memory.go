package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// lineBytes is the size of a cache line, and of the widest vector.
const lineBytes = 64

func sizeOf[T dot.Float]() int { return int(unsafe.Sizeof(T(0))) }

// Padded rounds a number of elements up to whole cache lines.
func Padded[T dot.Float](n int) int {
	line := lineBytes / sizeOf[T]()
	return (n + line - 1) &^ (line - 1)
}

// Aligned returns n zeros that start on a cache line.
func Aligned[T dot.Float](n int) []T {
	s := make([]T, n+lineBytes/sizeOf[T]())
	skip := int(-uintptr(unsafe.Pointer(&s[0]))%lineBytes) / sizeOf[T]()
	return s[skip : skip+n : skip+n]
}

// preempt gives the runtime a chance to stop the goroutine. A signal that
// lands in assembly is ignored, so in a loop of kernel calls only the stack
// check of a Go function that is neither inlined nor a leaf can be relied on.
//
//go:noinline
func preempt() {
	if watchPreempt != nil {
		watchPreempt()
	}
}

// watchPreempt is set by tests alone. The call of it keeps preempt from being a leaf.
var watchPreempt func()
