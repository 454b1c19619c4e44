package kernels

import "github.com/fastforward/fastforward/asm/vector"

// start returns a tile's sums, as zeros or as an earlier call left them in dst.
func (s tile) start(b *vector.Builder, dst vector.Int) [][]vector.Reg {
	sums := zeroTile(b, s.rows, s.vectors)
	b.IfSet(b.Arg("flags"), resumeBit, func() { s.transfer(b, sums, dst, b.Load, b.LoadTail) })
	return sums
}

// finish applies the ending that the flags ask for, and stores the sums. An
// integer tile's operands must be just past the last line.
func (s tile) finish(b *vector.Builder, sums [][]vector.Reg, dst vector.Int, at operands) {
	flags := b.Arg("flags")
	b.IfSet(flags, addBiasBit, func() {
		if s.integer {
			s.dequantize(b, sums, flags, at)
		}
		bias := b.Arg("bias")
		if at.column != 0 {
			b.AddInt(bias, at.column)
		}
		for v := range s.vectors {
			term := b.Reg(b.Read(vector.At(bias, v*b.Bytes)))
			for _, row := range sums {
				b.Do(vector.Add, row[v], row[v], term)
			}
		}
	})
	// A bias is never -0, so neither is a sum now. That matters: x86 and NEON differ on max(-0, 0).
	b.IfSet(flags, rectifyBit, func() {
		zero := b.Reg(b.Const(0))
		for _, row := range sums {
			for _, sum := range row {
				b.Do(vector.AtLeast, sum, sum, zero)
			}
		}
	})
	s.transfer(b, sums, dst,
		func(sum vector.Reg, a vector.Addr) { b.Store(a, sum) },
		func(sum vector.Reg, a vector.Addr, t vector.Tail) { b.StoreTail(a, sum, t) })
}

// dequantize reads the trailers of the rows and the panels: one or two int32,
// whose products take the zero points out of the sums, and then a scale.
func (s tile) dequantize(b *vector.Builder, sums [][]vector.Reg, flags vector.Int, at operands) {
	terms := b.Copy(flags)
	b.ShiftInt(terms, zeroPointTermsShift)
	b.Repeat(terms, func() {
		b.IfSet(flags, zeroPointsBit, func() { s.multiply(b, vector.Wholes, sums, at, 0) })
		at.advance(b, vector.Wholes, 1)
	})
	for r, row := range sums {
		rowScale := b.Reg(b.Element(at.input(b, r, 0)))
		for v, sum := range row {
			scale := b.NewReg()
			b.MultiplyFrom(scale, at.weights(b, vector.Floats, v, 0), rowScale)
			b.ToFloat(sum, sum)
			b.Do(vector.Mul, sum, sum, scale)
		}
	}
}

// transfer moves the sums to or from dst. The last vector of each row may be partial.
func (s tile) transfer(b *vector.Builder, sums [][]vector.Reg, dst vector.Int,
	whole func(vector.Reg, vector.Addr), part func(vector.Reg, vector.Addr, vector.Tail),
) {
	var stride vector.Int
	if s.rows > 1 {
		stride = b.ByteArg("dstStride")
	}
	rows, last := b.Strided(dst, stride, s.rows), s.vectors-1
	for r, row := range sums {
		for v, sum := range row[:last] {
			whole(sum, rows.At(r, v*b.Bytes))
		}
	}
	lanes, done := b.Arg("lastLanes"), b.NewLabel("moved")
	b.Unless(lanes, vector.Less, b.Lanes, func() {
		for r, row := range sums {
			whole(row[last], rows.At(r, last*b.Bytes))
		}
		b.Jump(done)
	})
	tail := b.NewTail(lanes)
	for r, row := range sums {
		part(row[last], rows.At(r, last*b.Bytes), tail)
	}
	b.Mark(done)
}
