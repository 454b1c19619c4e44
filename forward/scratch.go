package forward

import (
	"math"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

type buffer uint8

const (
	inputBuffer buffer = iota
	outputBuffer
	scratchBuffer
	constantBuffer // holds one row, whatever the batch
)

// A place is where the rows of a value are kept, without gaps between them. In
// scratch, a block of n rows starts at n×offset, so a short block is compact
// too, and each value starts on a cache line.
type place struct {
	buffer        buffer
	offset, width int
}

// maxScratchWidth keeps the bytes of one row's scratch within an int.
const maxScratchWidth = math.MaxInt / 16

// scratch hands out places, and reuses those that are no longer needed.
type scratch[T dot.Float] struct {
	size int           // elements for each row
	free map[int][]int // offsets, by padded width
}

func (s *scratch[T]) take(width int) place {
	at, padded := place{scratchBuffer, s.size, width}, kernel.Padded[T](width)
	if free := s.free[padded]; len(free) > 0 {
		at.offset, s.free[padded] = free[len(free)-1], free[:len(free)-1]
	} else {
		s.size = min(s.size+padded, maxScratchWidth+1)
	}
	return at
}

func (s *scratch[T]) release(at place) {
	if at.buffer != scratchBuffer {
		return
	}
	if s.free == nil {
		s.free = map[int][]int{}
	}
	padded := kernel.Padded[T](at.width)
	s.free[padded] = append(s.free[padded], at.offset)
}

// blockRows returns how many rows go through all the steps together. Small
// networks keep a block in the level-1 cache. Large ones need tall blocks,
// because each block reads all the weights again.
func blockRows[T dot.Float](scratchWidth int, flops int64) int {
	const (
		smallWeights = 256 << 10
		smallScratch = 24 << 10
		largeScratch = 4 << 20
	)
	size := int64(unsafe.Sizeof(T(0)))
	rowBytes := int64(max(scratchWidth, 1)) * size
	rows := int64(264)
	if flops/2*size <= smallWeights {
		rows = min(max(smallScratch/rowBytes/6*6, 48), rows)
	}
	return int(max(min(rows, largeScratch/rowBytes), 1))
}
