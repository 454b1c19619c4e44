package main

import (
	"math"
	"slices"

	"github.com/klauspost/cpuid/v2"
	"github.com/tphakala/simd/f32"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/forward"
)

const (
	simdBlockRows = 64
	simdTileStep  = 4  // rows of weights that the library's batch kernel takes at once
	simdFewInputs = 32 // up to here, a dot product is mostly the cost of the call
	geluChunk     = 1024
)

// simdTileWeights fill two thirds of the L1 cache. The library has no matrix
// product; its dot products are fastest when a block of rows passes by weights
// that stay there.
var simdTileWeights = max(cpuid.CPU.Cache.L1D, 32<<10) / 4 * 2 / 3

func enterSIMD(h *heat) (entry, error) {
	tools := &simdTools{vectors: map[*layer][][]float32{}}
	for i := range h.layers {
		l := &h.layers[i]
		tools.vectors[l] = weightVectors(l)
	}
	for i := range tools.scratch {
		tools.scratch[i] = bench.Aligned[float32](geluChunk)
	}
	return passEntry(h, tools, simdBlockRows), nil
}

// simdTools does every step with the vector functions of tphakala/simd.
type simdTools struct {
	vectors map[*layer][][]float32
	scratch [3][]float32
}

// byColumns says whether l is faster as a sum of scaled columns of weights
// than as a dot product for each row of them.
func byColumns(l *layer) bool { return l.In <= simdFewInputs && 2*l.In <= l.Out }

// weightVectors returns the rows or the columns of l's weights.
func weightVectors(l *layer) [][]float32 {
	rows := slices.Collect(slices.Chunk(l.Weights, l.In))
	if !byColumns(l) {
		return rows
	}
	columns := make([][]float32, l.In)
	for i := range columns {
		columns[i] = bench.Aligned[float32](l.Out)
		for o, row := range rows {
			columns[i][o] = row[i]
		}
	}
	return columns
}

func (t *simdTools) dense(l *layer, y, x []float32) {
	weights, rows := t.vectors[l], len(x)/l.In
	if byColumns(l) {
		for r := range rows {
			row := y[r*l.Out : (r+1)*l.Out]
			copy(row, l.Bias)
			for i, column := range weights {
				f32.AddScaled(row, x[r*l.In+i], column)
			}
		}
		return
	}
	tile := l.Out
	if rows > 1 {
		tile = max(1, simdTileWeights/l.In/simdTileStep) * simdTileStep
	}
	for from := 0; from < l.Out; from += tile {
		to := min(from+tile, l.Out)
		for r := range rows {
			f32.DotProductBatch(y[r*l.Out+from:r*l.Out+to], weights[from:to], x[r*l.In:(r+1)*l.In])
		}
	}
	for row := range slices.Chunk(y, l.Out) {
		f32.Add(row, row, l.Bias)
	}
}

func (t *simdTools) activate(f forward.Activation, y []float32, width int) {
	switch f {
	case forward.ReLU:
		f32.ReLUInPlace(y)
	case forward.Tanh:
		f32.TanhInPlace(y)
	case forward.Sigmoid:
		f32.SigmoidInPlace(y)
	case forward.GELU:
		for chunk := range slices.Chunk(y, geluChunk) {
			t.gelu(chunk)
		}
	case forward.Softmax:
		for row := range slices.Chunk(y, width) {
			f32.AddScalar(row, row, -f32.Max(row))
		}
		f32.ExpInPlace(y)
		for row := range slices.Chunk(y, width) {
			f32.Scale(row, row, 1/f32.Sum(row))
		}
	}
}

// gelu computes max(y, 0) - |y|·erfc(|y|/√2)/2. The library has no erf, so erfc
// is formula 7.1.26 of Abramowitz and Stegun: a polynomial in 1/(1+px), times
// exp(-x²).
func (t *simdTools) gelu(y []float32) {
	const p = 0.3275911
	size, u, tail := t.scratch[0][:len(y)], t.scratch[1][:len(y)], t.scratch[2][:len(y)]
	f32.Abs(size, y)
	f32.Affine(u, size, p/math.Sqrt2, 1)
	f32.Reciprocal(u, u)
	f32.Scale(tail, u, 1.061405429)
	for _, coefficient := range [...]float32{-1.453152027, 1.421413741, -0.284496736, 0.254829592} {
		f32.AddScalar(tail, tail, coefficient)
		f32.Mul(tail, tail, u)
	}
	f32.Mul(u, y, y)
	f32.Scale(u, u, -0.5)
	f32.ExpInPlace(u)
	f32.Mul(tail, tail, u)
	f32.Mul(tail, tail, size)
	f32.ReLUInPlace(y)
	f32.AddScaled(y, -0.5, tail)
}

func (*simdTools) addAndNormalize(l *layer, y, x []float32) {
	f32.Add(y, y, x)
	f32.AddScalar(y, y, -f32.Mean(y))
	f32.Scale(y, y, inverseDeviation(f32.SumOfSquares(y), l.Out))
	f32.FMA(y, y, l.gain, l.shift)
}
