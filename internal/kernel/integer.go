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
type IntegerDense struct {
	quantization Quantization
	file         FileScaling     // if quantization is none
	weights      *IntegerWeights // without the integers, if they are packed
}

// NewIntegerDense packs weights that pass [IntegerWeights.Check], and keeps no
// part of w. Exactly one of q and f is set.
func NewIntegerDense(p dot.Path, w *IntegerWeights, q Quantization, f *FileScaling) *IntegerDense {
	d := &IntegerDense{quantization: q, weights: w.clone()}
	if f != nil {
		d.file = *f
	}
	return d
}

// Weights returns a copy of the weights that the layer was made from.
func (d *IntegerDense) Weights() *IntegerWeights { return d.weights.clone() }

// Run computes the outputs from ≤ o < to for each of the rows of x, adds a bias
// like that of [Dense.With], and applies ReLU if asked. From is a multiple of [ColumnGrain].
func (d *IntegerDense) Run(dst, x, bias []float32, relu bool, rows, from, to int, w *Workspace[float32]) {
	in, out := d.weights.In, d.weights.Out
	for r := range rows {
		dst, x := dst[r*out:][:out], x[r*in:][:in]
		if d.isExtreme(d.runGeneric(dst, x, d.weights.InputScales, bias, relu, from, to, w)) {
			d.runExtreme(dst, x, bias, relu, from, to, w)
		}
	}
}

// isExtreme reports whether a row's scale shows that measuring the row
// overflowed, or may have underflowed. A file's arithmetic is taken as it is.
func (d *IntegerDense) isExtreme(scale float32) bool {
	return (scale < 0x1p-54 || notFinite(scale)) && d.quantization != 0
}

// runExtreme computes one row again, after multiplying it by a power of two
// that makes it ordinary. A row that is not finite gives NaN.
func (d *IntegerDense) runExtreme(dst, x, bias []float32, relu bool, from, to int, w *Workspace[float32]) {
	input := func(i int) float64 {
		if scales := d.weights.InputScales; scales != nil {
			return float64(x[i]) * float64(scales[i])
		}
		return float64(x[i])
	}
	var largest float64
	for i, v := range x {
		if v != 0 {
			largest = max(largest, math.Abs(input(i)))
		}
	}
	gain := largest * 0
	if largest > 0 && gain == 0 {
		// At 2⁴⁰ the squares are safe, and even very small outputs keep their digits.
		_, exponent := math.Frexp(largest)
		gain = math.Ldexp(1, exponent-40)
		noBias := grow(&w.extreme, Padded[float32](len(dst))+len(x))
		noBias, ordinary := noBias[:len(noBias)-len(x)], noBias[len(noBias)-len(x):]
		clear(noBias)
		for i := range x {
			ordinary[i] = float32(input(i) / gain)
		}
		d.runGeneric(dst, ordinary, nil, noBias, false, from, to, w)
	} else {
		clear(dst[from:to])
	}
	for o := from; o < to; o++ {
		dst[o] = rectified(float32(float64(dst[o])*gain+float64(bias[o]))+0, relu)
	}
}
