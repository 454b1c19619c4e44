package vector

import "math"

// A Builder writes one function for one element type. It adds expressions and
// control structures to a [Machine].
type Builder struct {
	Machine
	Flow
	Size  int                   // bytes in an element
	Lanes int                   // elements in a vector
	Bytes int                   // bytes in a vector
	held  func(bits uint64) Reg // see HoldConstants; gives 0 for any other constant
}

// Build emits a function whose body is written by describe.
func Build(m Machine, f Function, describe func(*Builder)) {
	bytes := m.Target().VectorBytes
	m.Begin(f)
	describe(&Builder{Machine: m, Flow: NewFlow(m, "skip"), Size: f.Size, Lanes: bytes / f.Size, Bytes: bytes})
	m.End()
}

// A Vec is the result of an expression, and never changes. Unless it is held, a
// constant is loaded anew for each use, so it does not tie up a register.
type Vec struct {
	reg  Reg
	bits uint64
}

// Of returns the value that r has until it is next written.
func Of(r Reg) Vec { return Vec{reg: r} }

// Bits returns the constant with the given representation.
func (b *Builder) Bits(bits uint64) Vec { return Vec{bits: bits} }

// BitsOf returns the representation of the element nearest to x.
func (b *Builder) BitsOf(x float64) uint64 {
	if b.Size == 4 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// Const returns the constant nearest to x.
func (b *Builder) Const(x float64) Vec { return b.Bits(b.BitsOf(x)) }

// ByType returns the one of two numbers that is meant for this element type.
func (b *Builder) ByType(float32, float64 float64) float64 {
	if b.Size == 4 {
		return float32
	}
	return float64
}

// Reg returns a register that holds v and must not be written.
func (b *Builder) Reg(v Vec) Reg {
	if v.reg != 0 {
		return v.reg
	}
	if b.held != nil && b.held(v.bits) != 0 {
		return b.held(v.bits)
	}
	return b.Variable(v)
}

// Variable returns a new register that starts out as v.
func (b *Builder) Variable(v Vec) Reg {
	r := b.NewReg()
	if v.reg == 0 {
		b.Constant(r, v.bits)
	} else {
		b.Move(r, v.reg)
	}
	return r
}

// Eval returns what emit leaves in a new register.
func (b *Builder) Eval(emit func(dst Reg)) Vec {
	r := b.NewReg()
	emit(r)
	return Of(r)
}

// Read loads a whole vector.
func (b *Builder) Read(a Addr) Vec { return b.Eval(func(dst Reg) { b.Load(dst, a) }) }

// Element reads one element into every lane.
func (b *Builder) Element(a Addr) Vec { return b.Eval(func(dst Reg) { b.Broadcast(dst, a) }) }

// Factor reads one element for AddScaled or Accumulate, into a new register.
func (b *Builder) Factor(a Addr) Reg { return b.Eval(func(dst Reg) { b.LoadFactor(dst, a) }).reg }

// Parameter returns an argument of the element type in every lane.
func (b *Builder) Parameter(name string) Vec {
	return b.Eval(func(dst Reg) { b.BroadcastArg(dst, name) })
}

// Op returns x op y.
func (b *Builder) Op(op Op, x, y Vec) Vec {
	return b.Eval(func(dst Reg) { b.Do(op, dst, b.Reg(x), b.Reg(y)) })
}

// Add returns x + y.
func (b *Builder) Add(x, y Vec) Vec { return b.Op(Add, x, y) }

// Sub returns x - y.
func (b *Builder) Sub(x, y Vec) Vec { return b.Op(Sub, x, y) }

// Mul returns x × y.
func (b *Builder) Mul(x, y Vec) Vec { return b.Op(Mul, x, y) }

// Div returns x / y.
func (b *Builder) Div(x, y Vec) Vec { return b.Op(Div, x, y) }

// MulAdd returns x×y + z, rounded once.
func (b *Builder) MulAdd(x, y, z Vec) Vec {
	sum := b.Variable(z)
	b.AddProduct(sum, b.Reg(x), b.Reg(y))
	return Of(sum)
}

// Root returns √x.
func (b *Builder) Root(x Vec) Vec { return b.Eval(func(dst Reg) { b.Sqrt(dst, b.Reg(x)) }) }

// Whole rounds x to a whole number.
func (b *Builder) Whole(x Vec, d Direction) Vec {
	return b.Eval(func(dst Reg) { b.Round(dst, b.Reg(x), d) })
}

// Shift shifts the representation of x to the left, or to the right if left is negative.
func (b *Builder) Shift(x Vec, left int) Vec {
	return b.Eval(func(dst Reg) { b.ShiftBits(dst, b.Reg(x), left) })
}

// Is compares x with y.
func (b *Builder) Is(x Vec, r Relation, y Vec) Mask { return b.Compare(b.Reg(x), r, b.Reg(y)) }

// Where returns x in the lanes of m, and y in the others.
func (b *Builder) Where(m Mask, x, y Vec) Vec {
	return b.Eval(func(dst Reg) { b.Select(dst, m, b.Reg(x), b.Reg(y)) })
}

// Copy returns a new register that starts out as x.
func (b *Builder) Copy(x Int) Int { return b.Address(At(x, 0)) }

// ByteArg loads an argument that counts elements, and converts it to bytes.
func (b *Builder) ByteArg(name string) Int {
	x := b.Arg(name)
	b.Scale(x, b.Size)
	return x
}
