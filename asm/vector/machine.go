// Package vector is the small language in which every kernel is written once.
// A back end implements [Machine]; kernels are written against [Builder].
//
// Each operation rounds as IEEE 754 says, on every back end, so a kernel that
// performs the same operations on each element gives the same bits everywhere.
package vector

// Registers are virtual: a back end assigns real ones when a function is
// complete, and fails if they do not suffice. None is numbered 0.
type (
	Int  int // a 64-bit integer or a pointer
	Reg  int // a vector
	Mask int // a truth value for each lane
	End  int // a count of leading lanes, up to a whole vector
	Tail int // a count of leading lanes, less than a whole vector
)

// A Label is a position in a function.
type Label string

// An Addr is Base + Index×Scale + Offset, in bytes. Index may be absent.
type Addr struct {
	Base, Index   Int
	Scale, Offset int
}

// At returns the address offset bytes after p.
func At(p Int, offset int) Addr { return Addr{Base: p, Offset: offset} }

// An Op is an operation on the lanes of two vectors.
type Op int

// The operations. The back ends disagree about AtLeast and AtMost when b is
// NaN, and about the sign of the result when a and b are zeros of both signs.
const (
	Add Op = iota
	Sub
	Mul
	Div
	AtLeast // max(a, b), or NaN when a is NaN
	AtMost  // min(a, b), or NaN when a is NaN
	And
	Or
	Xor
	AddBits // adds the lanes as integers
)

// A Relation compares vectors or integers. Only NotEqual holds for NaN.
type Relation int

// The relations.
const (
	Equal Relation = iota
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
)

// A Direction is a way of rounding to a whole number.
type Direction int

// The directions.
const (
	ToEven Direction = iota // the nearest, and the even one of two
	Down
	Up
	ToZero
)

// A Target describes an instruction set.
type Target struct {
	Name        string // as package dot spells the path
	VectorBytes int
	Registers   int // vector registers
	// Reach is how many rows one pointer and a stride can address: 1 where an
	// Addr cannot have an Index.
	Reach int
	// QuadOffset is what a byte of a row has subtracted from it for [Quads]: 128 where it is signed.
	QuadOffset int
	// Products lists the products of narrow integers that CPUs of this kind may have.
	Products []Product
	// HasBytes tells that the machine also implements [Bytes].
	HasBytes bool
}

// A Machine emits the functions of one assembly file.
type Machine interface {
	Target() Target

	// Begin starts a function, and End completes it.
	Begin(f Function)
	End()

	Integers
	Memory
	Lanes
	Shuffles
	Words
}

// Integers is the arguments, integer arithmetic and control flow of a [Machine].
type Integers interface {
	// Arg loads an integer or a pointer argument.
	Arg(name string) Int
	// Table returns the address of read-only data. The name identifies it in the file.
	Table(name string, data []byte) Int
	// Address returns a new register that holds a.
	Address(a Addr) Int
	// LoadInt and StoreInt move an unsigned integer of the size of an element.
	LoadInt(a Addr) Int
	StoreInt(a Addr, x Int)
	// LoadWord loads a Go int or pointer.
	LoadWord(a Addr) Int

	Advance(x Int, n int)    // x += n
	AddInt(x, y Int)         // x += y
	SubInt(x, y Int)         // x -= y
	Scale(x Int, factor int) // x *= factor, a positive number
	ShiftInt(x Int, n int)   // x >>= n

	Mark(l Label)
	Jump(l Label)
	JumpIf(x Int, r Relation, n int, l Label)
	JumpIfClear(x Int, bit int, l Label)
	// CountDown subtracts n from x, and jumps if x is still at least 0.
	CountDown(x Int, n int, l Label)

	Return()
	ReturnInt(x Int)
	ReturnLane(v Reg) // the first lane
}

// Memory is the loads and stores of a [Machine]. None needs alignment, and none
// touches a byte after the lanes it moves.
type Memory interface {
	Load(dst Reg, a Addr)
	Store(a Addr, v Reg)
	StoreLane(a Addr, v Reg) // the first lane
	BroadcastArg(dst Reg, name string)
	Constant(dst Reg, bits uint64)

	// NewTail prepares for moving count lanes, which may be 0.
	NewTail(count Int) Tail
	LoadTail(dst Reg, a Addr, t Tail) // the other lanes become 0
	StoreTail(a Addr, v Reg, t Tail)
	TailMask(t Tail) Mask

	// LoadEnd and then AlignEnd are a LoadTail without branches, which may also read the
	// vector before a. In between, the lanes are in an order of the back end's choosing.
	NewEnd(count Int) End
	LoadEnd(dst Reg, a Addr, e End)
	AlignEnd(v Reg, e End)

	// LoadFactor reads one element into the first lane, and into any others that AddScaled needs it in.
	LoadFactor(dst Reg, a Addr)
	// Prefetch starts to bring a line into the level-2 cache. Any address will do.
	Prefetch(a Addr)
	// Broadcast reads one element into every lane.
	Broadcast(dst Reg, a Addr)
}

// Lanes is the vector arithmetic of a [Machine].
type Lanes interface {
	NewReg() Reg
	Move(dst, src Reg)
	Do(op Op, dst, a, b Reg)
	Sqrt(dst, a Reg)
	Round(dst, a Reg, d Direction)  // to a whole number
	ShiftBits(dst, a Reg, left int) // a negative count shifts right and brings in zeros
	// FromInt sets every lane to x, converted to a float.
	FromInt(dst Reg, x Int)
	// CopySign gives a magnitude, whose sign bit must be clear, the sign of another number.
	CopySign(dst, magnitude, sign Reg)
	// MulByElement multiplies every lane of v by the element at a.
	MulByElement(dst, v Reg, a Addr)

	// These three add a product to sum, with one rounding.
	AddProduct(sum, a, b Reg)
	AddProductFrom(sum Reg, a Addr, b Reg)
	AddScaled(sum, a, factor Reg) // the factor comes from LoadFactor

	Compare(a Reg, r Relation, b Reg) Mask
	Select(dst Reg, m Mask, ifTrue, ifFalse Reg)
	// JumpIfAll jumps if the mask holds in every lane.
	JumpIfAll(m Mask, l Label)
}
