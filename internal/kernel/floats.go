package kernel

import (
	"math"

	"github.com/fastforward/fastforward/dot"
)

func isNaN[T dot.Float](x T) bool { return x != x }

func notFinite(x float32) bool { return x*0 != 0 }

func smallestNormal[T dot.Float]() float64 {
	if sizeOf[T]() == 4 {
		return 0x1p-126
	}
	return 0x1p-1022
}

// nearest returns the integer nearest to x + offset, or the even one of two. It
// adds a number so large that no bits are left for a fraction.
func nearest(x float64, offset int32) int32 {
	return int32(math.Float64bits(x + (0x1.8p52 + float64(offset))))
}

// horner evaluates a polynomial whose constant term is first.
func horner(coefficients []float64, x float64) (y float64) {
	for i := len(coefficients) - 1; i >= 0; i-- {
		y = math.FMA(y, x, coefficients[i])
	}
	return y
}
