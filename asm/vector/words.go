package vector

// A Product is a way to multiply a vector of weights by one factor, which is 32
// bits of a row or one float64, and add the result to a vector of sums.
type Product int

// The products. In all but the first the sums are 32-bit integers, which wrap.
const (
	Floats     Product = iota // as AddScaled
	Pairs                     // two int16 weights by two int16 inputs
	BytePairs                 // the same, with weights that are widened from int8 as they are loaded
	FusedPairs                // Pairs in one instruction: VPDPWSSD
	Quads                     // four int8 weights by four bytes, unsigned for VPDPBUSD and signed for SDOT
	Wholes                    // one int32 by another
)

// Stored returns how much memory holds the weights that fill some bytes of registers.
func (p Product) Stored(bytes int) int {
	if p == BytePairs {
		return bytes / 2
	}
	return bytes
}

// Words is what integer layers need of a [Machine]. It takes the lanes of a
// float32 function for 32-bit integers.
type Words interface {
	// LoadWeights reads a vector for Accumulate. On x86 each lane holds the
	// weights of one sum. So it does on NEON, except that pairs are split: the
	// first weights of the four sums come before the second ones.
	LoadWeights(p Product, dst Reg, a Addr)
	// Accumulate adds a product to sum. The factor comes from LoadFactor.
	Accumulate(p Product, sum, weights, factor Reg)
	AccumulateFrom(p Product, sum Reg, weights Addr, factor Reg)

	// MultiplyFrom sets dst to the floats at a times those of b.
	MultiplyFrom(dst Reg, a Addr, b Reg)
	MaxSigned(dst, a, b Reg)
	MaxUnsigned(dst, a, b Reg)
	ToFloat(dst, a Reg)
	// StoreLow writes the low 1 or 2 bytes of each lane, one after the other.
	StoreLow(a Addr, v Reg, bytes int)
	// LoadLow is the reverse of StoreLow. The lanes' other bytes become 0.
	LoadLow(dst Reg, a Addr, bytes int)

	// DivideFirst and SqrtFirst compute the first lane alone, which is quicker.
	DivideFirst(dst, a, b Reg)
	SqrtFirst(dst, a Reg)
}
