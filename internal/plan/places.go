package plan

import (
	"math"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// Memory is counted in words, which are elements of the network's type T. An
// integer or a reference to text takes 64 bits, so in float32 two words.
func words[T dot.Float](t graph.Type) int {
	if t == graph.Float {
		return 1
	}
	return 8 / int(unsafe.Sizeof(T(0)))
}

// wordsOf returns the words in one row of a value.
func wordsOf[T dot.Float](v value) int { return v.width * words[T](v.kind) }

// wordsFor returns the words that hold a number as an element of a type.
func wordsFor[T dot.Float](x float64, t graph.Type) []T {
	if t == graph.Float {
		return []T{T(x)}
	}
	return as[T]([]int64{int64(x)})
}

// maxWords keeps the bytes of any one piece of memory within an int.
const maxWords = math.MaxInt / 9

// An element is what a value is made of.
type element interface{ ~float32 | ~float64 | ~int64 }

// as sees the memory of s as other elements.
func as[To, From element](s []From) []To {
	size := len(s) * int(unsafe.Sizeof(From(0)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), size/int(unsafe.Sizeof(To(0))))
}

type buffer uint8

const (
	callerBuffer  buffer = iota // an input or an output
	rowBuffer                   // scratch for a block of rows
	regionBuffer                // the scratch of a [region]
	viewBuffer                  // some rows of another place, which a step points it at
	onceBuffer                  // scratch for one row that serves for all
	weightsBuffer               // one row, in the slab of [Weights]
	fixedBuffer                 // one row of integers, in the place itself
)

// A place is where the rows of a value are kept, without gaps between them. In
// rowBuffer, a block of n rows starts at n×offset, so a short block is compact
// too, and each value starts on a cache line.
type place[T dot.Float] struct {
	buffer        buffer
	region        int32
	offset, words int
	fixed         []T
}

// A scratch hands out offsets, and reuses those that are no longer needed.
type scratch struct {
	size int
	free map[int][]int // offsets, by size
}

func (s *scratch) take(words int) (offset int) {
	if free := s.free[words]; len(free) > 0 {
		offset, s.free[words] = free[len(free)-1], free[:len(free)-1]
		return offset
	}
	offset, s.size = s.size, min(s.size+words, maxWords+1)
	return offset
}

func (s *scratch) release(offset, words int) {
	if s.free == nil {
		s.free = map[int][]int{}
	}
	s.free[words] = append(s.free[words], offset)
}

// blockRows returns how many rows go through all the steps together. A short
// block keeps its scratch in a nearer cache, but each block reads all the
// matrices again. So the scratch may be about as large as they are.
func blockRows[T dot.Float](rowWords int, matrixWords int64) int {
	const (
		tileRows, fewTiles, tallest = 6, 48, 264

		smallMatrices = 256 << 10 // stay in the level-2 cache
		smallScratch  = 24 << 10  // stays in the level-1 cache
		largeScratch  = 4 << 20
	)
	size := int64(unsafe.Sizeof(T(0)))
	rowBytes, matrixBytes := int64(max(rowWords, 1))*size, matrixWords*size
	scratchBytes, lowest := int64(smallScratch), int64(fewTiles)
	if matrixBytes > smallMatrices {
		scratchBytes = matrixBytes
	} else if matrixBytes == 0 {
		lowest = tileRows
	}
	rows := min(max(scratchBytes/rowBytes/tileRows*tileRows, lowest), tallest)
	return int(max(min(rows, largeScratch/rowBytes), 1))
}
