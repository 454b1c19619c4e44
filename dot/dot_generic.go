package dot

// productGeneric keeps four partial sums, which hide the latency of an addition
// and still fit the registers. Converting each product stops the compiler from
// fusing it with the addition, so the result is the same on every architecture.
func productGeneric[T Float](a, b []T) T {
	var s0, s1, s2, s3 T
	for len(a) >= 8 && len(b) >= 8 {
		s0 += T(a[0]*b[0]) + T(a[4]*b[4])
		s1 += T(a[1]*b[1]) + T(a[5]*b[5])
		s2 += T(a[2]*b[2]) + T(a[6]*b[6])
		s3 += T(a[3]*b[3]) + T(a[7]*b[7])
		a, b = a[8:], b[8:]
	}
	sum := (s0 + s2) + (s1 + s3)
	b = b[:len(a)]
	for i, x := range a {
		sum += T(x * b[i])
	}
	return sum
}
