package kernels

import "github.com/fastforward/fastforward/asm/vector"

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

// A part is a count of leading lanes that, unlike a tail, may be all of them.
type part struct {
	b     *vector.Builder
	count vector.Int
	tail  vector.Tail
}

func newPart(b *vector.Builder, count vector.Int) part { return part{b, count, b.NewTail(count)} }

func (p part) load(dst vector.Reg, a vector.Addr) {
	p.b.IfAtLeast(p.count, p.b.Lanes, func() { p.b.Load(dst, a) }, func() { p.b.LoadTail(dst, a, p.tail) })
}

func (p part) store(v vector.Reg, a vector.Addr) {
	p.b.IfAtLeast(p.count, p.b.Lanes, func() { p.b.Store(a, v) }, func() { p.b.StoreTail(a, v, p.tail) })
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

// transform sets n elements at the first pointer to f of those at the others,
// and uses up n and the pointers. Unlike sweep it emits f only once: the tail
// jumps into the loop after the loads, and out of it before the store.
func transform(b *vector.Builder, n vector.Int, pointers []vector.Int, f func([]vec) vec) {
	whole, compute, loadTail := b.NewLabel("whole"), b.NewLabel("compute"), b.NewLabel("loadTail")
	storeTail, done := b.NewLabel("storeTail"), b.NewLabel("done")
	b.JumpIf(n, vector.Less, b.Lanes, loadTail)
	b.Mark(whole)
	var operands []vec
	for _, p := range pointers[1:] {
		operands = append(operands, b.Read(vector.At(p, 0)))
	}
	b.Mark(compute)
	result := b.Reg(f(operands))
	b.JumpIf(n, vector.Less, b.Lanes, storeTail)
	b.Store(vector.At(pointers[0], 0), result)
	for _, p := range pointers {
		b.Advance(p, b.Bytes)
	}
	b.Advance(n, -b.Lanes)
	b.JumpIf(n, vector.GreaterOrEqual, b.Lanes, whole)

	b.Mark(loadTail)
	b.JumpIf(n, vector.Equal, 0, done)
	tail := b.NewTail(n)
	for i, p := range pointers[1:] {
		b.LoadTail(b.Reg(operands[i]), vector.At(p, 0), tail)
	}
	b.Jump(compute)

	b.Mark(storeTail)
	b.StoreTail(vector.At(pointers[0], 0), result, b.NewTail(n))
	b.Mark(done)
}

// inSquares runs body for each vector's worth of n, and for a remainder. In body, n is what is left to do.
func inSquares(b *vector.Builder, n vector.Int, body func()) {
	loop := b.NewLabel("squares")
	b.Mark(loop)
	body()
	b.Advance(n, -b.Lanes)
	b.JumpIf(n, vector.Greater, 0, loop)
}

// eachRowOf visits copies of two pointers in each of the rows, and uses the pointers up.
func eachRowOf(b *vector.Builder, dst, src vector.Int, visit func(dst, src vector.Int)) {
	dstStride, srcStride := b.ByteArg("dstStride"), b.ByteArg("srcStride")
	b.Repeat(b.Arg("rows"), func() {
		visit(b.Copy(dst), b.Copy(src))
		b.AddInt(dst, dstStride)
		b.AddInt(src, srcStride)
	})
}
