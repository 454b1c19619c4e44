package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/fastforward/fastforward/forward"
)

func enterGonum(h *heat) (entry, error) {
	const blockRows = 256
	return confined(passEntry(h, gonumTools{}, blockRows)), nil
}

// gonumTools multiplies with gonum's BLAS. gonum has no float32 activations,
// so those are loops over package math.
type gonumTools struct{ gonum.Implementation }

func (t gonumTools) dense(l *layer, y, x []float32) {
	for row := range slices.Chunk(y, l.Out) {
		copy(row, l.Bias)
	}
	if rows := len(x) / l.In; rows > 1 {
		t.Sgemm(blas.NoTrans, blas.Trans, rows, l.Out, l.In, 1, x, l.In, l.Weights, l.In, 1, y, l.Out)
	} else {
		t.Sgemv(blas.NoTrans, l.Out, l.In, 1, l.Weights, l.In, x, 1, 1, y, 1)
	}
}

func (t gonumTools) activate(f forward.Activation, y []float32, width int) {
	switch f {
	case forward.ReLU:
		for i, v := range y {
			y[i] = max(v, 0)
		}
	case forward.Tanh:
		apply(y, math.Tanh)
	case forward.Sigmoid:
		apply(y, func(v float64) float64 { return 1 / (1 + math.Exp(-v)) })
	case forward.GELU:
		apply(y, func(v float64) float64 { return v / 2 * (1 + math.Erf(v/math.Sqrt2)) })
	case forward.Softmax:
		for row := range slices.Chunk(y, width) {
			largest := float64(slices.Max(row))
			apply(row, func(v float64) float64 { return math.Exp(v - largest) })
			t.Sscal(width, 1/t.Sasum(width, row, 1), row, 1)
		}
	}
}

func (t gonumTools) addAndNormalize(l *layer, y, x []float32) {
	t.Saxpy(l.Out, 1, x, 1, y, 1)
	var sum float32
	for _, v := range y {
		sum += v
	}
	mean := sum / float32(l.Out)
	for i := range y {
		y[i] -= mean
	}
	scale := inverseDeviation(t.Sdot(l.Out, y, 1, y, 1), l.Out)
	for i, v := range y {
		y[i] = v*scale*l.gain[i] + l.shift[i]
	}
}

func apply(y []float32, f func(float64) float64) {
	for i, v := range y {
		y[i] = float32(f(float64(v)))
	}
}
