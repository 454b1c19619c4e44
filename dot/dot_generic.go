package dot

// productGeneric keeps eight partial sums, enough to hide the latency of an
// addition. Converting each product stops the compiler from fusing it with the
// addition, so the result is the same on every architecture.
func productGeneric[T Float](a, b []T) T {
	var s0, s1, s2, s3, s4, s5, s6, s7 T
	for len(a) >= 8 && len(b) >= 8 {
		s0 += T(a[0] * b[0])
		s1 += T(a[1] * b[1])
		s2 += T(a[2] * b[2])
		s3 += T(a[3] * b[3])
		s4 += T(a[4] * b[4])
		s5 += T(a[5] * b[5])
		s6 += T(a[6] * b[6])
		s7 += T(a[7] * b[7])
		a, b = a[8:], b[8:]
	}
	sum := ((s0 + s4) + (s2 + s6)) + ((s1 + s5) + (s3 + s7))
	b = b[:len(a)]
	for i, x := range a {
		sum += T(x * b[i])
	}
	return sum
}
