package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// lineBytes is the size of a cache line, and of the widest vector.
const lineBytes = 64

func sizeOf[T dot.Float]() int { return int(unsafe.Sizeof(T(0))) }

// Padded rounds a number of elements up to whole cache lines. So Padded(1) is the elements in a line.
func Padded[T dot.Float](n int) int {
	line := lineBytes / sizeOf[T]()
	return (n + line - 1) &^ (line - 1)
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// Aligned returns n zeros that start on a cache line.
func Aligned[T dot.Float](n int) []T {
	s := make([]T, n+lineBytes/sizeOf[T]())
	skip := int(-uintptr(unsafe.Pointer(&s[0]))%lineBytes) / sizeOf[T]()
	return s[skip : skip+n : skip+n]
}

// bytesOf returns the memory of s.
func bytesOf[T dot.Float](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[T]())
}

// viewAs returns the memory of some words as integers.
func viewAs[I int8 | int16 | int32](words []float32) []I {
	return unsafe.Slice((*I)(unsafe.Pointer(&words[0])), len(words)*(4/int(unsafe.Sizeof(I(0)))))
}

// noescape keeps a local variable from moving to the heap when a kernel is given it.
// The compiler must assume that a function value keeps its pointers, and none here does.
//
//go:nosplit
func noescape[V any](p *V) *V {
	address := uintptr(unsafe.Pointer(p))
	return *(**V)(unsafe.Pointer(&address))
}

// onStack is noescape for a slice of a local array.
func onStack[T dot.Float](s []T) []T { return unsafe.Slice(noescape(unsafe.SliceData(s)), len(s)) }
