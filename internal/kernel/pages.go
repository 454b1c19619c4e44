package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

const (
	largePageBytes = 2 << 20
	// minLargePageUse is the least that is worth a large page. A row reads all
	// of a network's weights, and on small pages those of this size no longer
	// spread evenly over the level-2 cache.
	minLargePageUse = 768 << 10
	// minRenewedBytes is the size from which large pages cost no more to get than small ones.
	minRenewedBytes = 8 << 20
)

// OnLargePages is [Aligned] for weights. Where the system offers them and n is
// large enough, they lie on large pages. It is ordinary memory of the Go heap
// all the same, so nothing is left behind when it is collected.
func OnLargePages[T dot.Float](n int) []T {
	size := sizeOf[T]()
	large := (n*size + largePageBytes - minLargePageUse) &^ (largePageBytes - 1)
	if large == 0 || !offersLargePages() {
		return Aligned[T](n)
	}
	s := make([]T, max(n, large/size)+largePageBytes/size)
	s = s[int(-uintptr(unsafe.Pointer(&s[0]))%largePageBytes)/size:]
	useLargePages(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), large))
	return s[:n:n]
}

// Renewed is [OnLargePages] for weights that may soon be replaced again. For a
// small network, clearing a large page would take longer than packing it.
func Renewed[T dot.Float](n int) []T {
	if n*sizeOf[T]() < minRenewedBytes {
		return Aligned[T](n)
	}
	return OnLargePages[T](n)
}
