package kernel

import (
	"math"
	"slices"
)

// isExtreme reports whether a row's scale shows that measuring the row
// overflowed, or may have underflowed. A file's arithmetic is taken as it is.
func (d *IntegerDense) isExtreme(scale float32) bool {
	return !(scale >= 0x1p-54 && scale <= math.MaxFloat32) && d.quantization != 0
}

// runExtremeRows computes the rows that [IntegerDense.Run] has listed again.
func (d *IntegerDense) runExtremeRows(dst, x, bias []float32, relu bool, from, to int, w *Workspace[float32]) {
	for _, r := range w.extremeRows {
		dst, x := dst[r*d.out:][:d.out], x[r*d.in:][:d.in]
		if !slices.ContainsFunc(x, func(v float32) bool { return v != 0 }) {
			continue // zeros have come out right
		}
		gain := d.rerun(dst, x, from, to, w)
		for o := from; o < to; o++ {
			dst[o] = rectified(float32(float64(dst[o])*gain+float64(bias[o]))+0, relu)
		}
	}
	w.extremeRows = w.extremeRows[:0]
}

// rerun divides a row by a power of two that makes it ordinary, which it
// returns, and computes it without the bias. It returns NaN unless the row is finite.
func (d *IntegerDense) rerun(dst, x []float32, from, to int, w *Workspace[float32]) (gain float64) {
	var largest float64
	for i, v := range x {
		largest = max(largest, math.Abs(float64(v)*float64(d.scaling[i])))
	}
	if largest == 0 || math.IsNaN(largest) || math.IsInf(largest, 0) {
		return largest * 0 // 0 if only inputs without weights are set, and NaN for NaN or Inf
	}
	// At 2⁴⁰ the squares are safe, and even very small outputs keep their digits.
	_, exponent := math.Frexp(largest)
	gain = math.Ldexp(1, exponent-40)

	in := len(d.scaling)
	memory := grow(&w.extreme, 2*in+Padded[float32](d.out))
	unscaled, row, noBias := *d, memory[in:][:d.in], memory[2*in:]
	for i, v := range x {
		row[i] = float32(float64(v) * float64(d.scaling[i]) / gain)
	}
	unscaled.scaling = memory[:in]
	fill(unscaled.scaling, 1)
	clear(noBias)
	if d.product == 0 {
		unscaled.runGeneric(dst, row, noBias, false, from, to, w)
	} else {
		unscaled.runTiles(dst, row, noBias, false, 1, from, to, w)
	}
	return gain
}
