package kernels

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/asm/vector"
)

// The numbers of integer_generic.go in internal/kernel, which states these kernels in plain Go.
const (
	rowLength16 = 32767
	steps8      = 255 - 0x1p-12
	minRowSize  = 0x1p-50
	squareSums  = 32
)

// rounder is so large that a float32 sum with it has no bits left for a
// fraction. The low bits of that sum are the other term, rounded to an integer.
const rounder = 0x1.8p23

// quantizeKernels returns the kernels that round rows to integers of one or two
// bytes. After each row they write a trailer: its zero point, for a file's
// scaling the sum of its integers less that, and its scale.
func quantizeKernels(t vector.Target) []Kernel {
	var kernels []Kernel
	add := func(name string, bytes int, passes ...func(rowQuantizer)) {
		kernels = append(kernels, Kernel{
			Name: fmt.Sprintf("quantize%sTo%d", name, 8*bytes), Slot: fmt.Sprintf("quantize[by%s][%d]", name, bytes), Float32Only: true,
			Params: params([]string{"dst", "x", "scaling"}, []string{"width", "rows", "dstStride", "trailer"}, nil),
			Describe: func(b *vector.Builder) {
				for _, pass := range passes {
					q := rowQuantizer{b: b, dst: b.Arg("dst"), x: b.Arg("x"), bytes: bytes}
					b.Repeat(b.Arg("rows"), func() {
						pass(q)
						b.AddInt(q.x, b.ByteArg("width"))
						b.AddInt(q.dst, b.ByteArg("dstStride"))
					})
				}
				b.Return()
			},
		})
	}
	add("Length", 2, rowQuantizer.measureLength, func(q rowQuantizer) { q.round(false) })
	if t.HasBytes {
		add("LengthInBytes", 2, rowQuantizer.measureLength, func(q rowQuantizer) { q.round(false) }, rowQuantizer.splitIntoBytes)
	}
	for bytes := 1; bytes <= 2; bytes++ {
		add("Extent", bytes, rowQuantizer.measureExtent, func(q rowQuantizer) { q.round(q.bytes == 2) })
		add("File", bytes, rowQuantizer.byFile)
	}
	return kernels
}

// A rowQuantizer is at one row.
type rowQuantizer struct {
	b      *vector.Builder
	dst, x vector.Int
	bytes  int // in an integer
}

// measureLength prepares for round to scale the row to a fixed Euclidean length.
func (q rowQuantizer) measureLength() {
	b := q.b
	sums, x, scales := zeros(b, squareSums/b.Lanes), b.Copy(q.x), b.Arg("scaling")
	dealOut(b, b.Arg("width"), len(sums), func(slot int, c cursor) {
		v := q.scaled(c, x, scales)
		b.Do(vector.Add, sums[slot], sums[slot], b.Reg(b.Mul(v, v)))
	}, func() {
		b.Advance(x, len(sums)*b.Bytes)
		b.Advance(scales, len(sums)*b.Bytes)
	})
	squares := foldLanes(b, foldRegisters(b, sums), b.Lanes, b.Add)
	length := b.Op(vector.AtLeast, b.Eval(func(dst vector.Reg) { b.SqrtFirst(dst, b.Reg(squares)) }), b.Const(minRowSize))
	q.writeTrailer(b.Const(rounder), b.Mul(length, b.Const(1.0/rowLength16)), q.quotient(rowLength16, length))
}

// measureExtent prepares for round to map the row's extent onto 0…255.
func (q rowQuantizer) measureExtent() {
	b := q.b
	low, high := q.extent(true)
	size := b.Op(vector.AtLeast, b.Sub(high, low), b.Const(minRowSize))
	factor := q.quotient(steps8, size)
	zeroPoint := b.MulAdd(b.Op(vector.Xor, low, maths{b}.signBit()), factor, b.Const(rounder-q.offset()))
	q.writeTrailer(zeroPoint, b.Mul(size, b.Const(1/steps8)), factor)
}

// byFile is QuantizeLinear with the scale, zero point, lowest and highest
// integer that scaling points to, or DynamicQuantizeLinear if that scale is 0.
func (q rowQuantizer) byFile() {
	b := q.b
	low, high := q.extent(false)
	scaling := b.Arg("scaling")
	setting := func(i int) vector.Vec { return b.Element(vector.At(scaling, i*b.Size)) }
	scale, zeroPoint := b.Reg(setting(0)), b.Reg(setting(1))
	b.Unless(b.LoadInt(vector.At(scaling, 0)), vector.NotEqual, 0, func() {
		step := b.Div(b.Sub(high, low), b.Const(255))
		b.Move(scale, b.Reg(b.Where(b.Is(step, vector.Equal, b.Const(0)), b.Const(1), step)))
		steps := b.Op(vector.AtMost, b.Div(b.Sub(b.Const(0), low), vector.Of(scale)), b.Const(255))
		b.Move(zeroPoint, b.Reg(b.Sub(b.Add(steps, b.Const(rounder)), b.Const(rounder))))
	})
	// This is not finite if the scale is not, or if the row has NaN.
	probe := b.Add(b.Add(b.Op(vector.AtMost, high, b.Const(1)), b.Op(vector.AtLeast, low, b.Const(-1))), vector.Of(scale))
	rowScale := b.MulAdd(probe, b.Const(0), vector.Of(scale))

	lowest, highest := b.Sub(setting(2), vector.Of(zeroPoint)), b.Sub(setting(3), vector.Of(zeroPoint))
	zero := b.Const(0) // two bytes have room for the integers less their zero point
	if q.bytes == 1 {
		zero = q.integer(b.Add(vector.Of(zeroPoint), b.Const(rounder-q.offset())))
	}
	sum, x, dst := b.Variable(b.Const(0)), b.Copy(q.x), b.Copy(q.dst)
	q.sweep(1, []vector.Int{x}, dst, func(c cursor) { // not unrolled, because the division sets the pace
		steps := b.Op(vector.AtMost, b.Op(vector.AtLeast, b.Div(c.read(x), vector.Of(scale)), lowest), highest)
		n := c.pad(q.integer(b.Add(steps, b.Const(rounder))), 0)
		b.Do(vector.AddBits, sum, sum, b.Reg(n))
		q.store(c, dst, b.Op(vector.AddBits, n, zero))
	})
	q.writeTrailer(zero, q.total(sum), rowScale)
}

// total adds up the lanes as integers.
func (q rowQuantizer) total(sums vector.Reg) vector.Vec {
	return foldLanes(q.b, vector.Of(sums), q.b.Lanes, func(x, y vector.Vec) vector.Vec { return q.b.Op(vector.AddBits, x, y) })
}

// offset is what the tiles need subtracted from integers between 0 and 255.
func (q rowQuantizer) offset() float64 {
	if q.bytes == 1 {
		return float64(q.b.Target().QuadOffset)
	}
	return 0
}

// integer converts a sum with rounder.
func (q rowQuantizer) integer(rounded vector.Vec) vector.Vec {
	return q.b.Op(vector.AddBits, rounded, q.b.Bits(1<<32-q.b.BitsOf(rounder)))
}

// quotient is right in the first lane alone.
func (q rowQuantizer) quotient(dividend float64, divisor vector.Vec) vector.Vec {
	b := q.b
	return b.Eval(func(dst vector.Reg) { b.DivideFirst(dst, b.Reg(b.Const(dividend)), b.Reg(divisor)) })
}

// scaled reads inputs times their scales, which go on to the end of a vector.
func (q rowQuantizer) scaled(c cursor, x, scales vector.Int) vector.Vec {
	return q.b.Eval(func(dst vector.Reg) { q.b.MultiplyFrom(dst, vector.At(scales, c.offset), q.b.Reg(c.read(x))) })
}

// extent returns the smallest and the largest of the row and 0. It compares the
// bits as integers, which is quick and keeps NaN: as low if its sign bit is set, else as high.
func (q rowQuantizer) extent(scaled bool) (low, high vector.Vec) {
	b := q.b
	lows, highs, x, scales := b.Variable(maths{b}.signBit()), b.Variable(b.Const(0)), b.Copy(q.x), b.Arg("scaling")
	q.sweep(4, []vector.Int{x, scales}, 0, func(c cursor) {
		var v vector.Vec
		if scaled {
			v = q.scaled(c, x, scales)
		} else {
			v = c.read(x)
		}
		b.MaxUnsigned(lows, lows, b.Reg(v))
		b.MaxSigned(highs, highs, b.Reg(v))
	})
	fold := func(r vector.Reg, larger func(dst, a, b vector.Reg)) vector.Vec {
		return foldLanes(b, vector.Of(r), b.Lanes, func(x, y vector.Vec) vector.Vec {
			return b.Eval(func(dst vector.Reg) { larger(dst, b.Reg(x), b.Reg(y)) })
		})
	}
	return fold(lows, b.MaxUnsigned), fold(highs, b.MaxSigned)
}

// round stores the low bits of each scaled input × factor + zero point + rounder.
// Those numbers wait in the trailer. It is a pass of its own because they take
// long to compute, and meanwhile the CPU can measure the next rows.
// If centred, it subtracts the zero point again, so that the tiles need not.
func (q rowQuantizer) round(centred bool) {
	b, trailer := q.b, q.trailer()
	word := func(i int) vec { return b.Element(vector.At(trailer, i*b.Size)) }
	zeroPoint, scale, factor := word(0), word(1), word(2)
	var back vector.Vec
	if centred {
		back = b.Sub(b.Const(rounder), zeroPoint)
	}
	x, scales, dst := b.Copy(q.x), b.Arg("scaling"), b.Copy(q.dst)
	q.sweep(4, []vector.Int{x, scales}, dst, func(c cursor) {
		n := b.MulAdd(q.scaled(c, x, scales), factor, zeroPoint)
		if centred {
			n = b.Add(n, back)
		}
		q.store(c, dst, n)
	})
	if centred {
		zeroPoint = b.Const(rounder)
	}
	q.writeTrailer(q.integer(zeroPoint), scale)
}

// store writes a whole vector of integers even on the tail. What lies beyond the row meets zero weights.
func (q rowQuantizer) store(c cursor, dst vector.Int, v vector.Vec) {
	q.b.StoreLow(vector.At(dst, c.offset/q.b.Size*q.bytes), q.b.Reg(v), q.bytes)
}

// sweep visits the row some vectors at a time. It moves on the pointers to floats, and dst if there is one.
func (q rowQuantizer) sweep(unrolled int, floats []vector.Int, dst vector.Int, visit func(cursor)) {
	b, n := q.b, q.b.Arg("width")
	for _, vectors := range slices.Compact([]int{unrolled, 1}) {
		b.InSteps(n, vectors*b.Lanes, func() {
			for v := range vectors {
				visit(cursor{b: b, offset: v * b.Bytes})
			}
			for _, p := range floats {
				b.Advance(p, vectors*b.Bytes)
			}
			if dst != 0 {
				b.Advance(dst, vectors*b.Lanes*q.bytes)
			}
		})
	}
	b.Unless(n, vector.Equal, 0, func() { visit(cursor{b: b, onTail: true, tail: b.NewTail(n)}) })
}

func (q rowQuantizer) trailer() vector.Int {
	trailer := q.b.ByteArg("trailer")
	q.b.AddInt(trailer, q.dst)
	return trailer
}

func (q rowQuantizer) writeTrailer(words ...vector.Vec) {
	b, trailer := q.b, q.trailer()
	for i, word := range words {
		b.StoreLane(vector.At(trailer, i*b.Size), b.Reg(word))
	}
}
