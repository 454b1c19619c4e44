package kernel

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func mapEach[T dot.Float](x []T, f func(T) T) []T {
	y := make([]T, len(x))
	for i, v := range x {
		y[i] = f(v)
	}
	return y
}

func applied[T dot.Float](set *Set[T], f Function, x []T) []T {
	y := make([]T, len(x))
	set.Apply(f, y, x, 0, 0)
	return y
}

func combined[T dot.Float](set *Set[T], op Operator, x, y []T) []T {
	z := make([]T, len(x))
	set.Combine(op, z, x, y, y, len(z))
	return z
}

// next returns the neighbour of x in T, in the direction of y.
func next[T dot.Float](x, y T) T {
	if testkit.Is32[T]() {
		return T(math.Nextafter32(float32(x), float32(y)))
	}
	return T(math.Nextafter(float64(x), float64(y)))
}

// anyBits returns elements of which many are NaNs, signalling ones too, as small negative integers are.
func anyBits[T dot.Float](r *rand.Rand, n int) []T {
	x := make([]T, n)
	for word := range slices.Chunk(bytesOf(x), 4) {
		binary.LittleEndian.PutUint32(word, r.Uint32()|[...]uint32{0, 0x7f800000, 0x7ff00000}[r.IntN(3)])
	}
	return x
}
