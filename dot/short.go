package dot

// A short product takes no longer than the calls that lead to it, so [Product]
// is compiled into its caller and goes from there straight to the kernel.
// Product and productKernel are too large for the compiler to inline as they
// are. Each therefore wraps its body in a closure that it calls at once: the
// wrapper is small enough, and a closure that is called once may be ten times as large.

// directLength is the longest product that goes straight to the kernel, and so
// must be too short for pathFor to matter. The kernels have a stack check of their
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

// productOfSeven is productOfFour for five to seven products, which are less than a vector of float32.
func productOfSeven[T Float](a, b []T) T {
	b = b[:len(a)]
	s0, s1, s2, s3 := T(a[4]*b[4])+T(a[0]*b[0]), T(a[1]*b[1]), T(a[2]*b[2]), T(a[3]*b[3])
	if len(a) > 5 {
		s1 += T(a[5] * b[5])
		if len(a) > 6 {
			s2 += T(a[6] * b[6])
		}
	}
	return (s0 + s2) + (s1 + s3) + 0
}
