package kernel

import (
	"math"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/mapped"
)

// A weightsKernel copies rows×columns elements of src, as they are or
// transposed. Subnormal numbers become zeros of the same sign. It returns 0 if
// all are finite. Strides are in elements.
type weightsKernel[T dot.Float] func(dst, src *T, rows, columns, dstStride, srcStride int) (check T)

// Pack copies weights, which are Out×In or else transposed, into packed, whose
// padding it leaves as it is: that must be zeros. Subnormal weights, which are
// very slow on some CPUs, become zero. It reports whether all the weights are finite.
func (d *Dense[T]) Pack(packed, weights []T, transposed bool) (finite bool) {
	return d.repack(packed, weights, transposed, false)
}

// Unpack is the reverse of [Dense.Pack].
func (d *Dense[T]) Unpack(weights, packed []T, transposed bool) {
	d.repack(packed, weights, transposed, true)
}

// repack moves the weights block by block. In a panel a block is a matrix with
// a row for each input, and otherwise one with a row for each output.
func (d *Dense[T]) repack(packed, weights []T, transposed, unpack bool) (finite bool) {
	_, _ = packed[d.Size()-1], weights[d.in*d.out-1]
	inPanels := d.format == inPanels
	blockOutputs, packedStride := 16, d.stride
	if inPanels {
		blockOutputs, packedStride = d.panel, d.panel
	}
	// Either way a block's lines stay in the level-1 cache until they are used up.
	blockInputs, outStride, inStride, stride := 256, d.in, 1, d.in
	if transposed {
		blockInputs, outStride, inStride, stride = 64, 1, d.out, d.out
	}
	move := d.set.moveWeights
	if transposed != inPanels {
		move = d.set.transposeWeights
	}
	var check T
	block := func(o, i int) {
		preempt()
		dst, src, dstStride, srcStride := &packed[d.index(o, i)], &weights[o*outStride+i*inStride], packedStride, stride
		rows, columns, rowsAreInputs := min(d.out-o, blockOutputs), min(d.in-i, blockInputs), transposed
		if unpack {
			dst, src, dstStride, srcStride, rowsAreInputs = src, dst, srcStride, dstStride, inPanels
		}
		if rowsAreInputs {
			rows, columns = columns, rows
		}
		check += move(dst, src, rows, columns, dstStride, srcStride)
		mapped.Read(rows * columns * sizeOf[T]())
	}
	if transposed { // in the order of the unpacked weights
		for i := 0; i < d.in; i += blockInputs {
			for o := 0; o < d.out; o += blockOutputs {
				block(o, i)
			}
		}
	} else {
		for o := 0; o < d.out; o += blockOutputs {
			for i := 0; i < d.in; i += blockInputs {
				block(o, i)
			}
		}
	}
	return check == 0
}

func weightsGeneric[T dot.Float](transpose bool) weightsKernel[T] {
	smallest := smallestNormal[T]()
	return func(dst, src *T, rows, columns, dstStride, srcStride int) (check T) {
		rowStride, columnStride := dstStride, 1
		if transpose {
			rowStride, columnStride = 1, dstStride
		}
		out := unsafe.Slice(dst, (rows-1)*rowStride+(columns-1)*columnStride+1)
		for r := range rows {
			for c, w := range row(src, r*srcStride, columns) {
				if size := math.Abs(float64(w)); size < smallest {
					w *= 0
				} else if !(size <= math.MaxFloat64) {
					check = 1
				}
				out[r*rowStride+c*columnStride] = w
			}
		}
		return check
	}
}
