package kernels

import "github.com/fastforward/fastforward/asm/vector"

var (
	fetchRecord    = &vector.Record{Type: "Fetch[T]", Fields: []string{"To", "From", "Grid", "Shape"}, Refers: rowShapeRecord}
	rowShapeRecord = &vector.Record{Type: "RowShape", Fields: []string{"Format", "Length", "Bytes"}}
)

// narrowFormats follow kernel.Unchanged, in the order of kernel.Format. Each turns
// the zero-extended bits of elements into floats, which a grid may then scale.
var narrowFormats = []struct {
	bytes  int
	onGrid bool
	widen  func(b *vector.Builder, bits vec) vec
}{
	{2, false, fromFloat16},
	{2, false, func(b *vector.Builder, bits vec) vec { return b.Shift(bits, 16) }},
	{1, true, fromSigned(8)},
	{1, true, fromUnsigned},
	{2, true, fromSigned(16)},
	{2, true, fromUnsigned},
}

func fromUnsigned(b *vector.Builder, bits vec) vec {
	return b.Eval(func(dst vector.Reg) { b.ToFloat(dst, b.Reg(bits)) })
}

// fromSigned flips the sign bit, which adds its weight to the number.
func fromSigned(width int) func(*vector.Builder, vec) vec {
	sign := uint64(1) << (width - 1)
	return func(b *vector.Builder, bits vec) vec {
		return b.Sub(fromUnsigned(b, b.Op(vector.Xor, bits, b.Bits(sign))), b.Const(float64(sign)))
	}
}

// fromFloat16 is for finite numbers. It needs no F16C, and computes with no subnormal float32.
func fromFloat16(b *vector.Builder, bits vec) vec {
	normal := b.Op(vector.AddBits, b.Shift(b.Shift(bits, 17), -4), b.Bits((127-15)<<23))
	// Read as normal, a subnormal x has become (x + 2⁻¹⁴) / 2. Only then is this the smaller.
	subnormal := b.Sub(b.Add(normal, normal), b.Const(0x1p-14))
	return b.Op(vector.Or, b.Op(vector.AtMost, normal, subnormal), b.Shift(b.Shift(bits, -15), 31))
}

// fetch prefetches the rows of the list later, and then copies or widens those of now.
func fetch(b *vector.Builder) {
	each := func(list, count string, visit func(entry, src, shape vector.Int)) {
		entry := b.Arg(list)
		b.InSteps(b.Arg(count), 1, func() {
			visit(entry, fieldOf(b, fetchRecord, entry, "From"), fieldOf(b, fetchRecord, entry, "Shape"))
			b.Advance(entry, fetchRecord.Bytes())
		})
	}
	each("later", "laterCount", func(entry, src, shape vector.Int) {
		n := fieldOf(b, rowShapeRecord, shape, "Bytes")
		b.Advance(n, -1)
		last, line := b.Copy(src), b.NewLabel("line")
		b.AddInt(last, n)
		b.Mark(line)
		b.Prefetch(vector.At(src, 0))
		b.Advance(src, lineBytes)
		b.CountDown(n, lineBytes, line)
		b.Prefetch(vector.At(last, 0)) // a row that starts within a line may reach one more
		grid := fieldOf(b, fetchRecord, entry, "Grid")
		b.Unless(grid, vector.Equal, 0, func() { b.Prefetch(vector.At(grid, 0)) })
	})
	each("now", "nowCount", func(entry, src, shape vector.Int) {
		dst, n := fieldOf(b, fetchRecord, entry, "To"), fieldOf(b, rowShapeRecord, shape, "Length")
		if b.Size == 8 {
			copyRow(b, dst, src, n)
			return
		}
		format := fieldOf(b, rowShapeRecord, shape, "Format")
		b.IfAtLeast(format, 1, func() { widenRow(b, entry, format, dst, src, n) }, func() { copyRow(b, dst, src, n) })
	})
	b.Return()
}

func copyRow(b *vector.Builder, dst, src, n vector.Int) {
	// Tables of one column are common, and need no tail.
	b.IfAtLeast(n, 2, func() { copyElements(b, dst, src, n) }, func() { b.StoreInt(vector.At(dst, 0), b.LoadInt(vector.At(src, 0))) })
}

// widenRow reads whole vectors, also at the end of the row.
func widenRow(b *vector.Builder, entry, format, dst, src, n vector.Int) {
	done := b.NewLabel("widened")
	for i, f := range narrowFormats {
		b.Unless(format, vector.NotEqual, i+1, func() {
			var scale, zero vec
			if f.onGrid {
				grid := fieldOf(b, fetchRecord, entry, "Grid")
				scale = b.Element(vector.At(grid, 0))
				zero = b.Element(vector.At(grid, b.Size))
			}
			sweep(b, n, []vector.Int{dst}, func(c cursor) {
				x := f.widen(b, b.Eval(func(dst vector.Reg) { b.LoadLow(dst, vector.At(src, 0), f.bytes) }))
				if f.onGrid {
					x = b.Mul(b.Sub(x, zero), scale)
				}
				c.write(dst, x)
				b.Advance(src, b.Lanes*f.bytes)
			})
			b.Jump(done)
		})
	}
	b.Mark(done)
}
