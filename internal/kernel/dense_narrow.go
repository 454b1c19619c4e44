package kernel

import (
	"math"

	"github.com/fastforward/fastforward/dot"
)

const maxNarrowOutputs = 6

// A narrowKernel computes a few outputs for each of the rows of x, and raises
// them to at least floor. Strides are in elements.
type narrowKernel[T dot.Float] func(dst, x, w, bias *T, outputs, depth, rows, dstStride, wStride int, floor T)

func (d *Dense[T]) runNarrow(dst, x []T, rows int) {
	floor := T(math.Inf(-1))
	if d.relu {
		floor = 0
	}
	// Folding the sums takes about as long as 8 vectors of inputs do.
	rowsPerCall := rows
	if work := d.in/2 + 8; rows*work > maxCallWork/maxNarrowOutputs {
		rowsPerCall = maxCallWork / maxNarrowOutputs / work
	}
	for r := 0; r < rows; r += rowsPerCall {
		for o := 0; o < d.out; o += maxNarrowOutputs {
			preempt()
			outputs := min(d.out-o, maxNarrowOutputs)
			d.set.narrow[outputs](&dst[r*d.out+o], &x[r*d.in], &d.weights[o*d.stride], &d.bias[o],
				outputs, d.in, min(rows-r, rowsPerCall), d.out, d.stride, floor)
		}
	}
}

// runProducts computes each output as a plain dot product.
func (d *Dense[T]) runProducts(dst, x []T, rows int) {
	if d.out == 1 { // the batch is the matrix, and the weights are the vector
		dot.RowsOn(d.set.path, dst[:rows], x[:rows*d.in], d.weights)
	}
	for r := range rows {
		sums := dst[r*d.out:][:d.out]
		if d.out > 1 {
			dot.RowsOn(d.set.path, sums, d.weights, x[r*d.in:][:d.in])
		}
		d.finish(sums, sums, d.bias)
	}
}
