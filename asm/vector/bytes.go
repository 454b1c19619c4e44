package vector

// Bytes is the arithmetic on signed bytes that only some back ends have. Their
// vectors hold 16 bytes, and the sums are 32-bit integers, which wrap.
type Bytes interface {
	// AddQuads adds to each lane of sum the dot product of that lane of weights with one lane of factors.
	AddQuads(sum, weights, factors Reg, lane int)
	// AddMatrixProduct adds the dot product of half i of a and half j of b to lane 2i + j of sum.
	AddMatrixProduct(sum, a, b Reg)
	// LoadHalves reads 8 bytes from each of one or two addresses. A missing half is 0.
	LoadHalves(dst Reg, halves ...Addr)
	// EvenThenOdd puts the even bytes of v in the first half of dst, and the odd ones in the second.
	EvenThenOdd(dst, v Reg)
	// AddPairs adds the two int16 in each lane of v to that lane of sum.
	AddPairs(sum, v Reg)
}
