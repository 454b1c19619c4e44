package bench

import (
	"math"
	"math/rand/v2"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

const (
	weightSeed = iota + 1
	inputSeed
	vectorSeed
)

const (
	// A branch predictor learns the zeros of a few rows that keep coming back,
	// so batches smaller than rotateBelow rotate through distinctRows rows.
	rotateBelow  = 16
	distinctRows = 256

	cacheLine = 64
)

// Aligned returns n zeros that start on a cache line, so that no competitor
// wins or loses by where the allocator put its data. They share no line with
// other data, which another core might be writing.
func Aligned[T dot.Float](n int) []T {
	size := int(unsafe.Sizeof(T(0)))
	s := make([]T, n+2*cacheLine/size)
	skip := int(-uintptr(unsafe.Pointer(&s[0]))%cacheLine) / size
	return s[skip : skip+n : skip+n]
}

// normal draws n aligned values from a normal distribution around zero.
func normal[T dot.Float](random *rand.Rand, n int, deviation float64) []T {
	s := Aligned[T](n)
	for i := range s {
		s[i] = T(random.NormFloat64() * deviation)
	}
	return s
}

// Vectors returns two seeded, aligned vectors of n elements, scaled so that
// their dot product is of the order of one at any length.
func Vectors[T dot.Float](n int) (a, b []T) {
	random := rand.New(rand.NewPCG(vectorSeed, 0))
	return normal[T](random, n, 1), normal[T](random, n, 1/math.Sqrt(float64(n)))
}

// A Feed hands out batches of input in rotation. A copy shares the data and
// keeps its own place, so each competitor takes one.
type Feed[T dot.Float] struct {
	batches    [][]T
	rows, next int
}

// NewFeed returns seeded, aligned batches of the given number of rows. The
// values are standard normal, but for a share zeros of them. Batches of fewer
// than 16 rows add up to at least 256 different rows; of larger ones there is one.
func NewFeed[T dot.Float](rows, width int, zeros float64) Feed[T] {
	count := 1
	if rows < rotateBelow {
		count = (distinctRows + rows - 1) / rows
	}
	random := rand.New(rand.NewPCG(inputSeed, 0))
	batches := make([][]T, count)
	for i := range batches {
		batch := normal[T](random, rows*width, 1)
		for j := range batch {
			if random.Float64() < zeros {
				batch[j] = 0
			}
		}
		batches[i] = batch
	}
	return Feed[T]{batches: batches, rows: rows}
}

// Rows returns the number of rows in a batch.
func (f *Feed[T]) Rows() int { return f.rows }

// Len returns the number of different batches.
func (f *Feed[T]) Len() int { return len(f.batches) }

// Next returns the next batch, which the caller must not change.
func (f *Feed[T]) Next() []T {
	batch := f.batches[f.next]
	if f.next++; f.next == len(f.batches) {
		f.next = 0
	}
	return batch
}
