package vector

import (
	"fmt"
	"math"
)

// A Builder writes one function for one element type. It adds expressions and
// control structures to a [Machine].
type Builder struct {
	Machine
	Size   int // bytes in an element
	Lanes  int // elements in a vector
	Bytes  int // bytes in a vector
	labels int
	held   func(bits uint64) Reg // see HoldConstants; gives 0 for any other constant
}

// Build emits a function whose body is written by describe.
func Build(m Machine, f Function, describe func(*Builder)) {
	bytes := m.Target().VectorBytes
	m.Begin(f)
	describe(&Builder{Machine: m, Size: f.Size, Lanes: bytes / f.Size, Bytes: bytes})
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

// NewLabel returns a label that is unique in the function.
func (b *Builder) NewLabel(name string) Label {
	b.labels++
	return Label(fmt.Sprint(name, b.labels))
}

// Copy returns a new register that starts out as x.
func (b *Builder) Copy(x Int) Int { return b.Address(At(x, 0)) }

// ByteArg loads an argument that counts elements, and converts it to bytes.
func (b *Builder) ByteArg(name string) Int {
	x := b.Arg(name)
	b.Scale(x, b.Size)
	return x
}

// Unless runs body unless x is in the relation to n.
func (b *Builder) Unless(x Int, r Relation, n int, body func()) {
	skip := b.NewLabel("skip")
	b.JumpIf(x, r, n, skip)
	body()
	b.Mark(skip)
}

// IfSet runs body if a bit of x is set.
func (b *Builder) IfSet(x Int, bit int, body func()) {
	skip := b.NewLabel("skip")
	b.JumpIfClear(x, bit, skip)
	body()
	b.Mark(skip)
}

// Repeat runs body n times, which is at least once, and uses n up.
func (b *Builder) Repeat(n Int, body func()) {
	loop := b.NewLabel("loop")
	b.Advance(n, -1)
	b.Mark(loop)
	body()
	b.CountDown(n, 1, loop)
}

// InSteps runs body once for each whole step in n, and leaves the remainder in n.
func (b *Builder) InSteps(n Int, step int, body func()) {
	b.Unless(n, Less, step, func() {
		loop := b.NewLabel("loop")
		b.Advance(n, -step)
		b.Mark(loop)
		body()
		b.CountDown(n, step, loop)
		b.Advance(n, step)
	})
}

// Strided addresses rows that lie a fixed distance apart, with as few pointers
// as the target allows.
type Strided struct {
	b        *Builder
	pointers []Int
	stride   Int
}

// Strided addresses a number of rows from first, which it takes over.
func (b *Builder) Strided(first, stride Int, rows int) Strided {
	s, reach := Strided{b, []Int{first}, stride}, b.Target().Reach
	for row := reach; row < rows; row += reach {
		next := b.Address(s.At(row-1, 0))
		b.AddInt(next, stride)
		s.pointers = append(s.pointers, next)
	}
	return s
}

// From addresses other rows that lie as far apart as those of s.
func (s Strided) From(first Int, rows int) Strided { return s.b.Strided(first, s.stride, rows) }

// At returns the address offset bytes into a row.
func (s Strided) At(row, offset int) Addr {
	reach := s.b.Target().Reach
	a := At(s.pointers[row/reach], offset)
	if row%reach > 0 {
		a.Index, a.Scale = s.stride, row%reach
	}
	return a
}

// Advance moves all the rows on by n bytes.
func (s Strided) Advance(n int) {
	for _, p := range s.pointers {
		s.b.Advance(p, n)
	}
}
