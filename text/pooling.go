package text

import "math"

// A Pooling makes one vector of those of a text's tokens. The names are sentence-transformers'.
type Pooling string

// The poolings.
const (
	Mean         Pooling = "mean"
	FirstToken   Pooling = "cls"
	LastToken    Pooling = "lasttoken"
	Max          Pooling = "max"
	MeanSqrtLen  Pooling = "mean_sqrt_len_tokens" // the sum, divided by the root of the number of tokens
	WeightedMean Pooling = "weightedmean"         // each token counts as much as its position, from 1
)

// pool reduces vectors as wide as dst, without the first skip of them. Of none it gives zeros.
func (p Pooling) pool(dst, vectors []float32, skip int) {
	width := len(dst)
	count := len(vectors) / width
	if clear(dst); count <= skip {
		return
	}
	switch p {
	case FirstToken:
		copy(dst, vectors[skip*width:])
	case LastToken:
		copy(dst, vectors[(count-1)*width:])
	case Max:
		copy(dst, vectors[skip*width:])
		for t := skip + 1; t < count; t++ {
			for i, x := range vectors[t*width:][:width] {
				dst[i] = max(dst[i], x)
			}
		}
	default:
		var total float32
		for t := skip; t < count; t++ {
			weight := float32(1)
			if p == WeightedMean {
				weight = float32(t + 1)
			}
			total += weight
			for i, x := range vectors[t*width:][:width] {
				dst[i] += float32(weight * x) // unfused, for the same bits on every CPU
			}
		}
		if p == MeanSqrtLen {
			total = float32(math.Sqrt(float64(total)))
		}
		for i := range dst {
			dst[i] /= total
		}
	}
}
