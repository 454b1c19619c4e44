// Package kernel holds the loops that only training needs: the gradient of a
// matrix, and the optimisers' updates. Both work on a [Block] that stays in the
// level-1 cache, so that a whole gradient is never written to memory.
package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

const (
	tileRows   = 6
	stripLines = 4

	// BlockRows is the most rows in a [Block].
	BlockRows = 8 * tileRows
)

// A Block is part of a gradient: up to [BlockRows] rows, which start [Strip] elements apart.
type Block[T dot.Float] []T

// Strip returns the most columns in a [Block].
func Strip[T dot.Float]() int { return stripLines * kernel.Padded[T](1) }

// NewBlock returns an aligned block.
func NewBlock[T dot.Float]() Block[T] { return kernel.Aligned[T](BlockRows * Strip[T]()) }

// A Set is the kernels of one path for one element type.
type Set[T dot.Float] struct {
	// outer[r][l] computes r rows of l cache lines. Shapes without a kernel are nil.
	outer     [tileRows + 1][stripLines + 1]outerKernel[T]
	sgd, adam updateKernel[T]
}

// For returns the kernels of a path, which must be usable on this CPU.
func For[T dot.Float](p dot.Path) *Set[T] {
	if p == dot.Generic {
		s := &Set[T]{sgd: sgdGeneric[T], adam: adamGeneric[T]}
		s.outer[1][1] = outerGeneric[T]
		return s
	}
	if unsafe.Sizeof(T(0)) == 4 {
		return (*Set[T])(unsafe.Pointer(&assembly[p].float32))
	}
	return (*Set[T])(unsafe.Pointer(&assembly[p].float64))
}

// assembly is filled in by the generated files of this architecture.
var assembly [dot.NEON + 1]struct {
	float32 Set[float32]
	float64 Set[float64]
}
