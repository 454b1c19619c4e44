package kernel

import (
	"math"

	"github.com/fastforward/fastforward/dot"
)

// IntegerDense is a dense layer with integer weights, packed for one path.
// It rounds each row to integers on its own, and computes
//
//	float32(Σ (row[i] - rowZero) × (weight[o][i] - zero[o])) × (rowScale × scale[o]) + bias[o]
//
// The sum is exact, so all paths give the same bits.
//
// The integers of two or four consecutive inputs make a word of 32 bits, and
// the words are laid out and run like the floats of a [Dense]. Each rounded row
// ends with a trailer of words, and each panel with a trailer of lines:
//
//	row     word 0, word 1, …   rowZero         Σ (row[i] - rowZero)   rowScale
//	panel   line 0, line 1, …   -Σ weight[o][i]   -zero[o]               scale[o]
//
// A tile adds the products of the trailers' integers to its sums, which takes
// the zero points out. The second of them is there only with a [FileScaling] or a split product.
type IntegerDense struct {
	in, out      int
	quantization Quantization
	file         FileScaling // if quantization is none
	scaling      []float32   // for quantize: the input scales, [Padded], or the numbers of file

	product     product        // 0 for plain Go
	plain       IntegerWeights // without the integers, if they are packed
	words       Dense[float32]
	quantize    quantizeKernel[float32]
	rowsPerCall int // that quantize is given at once
}

// A quantizeKernel rounds rows of x to integers, and writes each row's trailer
// that many words from its start. It may write whole vectors of integers.
type quantizeKernel[T dot.Float] func(dst, x, scaling *T, width, rows, dstStride, trailer int)

// The ways to scale a row.
const (
	byLength        = iota
	byLengthInBytes // for a split product
	byExtent
	byFile
)

// Part returns the layer of the outputs from ≤ o < to, where from is a multiple of [ColumnGrain].
func (d *IntegerDense) Part(from, to int) IntegerDense {
	part := *d
	w := &part.plain
	part.out, w.Out, w.Scales = to-from, to-from, w.Scales[from:to]
	if w.ZeroPoints != nil {
		w.ZeroPoints = w.ZeroPoints[from:to]
	}
	switch {
	case d.product != 0:
		part.words.out, part.words.weights = to-from, d.words.weights[d.words.index(from, 0):]
	case d.quantization == Int16:
		w.Int16 = w.Int16[from*d.in : to*d.in]
	default:
		w.Int8 = w.Int8[from*d.in : to*d.in]
	}
	return part
}

// Run computes the outputs from ≤ o < to for each of the rows of x, adds a bias
// like that of [Dense.With], and applies ReLU if asked. From is a multiple of [ColumnGrain].
func (d *IntegerDense) Run(dst, x, bias []float32, relu bool, rows, from, to int, w *Workspace[float32]) {
	_, _, _ = dst[rows*d.out-1], x[rows*d.in-1], bias[:Padded[float32](to)]
	if d.product == 0 {
		for r := range rows {
			if d.isExtreme(d.runGeneric(dst[r*d.out:], x[r*d.in:][:d.in], bias, relu, from, to, w)) {
				w.extremeRows = append(w.extremeRows, r)
			}
		}
	} else {
		d.runTiles(dst, x, bias, relu, rows, from, to, w)
	}
	if len(w.extremeRows) > 0 {
		d.runExtremeRows(dst, x, bias, relu, from, to, w)
	}
}

func (d *IntegerDense) runTiles(dst, x, bias []float32, relu bool, rows, from, to int, w *Workspace[float32]) {
	words := d.words
	words.bias, words.relu = bias, relu
	rounded := w.rowsFor(rows * words.xStride)
	for r := 0; r < rows; r += d.rowsPerCall {
		preempt()
		d.quantize(&rounded[r*words.xStride], &x[r*d.in], &d.scaling[0], d.in, min(rows-r, d.rowsPerCall), words.xStride, words.in)
	}
	terms := d.terms()
	for r := range rows {
		trailer := rounded[r*words.xStride+words.in:]
		if math.Float32bits(trailer[0]) != 0 {
			words.flags |= hasZeroPoints
		}
		if d.isExtreme(trailer[terms]) {
			w.extremeRows, trailer[terms] = append(w.extremeRows, r), 0 // subnormal products would be slow
		}
	}
	if d.in > maxExactInputs && d.quantization != Int16 {
		d.runLong(dst, rounded, bias, relu, rows, from, to, w)
	} else {
		words.Run(dst, rounded, rows, from, to, w)
	}
}

// maxExactInputs is the most for which a sum of products of bytes, less their zero points, fits 32 bits.
const maxExactInputs = 1 << 15

// runLong adds up pieces of the rows in 64 bits, and does the tiles' ending in Go.
func (d *IntegerDense) runLong(dst, rounded, bias []float32, relu bool, rows, from, to int, w *Workspace[float32]) {
	const longest = maxExactInputs / 4
	width := to - from
	if len(w.sums) < rows*width {
		w.sums = make([]int64, rows*width)
	}
	clear(w.sums[:rows*width])
	for start := 0; start < d.words.in; start += longest {
		piece := d.words
		piece.in, piece.weights = min(longest, d.words.in-start), piece.weights[piece.index(0, start):]
		piece.bias, piece.rawSums = bias, true
		piece.Run(dst, rounded[start:], rows, from, to, w)
		for r := range rows {
			for o, sum := range viewAs[int32](dst[r*d.out+from:][:width]) {
				w.sums[r*width+o] += int64(sum)
			}
		}
	}
	for r := range rows {
		row := rounded[r*d.words.xStride+d.words.in:]
		for o := from; o < to; o++ {
			sum, output := w.sums[r*width+o-from], d.outputTrailer(o)
			for term := range d.terms() {
				sum += int64(viewAs[int32](row)[term]) * int64(viewAs[int32](output)[term*integerPanel])
			}
			dst[r*d.out+o] = scaledSum(sum, row[d.terms()], d.plain.Scales[o], bias[o], relu)
		}
	}
}
