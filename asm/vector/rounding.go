package vector

// Rounding is the part of a [Machine] that rounds lanes and moves them about.
type Rounding interface {
	// Round rounds each lane to a whole number.
	Round(dst, a Reg, d Direction)
	// CopySign gives a magnitude, whose sign bit must be clear, the sign of another number.
	CopySign(dst, magnitude, sign Reg)
	// JumpIfAll jumps if the mask holds in every lane.
	JumpIfAll(m Mask, l Label)
	// LoadWord loads a Go int.
	LoadWord(a Addr) Int
	// MulByElement multiplies every lane of v by the element at a.
	MulByElement(dst, v Reg, a Addr)

	// Exchange cuts a and b into runs of distance lanes, a power of two. It
	// interleaves the even runs of the two in low, and the odd runs in high:
	//
	//	a0 a1 a2 a3, b0 b1 b2 b3  →  a0 b0 a2 b2, a1 b1 a3 b3
	Exchange(low, high, a, b Reg, distance int)

	// NewOrder prepares for reading a table that fills one or two vectors. The
	// indices are integers, and count modulo the lanes of the table.
	NewOrder(indices Reg, vectors int) Order
	// Permute sets each lane to the lane of the table that the order names. Only
	// targets whose vectors have 16 bytes take a table of two.
	Permute(dst Reg, table []Reg, o Order)
}

// An Order is lane indices in the form that a back end needs.
type Order []Reg

// A Direction is a way of rounding to a whole number.
type Direction int

// The directions.
const (
	ToEven Direction = iota // the nearest, and the even one of two
	Down
	Up
	ToZero
)

// Whole rounds x to a whole number.
func (b *Builder) Whole(x Vec, d Direction) Vec {
	return b.Eval(func(dst Reg) { b.Round(dst, b.Reg(x), d) })
}

// UnlessAll runs body unless the mask holds in every lane.
func (b *Builder) UnlessAll(m Mask, body func()) {
	skip := b.NewLabel("skip")
	b.JumpIfAll(m, skip)
	body()
	b.Mark(skip)
}
