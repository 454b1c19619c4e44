package dot

// A short product takes no longer than the calls that lead to it, so [Product]
// is compiled into its caller and goes from there straight to the kernel.
// Product, productKernel and productOfFew are too large for the compiler to inline
// as they are. Each wraps its body in a closure that it calls at once: the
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

// productOfFew adds one to seven products, less than a vector of float32, in the order
// of the SIMD paths. Converting each stops the compiler from fusing it with the addition.
func productOfFew[T Float](a, b []T) T {
	return func() T {
		b := b[:len(a)]
		term := func(i int) T { return T(a[i] * b[i]) }
		if len(a) < 4 {
			sum := term(0)
			if len(a) > 2 {
				sum += term(2)
			}
			if len(a) > 1 {
				sum += term(1)
			}
			return sum + 0 // turns −0 into +0
		}
		s0, s1, s2, s3 := term(0), term(1), term(2), term(3)
		if len(a) > 4 {
			s0 += term(4)
			if len(a) > 5 {
				s1 += term(5)
			}
			if len(a) > 6 {
				s2 += term(6)
			}
		}
		return (s0 + s2) + (s1 + s3) + 0
	}()
}
