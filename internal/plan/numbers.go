package plan

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/mapped"
)

func isNaN[E element](x E) bool { return x != x } //nolint:staticcheck // Only NaN differs from itself.

func fill[E element](dst []E, x E) {
	for i := range dst {
		dst[i] = x
	}
}

// stretch fills dst by repeating each element of src, and returns dst.
func stretch[E element](dst, src []E) []E {
	repeat := len(dst) / len(src)
	for i, x := range src {
		for j := range repeat {
			dst[i*repeat+j] = x
		}
	}
	return dst
}

func negate[T dot.Float](row []T) {
	for i, x := range row {
		row[i] = -x
	}
}

// copyFinite copies src, and reports whether all of it is finite. Unlike copy,
// it can be preempted, which matters for a table of gigabytes.
func copyFinite[T dot.Float](dst, src []T) bool {
	const chunk = 1 << 12
	finite := true
	for i, x := range src {
		if dst[i] = x; x-x != 0 {
			finite = false
		}
		if i%chunk == chunk-1 {
			mapped.Read(chunk * int(unsafe.Sizeof(x)))
		}
	}
	return finite
}

func isInteger[E element]() bool { return E(1)/2 == 0 }
