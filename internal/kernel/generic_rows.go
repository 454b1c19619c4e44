package kernel

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// useGenericRows fills in the plain Go twins of the kernels that work on whole rows.
func (k *rowKernels[T]) useGenericRows() {
	largest := func(x []T) T { return slices.Max(x) + 0 }
	k.rowFunctions = [...]rowKernel[T]{
		Softmax:     rowsGeneric(0, func(out, x []T, _ T) bool { softmaxGeneric(out, x); return true }),
		LogSoftmax:  rowsGeneric(0, func(out, x []T, _ T) bool { logSoftmaxGeneric(out, x); return true }),
		Standardize: rowsGeneric(0, standardizeGeneric[T]),
		Sum:         rowsGeneric(1, func(out, x []T, a T) bool { out[0] = T(sum(x) / float64(a)); return true }),
		Largest:     rowsGeneric(1, func(out, x []T, _ T) bool { out[0] = largest(x); return true }),
		firstLargest: rowsGeneric(2, func(out, x []T, _ T) bool {
			if out[0] = largest(x); isNaN(out[0]) {
				out[1] = out[0]
			} else {
				out[1] = T(slices.Index(x, out[0]))
			}
			return true
		}),
	}
	k.across[Sum], k.across[Largest] = sumAcrossGeneric[T], largestAcrossGeneric[T]
	k.productSums, k.fetch = productSumsGeneric[T], fetchGeneric[T]
	k.chains, k.skipUpTo, k.copySpans, k.stretch = chainsGeneric[T], skipUpToGeneric[T], copySpansGeneric[T], stretchGeneric[T]
}

// rowsGeneric makes a kernel of a function of one row. It has the given outputs, or for 0 one for each element.
func rowsGeneric[T dot.Float](outputs int, twin func(out, x []T, a T) (done bool)) rowKernel[T] {
	return func(dst, src *T, width, rows, stride int, a T) int {
		for r := range rows {
			if !twin(row(dst, r*cmp.Or(outputs, stride), cmp.Or(outputs, width)), row(src, r*stride, width), a) {
				return rows - r
			}
		}
		return 0
	}
}

func sum[T dot.Float](x []T) (total float64) {
	for _, v := range x {
		total += float64(v)
	}
	return total
}

func softmaxGeneric[T dot.Float](out, x []T) {
	largest := slices.Max(x)
	for i, v := range x {
		out[i] = T(math.Exp(float64(v - largest)))
	}
	total := T(sum(out))
	for i := range out {
		out[i] /= total
	}
}

func logSoftmaxGeneric[T dot.Float](out, x []T) {
	largest, total := slices.Max(x), 0.0
	for _, v := range x {
		total += math.Exp(float64(v - largest))
	}
	logTotal := T(math.Log(total))
	for i, v := range x {
		out[i] = v - largest - logTotal
	}
}

func standardizeGeneric[T dot.Float](out, x []T, epsilon T) (finite bool) {
	n := float64(len(x))
	mean, correction, squares := sum(x)/n, 0.0, 0.0
	for _, v := range x {
		correction += float64(v) - mean
	}
	centred := func(v T) float64 { return float64(v) - mean - correction/n }
	for _, v := range x {
		squares += centred(v) * centred(v)
	}
	deviation := math.Sqrt(squares/n + float64(epsilon))
	if !(deviation <= math.MaxFloat64) {
		return false
	}
	for i, v := range x {
		out[i] = T(centred(v) / deviation)
	}
	return true
}

func sumAcrossGeneric[T dot.Float](dst, src *T, columns, group, stride, resume int, a T) {
	out, x := unsafe.Slice(dst, columns), unsafe.Slice(src, (group-1)*stride+columns)
	for i := range out {
		total := 0.0
		for j := i; j < len(x); j += stride {
			total += float64(x[j])
		}
		if resume == 1 {
			out[i] = (out[i] + T(total)) / a
		} else {
			out[i] = T(total / float64(a))
		}
	}
}

func largestAcrossGeneric[T dot.Float](dst, src *T, columns, group, stride, resume int, _ T) {
	out := unsafe.Slice(dst, columns)
	if resume == 0 {
		copy(out, row(src, 0, columns))
	}
	for r := range group {
		for i, x := range row(src, r*stride, columns) {
			out[i] = max(out[i], x) + 0
		}
	}
}

func skipUpToGeneric[T dot.Float](src *T, n int, bound T) (left int) {
	for i, x := range unsafe.Slice(src, n) {
		if x > bound || isNaN(x) {
			return n - i
		}
	}
	return 0
}

func copySpansGeneric[T dot.Float](dst, src *T, spans *Span, count, rows, dstStride, srcStride int) {
	for _, span := range unsafe.Slice(spans, count) {
		for r := range rows {
			copy(row(dst, r*dstStride+span.To, span.Length), row(src, r*srcStride+span.From, span.Length))
		}
	}
}

func stretchGeneric[T dot.Float](dst, src *T, length, repeat, rows, dstStride, srcStride int) {
	for r := range rows {
		for i, x := range row(src, r*srcStride, length) {
			run := row(dst, r*dstStride+i*repeat, repeat)
			for j := range run {
				run[j] = x
			}
		}
	}
}

func chainsGeneric[T dot.Float](dst, a, b *T, count, depth, aStride, bStride, resume int) {
	out := unsafe.Slice(dst, count)
	if resume == 0 {
		clear(out)
	}
	for i := range out {
		out[i] = chainGeneric(out[i], row(a, i*aStride, depth), row(b, i*bStride, depth))
	}
}

func chainGeneric[T dot.Float](sum T, a, b []T) T {
	for i, x := range a {
		sum += T(x * b[i])
	}
	return sum
}

func multiplyGeneric[T dot.Float](dst, a, b []T, p matMulShape) {
	clear(dst)
	for i := range p.m {
		out, x := dst[i*p.n:][:p.n], a[i*p.k:][:p.k]
		if p.transposed {
			for j := range out {
				out[j] = chainGeneric(0, x, b[j*p.k:])
			}
			continue
		}
		for l, scale := range x {
			for j, z := range b[l*p.n:][:p.n] {
				out[j] += T(scale * z)
			}
		}
	}
}
