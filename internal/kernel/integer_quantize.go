package kernel

import (
	"math"
	"slices"
)

// Quantize rounds finite weights, which are Out×In or else transposed, to the
// integers of q.
//
// Every product that it adds to something is exact in float64 or converted, so
// the result does not depend on whether the compiler fuses the two.
func Quantize(q Quantization, weights []float32, in, out int, transposed bool) *IntegerWeights {
	if transposed {
		weights = transpose(weights, in, out)
	}
	w := &IntegerWeights{In: in, Out: out, Scales: make([]float32, out), InputScales: inputScales(weights, in)}
	if q == Int16 {
		w.Int16 = roundWeights[int16](w, weights, math.MaxInt16, weightLength16)
	} else {
		w.Int8 = roundWeights[int8](w, weights, math.MaxInt8, math.Inf(1))
	}
	return w
}

func transpose(matrix []float32, rows, columns int) []float32 {
	const band = 16 // rows whose cache lines are used up together
	result := make([]float32, len(matrix))
	for first := 0; first < rows; first += band {
		for c := range columns {
			for r := first; r < min(first+band, rows); r++ {
				result[c*rows+r] = matrix[r*columns+c]
			}
		}
	}
	return result
}

// inputScales returns for each input a power of two somewhat below the root mean
// square of its weights. Training gives small weights to large inputs, so this
// brings all the inputs of a row to one size without a look at any data.
// It returns nil if they have one size already.
func inputScales(weights []float32, in int) []float32 {
	sizes := inputSizes(weights, in)
	used := sortedNonzeros(sizes)
	if len(used) == 0 {
		return nil
	}
	// The median size falls midway between two powers of two, so that sizes near it get the same scale.
	median, _ := math.Frexp(used[len(used)/2])
	scales := make([]float32, in)
	for i, size := range sizes {
		if size > 0 {
			_, exponent := math.Frexp(size / (median * math.Sqrt2))
			scales[i] = float32(math.Ldexp(1, min(max(exponent-2, -126), 127)))
		}
	}
	// A common scale that is far from 1 stays, to keep the product of a row's and an output's scale in range.
	if common := slices.Max(scales); slices.Min(scales) == common && common > 0x1p-20 && common < 0x1p20 {
		return nil
	}
	return scales
}

// inputSizes returns the root mean square of each input's weights. A few outputs
// with far larger weights than the rest would decide those alone, and by chance.
// In that case the smaller outputs count as if their weights were larger.
func inputSizes(weights []float32, in int) []float64 {
	out := len(weights) / in
	sizes := meanSquares(weights, slices.Repeat([]float64{1}, out))
	// An output's share is the mean of its squared weights, each divided by that input's mean square. The usual share is 1.
	shares, squares := make([]float64, out), make([]float64, out)
	for o := range out {
		used := 0.0
		for i, w := range weights[o*in:][:in] {
			if square := float64(w) * float64(w); w != 0 {
				shares[o], squares[o], used = shares[o]+square/sizes[i], squares[o]+square, used+1
			}
		}
		shares[o], squares[o] = shares[o]/float64(in), squares[o]/max(used, 1)
	}
	if largest := slices.Max(shares); largest > float64(out)/16 && largest > 16*upperQuartile(shares) {
		usual, largest := upperQuartile(squares), slices.Max(squares)
		for o, square := range squares {
			squares[o] = largest / max(square, usual)
		}
		sizes = meanSquares(weights, squares)
	}
	for i, square := range sizes {
		sizes[i] = math.Sqrt(square)
	}
	return sizes
}

// meanSquares returns the mean for each input of its squared weights, times a factor for each output.
func meanSquares(weights []float32, factors []float64) []float64 {
	means := make([]float64, len(weights)/len(factors))
	for o, factor := range factors {
		factor /= float64(len(factors))
		for i, w := range weights[o*len(means):][:len(means)] {
			means[i] += float64(float64(w) * float64(w) * factor)
		}
	}
	return means
}

// upperQuartile leaves out zeros, but there must be some other value.
func upperQuartile(values []float64) float64 {
	sorted := sortedNonzeros(values)
	return sorted[(len(sorted)-1)*3/4]
}

func sortedNonzeros(values []float64) []float64 {
	return slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(v float64) bool { return v == 0 })
}

// roundWeights sets each of w.Scales so that the output's integers reach either
// the largest magnitude or the Euclidean length, and returns the integers.
func roundWeights[I int8 | int16](w *IntegerWeights, weights []float32, largest, length float64) []I {
	factors := slices.Repeat([]float64{1}, w.In)
	for i, scale := range w.InputScales {
		if scale != 0 {
			factors[i] = 1 / float64(scale)
		}
	}
	integers := make([]I, len(weights))
	for o := range w.Out {
		row := weights[o*w.In:][:w.In]
		var peak, squares float64
		for i, weight := range row {
			v := math.Abs(float64(weight) * factors[i])
			if squares += v * v; v > peak {
				peak = v
			}
		}
		if peak == 0 {
			continue
		}
		w.Scales[o] = float32(max(peak/largest, math.Sqrt(squares)/length, 0x1p-126))
		reciprocal := 1 / float64(w.Scales[o])
		for i, weight := range row {
			integers[o*w.In+i] = I(nearest(float64(float64(weight)*factors[i]*reciprocal), 0))
		}
	}
	return integers
}
