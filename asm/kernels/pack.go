package kernels

import (
	"math"

	"github.com/fastforward/fastforward/asm/vector"
)

// Pack returns the kernels that move a rectangle of weights, as it is or
// transposed. They replace subnormal numbers with zeros, and return 0 if all
// the weights are finite. A third transposes values bit for bit.
func Pack(vector.Target) []Kernel {
	rectangle := params([]string{"dst", "src"}, []string{"rows", "columns", "dstStride", "srcStride"}, nil)
	kernel := func(name string, describe func(*vector.Builder)) Kernel {
		return Kernel{
			Name: name, Slot: name, Describe: describe, Params: rectangle,
			Result: &vector.Param{Name: "check", Kind: vector.Element},
		}
	}
	return []Kernel{kernel("moveWeights", moveWeights), kernel("transposeWeights", transposeWeights), {
		Name: "transpose", Slot: "transpose", Params: rectangle,
		Describe: func(b *vector.Builder) {
			transpose(b, func(v vec) vec { return v })
			b.Return()
		},
	}}
}

// A weightFilter is what every weight passes through.
type weightFilter struct {
	b              *vector.Builder
	exponent, seen vector.Reg
}

func newWeightFilter(b *vector.Builder) weightFilter {
	return weightFilter{b, b.Variable(b.Const(math.Inf(1))), b.Variable(b.Const(0))}
}

// pass returns w, or a zero of its sign if it is subnormal. To notice Inf and NaN it
// adds 1 to the exponent's field, which only for them carries into the sign.
func (f weightFilter) pass(w vector.Vec) vector.Vec {
	b := f.b
	exponent := b.Op(vector.And, w, vector.Of(f.exponent))
	b.Do(vector.Or, f.seen, f.seen, b.Reg(b.Op(vector.AddBits, exponent, b.Const(maths{b}.smallestNormal()))))
	return b.Where(b.Is(exponent, vector.Equal, b.Const(0)), b.Op(vector.And, w, maths{b}.signBit()), w)
}

// report returns 0, or 2 if any lane has seen a carry: 1 less a 1 that has the sign of seen.
func (f weightFilter) report() {
	b := f.b
	seen := foldLanes(b, vector.Of(f.seen), b.Lanes, func(x, y vector.Vec) vector.Vec { return b.Op(vector.Or, x, y) })
	b.ReturnLane(b.Reg(b.Sub(b.Const(1), b.Op(vector.Or, b.Op(vector.And, seen, maths{b}.signBit()), b.Const(1)))))
}

// moveWeights sets dst[r][c] = src[r][c].
func moveWeights(b *vector.Builder) {
	f := newWeightFilter(b)
	eachRowOf(b, b.Arg("dst"), b.Arg("src"), func(dst, src vector.Int) {
		sweep(b, b.Arg("columns"), []vector.Int{dst, src}, func(c cursor) { c.write(dst, f.pass(c.read(src))) })
	})
	f.report()
}

func transposeWeights(b *vector.Builder) {
	f := newWeightFilter(b)
	transpose(b, f.pass)
	f.report()
}

// transpose sets dst[c][r] = filter(src[r][c]), one square of lanes at a time.
func transpose(b *vector.Builder, filter func(vec) vec) {
	dst, src, rows := b.Arg("dst"), b.Arg("src"), b.Arg("rows")
	dstStride, srcStride := b.ByteArg("dstStride"), b.ByteArg("srcStride")
	inSquares(b, rows, func() {
		to, from, columns := b.Copy(dst), b.Copy(src), b.Arg("columns")
		inSquares(b, columns, func() {
			square := zeros(b, b.Lanes)
			eachLine(b, b.Copy(from), srcStride, rows, columns, func(i int, c cursor, line vector.Int) {
				b.Move(square[i], b.Reg(c.read(line)))
			})
			for i, row := range square {
				square[i] = b.Reg(filter(vector.Of(row)))
			}
			square = b.Transpose(square)
			eachLine(b, to, dstStride, columns, rows, func(i int, c cursor, line vector.Int) { c.write(line, vector.Of(square[i])) })
			b.Advance(from, b.Bytes)
		})
		band := b.Copy(srcStride)
		b.Scale(band, b.Lanes)
		b.AddInt(src, band)
		b.Advance(dst, b.Bytes)
	})
}

// eachLine visits the lines of a square, which has fewer lines or shorter ones
// if count or length is less than a vector. It moves line on as it goes.
func eachLine(b *vector.Builder, line, stride, count, length vector.Int, visit func(i int, c cursor, line vector.Int)) {
	done := b.NewLabel("lines")
	all := func(c cursor) {
		for i := range b.Lanes {
			if i > 0 {
				b.JumpIf(count, vector.Equal, i, done)
			}
			visit(i, c, line)
			b.AddInt(line, stride)
		}
	}
	b.Unless(length, vector.Less, b.Lanes, func() {
		all(cursor{b: b})
		b.Jump(done)
	})
	all(cursor{b: b, onTail: true, tail: b.NewTail(length)})
	b.Mark(done)
}
