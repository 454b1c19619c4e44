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

// WeightBytes returns how many bytes of memory hold the weights for a lane of the given size.
func (p Product) WeightBytes(size int) int {
	if p == BytePairs {
		return size / 2
	}
	return size
}

// Words is what integer layers need of a [Machine]. It takes the lanes of a
// float32 function for 32-bit integers.
type Words interface {
	// Products lists the products of narrow integers that the target may have.
	Products() []Product
	// LoadWeights reads a vector for Accumulate. On x86 each lane holds the
	// weights of one sum. So it does on NEON, except that pairs are split: the
	// first weights of the four sums come before the second ones.
	LoadWeights(p Product, dst Reg, a Addr)
	// Accumulate adds a product to sum. The factor comes from LoadFactor.
	Accumulate(p Product, sum, weights, factor Reg)
	AccumulateFrom(p Product, sum Reg, weights Addr, factor Reg)

	MaxSigned(dst, a, b Reg)
	MaxUnsigned(dst, a, b Reg)
	ToFloat(dst, a Reg)
	// StoreLow writes the low 1 or 2 bytes of each lane, one after the other.
	StoreLow(a Addr, v Reg, bytes int)

	// DivideFirst and SqrtFirst compute the first lane alone, which is quicker.
	DivideFirst(dst, a, b Reg)
	SqrtFirst(dst, a Reg)
}
