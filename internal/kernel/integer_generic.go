package kernel

import "math"

// This file is the plain Go twin of the integer kernels, and gives their bits.
// Products are converted so that the compiler does not fuse them with additions.

const (
	// steps8 is just under 255, so that no rounding takes a row past 255.
	steps8 = 255 - 0x1p-12
	// minRowSize stands in for a smaller length or range, which may be 0.
	minRowSize = 0x1p-50
	// squareSums is the number of partial sums in a row's Euclidean length.
	squareSums = 32
)

// runGeneric computes one row, and returns its scale.
func (d *IntegerDense) runGeneric(dst, x, bias []float32, relu bool, from, to int, w *Workspace[float32]) (scale float32) {
	in := d.in
	memory := w.rowsFor(2 * in)
	integers := viewAs[int32](memory[in:])
	if d.quantization != 0 {
		for i, s := range d.scaling[:in] {
			memory[i] = x[i] * s
		}
		x = memory[:in]
	}
	switch d.quantization {
	case Int16:
		scale = quantizeRow16(integers, x)
	case Int8:
		scale = quantizeRow8(integers, x)
	default:
		scale = d.file.quantizeRow(integers, x)
	}
	for o := from; o < to; o++ {
		var sum int64
		if d.quantization == Int16 {
			sum = integerSum(integers, d.plain.Int16[o*in:], 0)
		} else {
			sum = integerSum(integers, d.plain.Int8[o*in:], int32(d.plain.zeroPoint(o)))
		}
		dst[o] = scaledSum(sum, scale, d.plain.Scales[o], bias[o], relu)
	}
	return scale
}

func integerSum[I int8 | int16](row []int32, weights []I, zeroPoint int32) (sum int64) {
	weights = weights[:len(row)]
	for i, n := range row {
		sum += int64(n * (int32(weights[i]) - zeroPoint))
	}
	return sum
}

// scaledSum is the ending of an integer tile.
func scaledSum(sum int64, rowScale, outputScale, bias float32, relu bool) float32 {
	return rectified(float32(float32(float64(sum))*(rowScale*outputScale))+bias, relu)
}

func rectified(y float32, relu bool) float32 {
	if relu {
		return max(y, 0)
	}
	return y
}

// quantizeRow16 scales x to the Euclidean length rowLength16. Like the two
// functions after it, it returns what a step of the integers is worth.
func quantizeRow16(integers []int32, x []float32) (scale float32) {
	var sums [squareSums]float32
	for i, v := range x {
		sums[i%squareSums] += float32(v * v)
	}
	for half := squareSums / 2; half > 0; half /= 2 {
		for i := range half {
			sums[i] += sums[i+half]
		}
	}
	length := max(float32(math.Sqrt(float64(sums[0]))), minRowSize)
	factor := float64(rowLength16 / length)
	for i, v := range x {
		integers[i] = nearest(float64(v)*factor, 0)
	}
	return length * (1.0 / rowLength16)
}

// quantizeRow8 maps the extent of x onto 0…255, and subtracts the zero point.
func quantizeRow8(integers []int32, x []float32) (scale float32) {
	low, high := extent(x)
	size := max(high-low, minRowSize)
	factor := float64(steps8 / size)
	zeroPoint := nearest(float64(-low)*factor, 0)
	for i, v := range x {
		integers[i] = nearest(float64(v)*factor, zeroPoint) - zeroPoint
	}
	return size * (1 / steps8)
}

// quantizeRow rounds as ONNX does, and subtracts the zero point.
func (f FileScaling) quantizeRow(integers []int32, x []float32) (scale float32) {
	low, high := extent(x)
	if f.Dynamic {
		f.Scale, f.Lowest, f.Highest = (high-low)/255, 0, 255
		if f.Scale == 0 {
			f.Scale = 1
		}
		f.ZeroPoint = uint8(nearest(float64(min(-low/f.Scale, 255)), 0))
	}
	lowest, highest := float32(f.Lowest)-float32(f.ZeroPoint), float32(f.Highest)-float32(f.ZeroPoint)
	for i, v := range x {
		integers[i] = nearest(float64(min(max(v/f.Scale, lowest), highest)), 0)
	}
	if notFinite(f.Scale) || math.IsNaN(float64(high)) {
		return float32(math.NaN())
	}
	return f.Scale
}

// extent returns the smallest and the largest of x and 0, or NaNs.
func extent(x []float32) (low, high float32) {
	for _, v := range x {
		low, high = min(low, v), max(high, v)
	}
	return low, high
}
