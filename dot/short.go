package dot

// A short product takes no longer than the calls that lead to it, so [Product]
// is compiled into its caller and goes from there straight to the kernel.
// Product and productKernel are too large for the compiler to inline as they
// are. Each therefore wraps its body in a closure that it calls at once: the
// wrapper is small enough, and a closure that is called once may be ten times as large.

// directLength is the longest product that goes straight to the kernel, and so
// must be too short for pathFor to matter. The kernel has a stack check of its
// own, so the runtime can stop a loop of such calls.
var directLength = directLengthOn(best)

func directLengthOn(p Path) uint {
	if p == Generic {
		return 0
	}
	return 2048
}

// productOfFour adds one to four products in the order of the SIMD paths.
// Converting each stops the compiler from fusing it with the addition.
func productOfFour[T Float](a, b []T) T {
	even, odd := T(a[0]*b[0]), T(0)
	if len(a) > 1 {
		odd = T(a[1] * b[1])
	}
	if len(a) > 2 {
		even += T(a[2] * b[2])
	}
	if len(a) > 3 {
		odd += T(a[3] * b[3])
	}
	return even + odd + 0 // turns −0 into +0
}
