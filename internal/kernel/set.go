// Package kernel holds the loops that a network is made of: packed dense
// layers, functions of each element, and functions of each row.
//
// Every value is a number of rows stored one after the other without padding.
// The methods of [Set] and [Dense] check the slices that they are given, and
// cut the work into calls that are short enough for the runtime to preempt the
// goroutine between them. The assembly does neither.
package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// A Set is the kernels of one path for one element type.
type Set[T dot.Float] struct {
	path  dot.Path
	lanes int // elements in a vector

	tileKernels[T]
	narrow    [maxNarrowOutputs + 1]narrowKernel[T] // by number of outputs
	tinyStack tinyStackKernel[T]
	peak      func(rounds int) (multiplyAdds int)

	moveWeights, transposeWeights weightsKernel[T]

	// These are for float32 alone.
	integer                                   tileKernels[T]                   // whose flags name the product
	bySplitQuads, byMatrices, bySplitMatrices tileKernels[T]                   // on NEON, and without sparse tiles
	quantize                                  [byFile + 1][3]quantizeKernel[T] // by scaling, and bytes in an integer

	rowKernels[T]
}

// tileKernels holds tiles[r][v], which computes r rows of v vectors, and
// sparseTiles[v], which computes one row from a list of its non-zero inputs.
// Shapes without a kernel are nil.
type tileKernels[T dot.Float] struct {
	tiles       [maxTileRows + 1][maxTileVectors + 1]tileKernel[T]
	sparseTiles [maxTileVectors + 1]sparseKernel[T]
	nonzeros    nonzerosKernel[T]
}

// tallest returns the most rows that a tile has.
func (k *tileKernels[T]) tallest() int {
	if k.tiles[maxTileRows][1] == nil {
		return maxTileRows / 2
	}
	return maxTileRows
}

// For returns the kernels of a path, which must be usable on this CPU.
func For[T dot.Float](p dot.Path) *Set[T] {
	if p == dot.Generic {
		s := genericSet[T]()
		s.moveWeights, s.transposeWeights = weightsGeneric[T](false), weightsGeneric[T](true)
		return s
	}
	sets := unsafe.Pointer(&assembly[p].float64)
	if sizeOf[T]() == 4 {
		sets = unsafe.Pointer(&assembly[p].float32)
	}
	s := *(*Set[T])(sets)
	s.path, s.lanes = p, vectorBytes[p]/sizeOf[T]()
	s.complete()
	return &s
}

// assembly is filled in by the generated files of this architecture.
var assembly [dot.NEON + 1]struct {
	float32 Set[float32]
	float64 Set[float64]
}

var vectorBytes = [...]int{dot.AVX2: 32, dot.AVX512: 64, dot.NEON: 16}

// Peak runs one short burst of multiply-adds on registers alone and returns
// the number of floating-point operations in it.
func (s *Set[T]) Peak() (flops int) {
	const rounds = 4096
	return 2 * s.peak(rounds)
}
