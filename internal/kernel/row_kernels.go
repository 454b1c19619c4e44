package kernel

import "github.com/fastforward/fastforward/dot"

// rowKernels are the kernels of a [Set] that are not part of a dense layer.
type rowKernels[T dot.Float] struct {
	functions          [functionCount]func(dst, src *T, n int, a, b T)
	sine               sineKernel[T] // of which Sin and Cos are made
	operators          [operatorCount]operatorKernel[T]
	affine, affineReLU affineKernel[T]
	lstmCell           lstmKernel[T]

	rowFunctions [rowFunctionCount]rowKernel[T]
	packed       [rowFunctionCount]packedKernel[T]
	across       [rowFunctionCount]acrossKernel[T]
	// sumShortRows is Sum for rows of at most a cache line, and reads a whole line from each.
	// Their number is a multiple of the lanes.
	sumShortRows func(dst, src *T, width, rows int, a T)
	productSums  productSumsKernel[T]
	stripSums    stripSumsKernel[T]
	// skipUpTo skips elements that are at most the bound. It may stop up to a vector early.
	skipUpTo func(src *T, n int, bound T) (left int)

	strips         [2]stripKernel[T] // of one vector and of two
	chains         chainsKernel[T]
	transposeStrip transposeKernel[T]

	copySpans spansKernel[T]
	transpose func(dst, src *T, rows, columns, dstStride, srcStride int)
	fetch     fetchKernel[T]
	stretch   stretchKernel[T]
}

// complete gives a SIMD path the kernels that are not assembly alone.
func (k *rowKernels[T]) complete() {
	k.functions[Sin], k.functions[Cos] = finishSine(k.sine, 0), finishSine(k.sine, 1)
	k.operators[Remainder] = operatorGeneric[T](operatorTwins[Remainder])
	if sizeOf[T]() == 8 {
		k.useExactForRough()
	}
}

func (k *rowKernels[T]) useExactForRough() {
	for f, rough := range roughFunctions {
		k.functions[rough] = k.functions[f]
	}
}
