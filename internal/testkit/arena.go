package testkit

import (
	"math"
	"testing"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// An Arena is memory between two inaccessible pages. It holds one slice at a time.
type Arena[T dot.Float] struct {
	all      []T
	from, to int
}

// margin is how many elements on each side of a slice are watched.
const margin = 32

// NewArena returns an arena for slices of up to n elements.
func NewArena[T dot.Float](t testing.TB, n int) *Arena[T] {
	size := int(unsafe.Sizeof(T(0)))
	bytes := guardedBytes(t, (n+margin)*size)
	return &Arena[T]{all: unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), len(bytes)/size)}
}

// AtEnd is the offset at which a slice touches the upper page. At 0 it touches the lower one.
const AtEnd = -1

// Place returns a copy of values, surrounded by a marked NaN, offset elements into the arena.
func (a *Arena[T]) Place(values []T, offset int) []T {
	if offset == AtEnd {
		offset = len(a.all) - len(values)
	}
	a.from, a.to = offset, offset+len(values)
	a.eachMargin(func(x *T) { *x = marked[T]() })
	copy(a.all[a.from:], values)
	return a.all[a.from:a.to:a.to]
}

// Intact reports whether nothing was written beside the slice.
func (a *Arena[T]) Intact() bool {
	intact := true
	a.eachMargin(func(x *T) {
		intact = intact && math.Float64bits(float64(*x)) == math.Float64bits(float64(marked[T]()))
	})
	return intact
}

func marked[T dot.Float]() T { return T(math.Float64frombits(0x7ffa_bcde_0000_0000)) }

func (a *Arena[T]) eachMargin(visit func(*T)) {
	for i := max(a.from-margin, 0); i < a.from; i++ {
		visit(&a.all[i])
	}
	for i := a.to; i < min(a.to+margin, len(a.all)); i++ {
		visit(&a.all[i])
	}
}
