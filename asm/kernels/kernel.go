// Package kernels describes every kernel once, for all instruction sets and
// both element types. The contracts are with the Go code that calls them, in
// the packages dot, internal/kernel and train/internal/kernel.
package kernels

import (
	"math/bits"
	"slices"

	"github.com/fastforward/fastforward/asm/vector"
)

// A Kernel is a description from which one function is made for each
// instruction set and element type.
type Kernel struct {
	Name     string
	Slot     string // the field of kernel.Set that holds the function, if any
	Params   []vector.Param
	Result   *vector.Param
	Describe func(b *vector.Builder)

	Float32Only bool
	Preemptible bool // for a kernel that users' loops call with no Go function between
}

func params(pointers, integers, elements []string) []vector.Param {
	return slices.Concat(
		vector.Params(vector.Pointer, pointers...),
		vector.Params(vector.Integer, integers...),
		vector.Params(vector.Element, elements...))
}

// recordParams is params for a kernel whose last pointers are to records.
func recordParams(pointers []string, records []vector.Param, integers []string) []vector.Param {
	return slices.Concat(params(pointers, nil, nil), records, params(nil, integers, nil))
}

// zeros returns n registers that start out as 0.
func zeros(b *vector.Builder, n int) []vector.Reg {
	regs := make([]vector.Reg, n)
	for i := range regs {
		regs[i] = b.Variable(b.Const(0))
	}
	return regs
}

// A combiner is a commutative operation.
type combiner func(x, y vector.Vec) vector.Vec

// foldRegisters adds the upper half of the registers to the lower half
// until one is left. With foldLanes after it, partial results are paired in the
// same way whatever the vector width. Rotating the registers changes nothing, and
// those that are missing from a power of two count as zero.
func foldRegisters(b *vector.Builder, regs []vector.Reg) vector.Vec {
	for half := 1 << bits.Len(uint(len(regs)-1)) / 2; half > 0; half /= 2 {
		for i := range len(regs) - half {
			b.Do(vector.Add, regs[i], regs[i], regs[i+half])
		}
		regs = regs[:half]
	}
	return vector.Of(regs[0])
}

// foldLanes leaves the combination of the first lanes, a power of two, in each of them.
func foldLanes(b *vector.Builder, v vector.Vec, lanes int, combine combiner) vector.Vec {
	for distance := lanes / 2; distance > 0; distance /= 2 {
		v = combine(v, swapped(b, v, distance))
	}
	return v
}

func swapped(b *vector.Builder, v vector.Vec, distance int) vector.Vec {
	return b.Eval(func(dst vector.Reg) { b.Swap(dst, b.Reg(v), distance) })
}

// A cursor is the position of a sweep: on a whole vector, or on the tail.
type cursor struct {
	b      *vector.Builder
	offset int
	onTail bool
	tail   vector.Tail
}

func (c cursor) read(p vector.Int) vector.Vec {
	if c.onTail {
		return c.b.Eval(func(dst vector.Reg) { c.b.LoadTail(dst, vector.At(p, c.offset), c.tail) })
	}
	return c.b.Read(vector.At(p, c.offset))
}

func (c cursor) write(p vector.Int, v vector.Vec) {
	if c.onTail {
		c.b.StoreTail(vector.At(p, c.offset), c.b.Reg(v), c.tail)
	} else {
		c.b.Store(vector.At(p, c.offset), c.b.Reg(v))
	}
}

// pad replaces the lanes beyond the end with a constant.
func (c cursor) pad(v vector.Vec, constant float64) vector.Vec {
	if c.onTail {
		return c.b.Where(c.b.TailMask(c.tail), v, c.b.Const(constant))
	}
	return v
}

// sweep visits n elements, a vector at a time. It uses up n and the pointers.
func sweep(b *vector.Builder, n vector.Int, pointers []vector.Int, visit func(cursor)) {
	b.InSteps(n, b.Lanes, func() {
		visit(cursor{b: b})
		for _, p := range pointers {
			b.Advance(p, b.Bytes)
		}
	})
	b.Unless(n, vector.Equal, 0, func() { visit(cursor{b: b, onTail: true, tail: b.NewTail(n)}) })
}

// sweepInPairs takes over the start of a float32 sweep, with the instructions of two
// vectors interleaved. It hands what they gave to collect, and leaves the rest in n.
func sweepInPairs(b *vector.Builder, n vector.Int, pointers []vector.Int, visit func(cursor) vec, collect func([]vec)) {
	if b.Size != 4 {
		return
	}
	b.InSteps(n, 2*b.Lanes, func() {
		collect(b.Interleave(2, func(i int) vec { return visit(cursor{b: b, offset: i * b.Bytes}) }))
		for _, p := range pointers {
			b.Advance(p, 2*b.Bytes)
		}
	})
}

// fitsTwoExponentials reports whether the registers suffice for a pair of long expressions. AVX2's do not.
func fitsTwoExponentials(b *vector.Builder) bool { return b.Target().Registers >= 32 }

// dealOut visits n elements a vector at a time, and gives the vectors to the
// slots in turn. After each full round, advance must move the pointers on.
func dealOut(b *vector.Builder, n vector.Int, slots int, visit func(slot int, c cursor), advance func()) {
	b.InSteps(n, slots*b.Lanes, func() {
		for slot := range slots {
			visit(slot, cursor{b: b, offset: slot * b.Bytes})
		}
		advance()
	})
	done := b.NewLabel("dealt")
	for slot := range slots {
		b.JumpIf(n, vector.Equal, 0, done)
		tail := func() { visit(slot, cursor{b: b, offset: slot * b.Bytes, onTail: true, tail: b.NewTail(n)}) }
		if slot == slots-1 {
			tail()
			break
		}
		b.Unless(n, vector.GreaterOrEqual, b.Lanes, func() {
			tail()
			b.Jump(done)
		})
		visit(slot, cursor{b: b, offset: slot * b.Bytes})
		b.Advance(n, -b.Lanes)
	}
	b.Mark(done)
}
