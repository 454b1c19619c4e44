package kernels

import (
	"math"

	"github.com/fastforward/fastforward/asm/vector"
)

// rowSumBytes is the size of the partial sums of a row on every path.
const rowSumBytes = 64

// Rowwise returns the functions of a whole row, named as the constants of kernel.RowFunction.
func Rowwise(vector.Target) []Kernel {
	var kernels []Kernel
	for _, function := range []struct {
		name    string
		reduces bool
		f       func(row)
	}{
		{"Softmax", false, row.softmax},
		{"LogSoftmax", false, row.logSoftmax},
		{"Standardize", false, row.standardize},
		{"Sum", true, func(r row) { r.put(r.Div(r.sum(r.input), r.Parameter("a"))) }},
		{"Largest", true, func(r row) {
			r.put(r.plusZero(r.largestBy(func(x, y vec) vec { return r.extreme(vector.AtLeast, x, y) })))
		}},
	} {
		kernels = append(kernels, Kernel{
			Name: "row" + function.name, Slot: "rowFunctions[" + function.name + "]",
			Params:   params([]string{"dst", "src"}, []string{"width", "rows"}, []string{"a"}),
			Describe: func(b *vector.Builder) { eachRow(b, function.reduces, function.f) },
		})
	}
	return kernels
}

// eachRow emits f twice: for rows that are shorter than a vector, and for the others.
func eachRow(b *vector.Builder, reduces bool, f func(row)) {
	r := row{maths: maths{b}, dst: b.Arg("dst"), src: b.Arg("src"), width: b.Arg("width")}
	loop := func(r row) {
		stride := b.ByteArg("width")
		b.Repeat(b.Arg("rows"), func() {
			if r.short != nil {
				r.short.input = r.short.read(r.src)
			}
			f(r)
			b.AddInt(r.src, stride)
			if reduces {
				b.Advance(r.dst, b.Size)
			} else {
				b.AddInt(r.dst, stride)
			}
		})
		b.Return()
	}
	b.Unless(r.width, vector.GreaterOrEqual, b.Lanes, func() {
		short := r
		short.short = &shortRow{cursor: cursor{b: b, onTail: true, tail: b.NewTail(r.width)}}
		loop(short)
	})
	loop(r)
}

// A row is described as passes over its elements. A long row goes through
// memory between passes. A short one stays in registers.
type row struct {
	maths
	dst, src, width vector.Int
	short           *shortRow
}

type shortRow struct {
	cursor
	input, kept vec
}

// A position is where a pass has come to.
type position struct {
	cursor
	dst, src vector.Int
}

// A term is the value of an expression at a position.
type term func(position) vec

func (r row) pass(visit func(position)) {
	if r.short != nil {
		visit(position{r.short.cursor, r.dst, r.src})
		return
	}
	dst, src := r.Copy(r.dst), r.Copy(r.src)
	sweep(r.Builder, r.Copy(r.width), []vector.Int{dst, src}, func(c cursor) { visit(position{c, dst, src}) })
}

func (r row) input(p position) vec {
	if r.short != nil {
		return r.short.input
	}
	return p.read(p.src)
}

// keep saves v for kept in a later pass, in the output row if need be.
func (r row) keep(p position, v vec) vec {
	if r.short != nil {
		r.short.kept = v
	} else {
		p.write(p.dst, v)
	}
	return v
}

func (r row) kept(p position) vec {
	if r.short != nil {
		return r.short.kept
	}
	return p.read(p.dst)
}

func (r row) output(t term) { r.pass(func(p position) { p.write(p.dst, t(p)) }) }

func (r row) put(v vec) { r.StoreLane(vector.At(r.dst, 0), r.Reg(v)) }

// foldShort combines the elements of a short row, padded with a neutral value.
// It skips the steps that would bring in only padding.
func (r row) foldShort(t term, neutral float64, combine combiner) vec {
	var v vector.Reg
	r.pass(func(p position) { v = r.Reg(p.pad(t(p), neutral)) })
	for distance := r.Lanes / 2; distance > 0; distance /= 2 {
		fold := func() { r.Move(v, r.Reg(combine(vector.Of(v), swapped(r.Builder, vector.Of(v), distance)))) }
		if distance < 2 {
			fold()
		} else {
			r.Unless(r.width, vector.LessOrEqual, distance, fold)
		}
	}
	return vector.Of(v)
}

// sum adds element i to partial sum i mod 16 (mod 8 for float64), and folds them.
func (r row) sum(t term) vec {
	if r.short != nil {
		// A partial sum starts at +0, so it is never -0.
		return r.plusZero(r.foldShort(t, 0, r.Add))
	}
	sums := zeros(r.Builder, rowSumBytes/r.Bytes)
	r.pass(func(p position) {
		// The sums take turns by rotating through the registers.
		next := r.Reg(r.Add(vector.Of(sums[0]), p.pad(t(p), 0)))
		for i, sum := range sums[1:] {
			r.Move(sums[i], sum)
		}
		r.Move(sums[len(sums)-1], next)
	})
	return foldLanes(r.Builder, foldRegisters(r.Builder, sums), r.Lanes, r.Add)
}

func (r row) largestBy(larger combiner) vec {
	if r.short != nil {
		return r.foldShort(r.input, math.Inf(-1), larger)
	}
	largest := r.Variable(r.Const(math.Inf(-1)))
	r.pass(func(p position) { r.Move(largest, r.Reg(larger(vector.Of(largest), p.pad(r.input(p), math.Inf(-1))))) })
	return foldLanes(r.Builder, vector.Of(largest), r.Lanes, larger)
}

// lessLargest returns x - max(x). The maximum may miss a NaN, which reaches the
// sum anyway. The sign of a zero result depends on the back end.
func (r row) lessLargest() term {
	largest := r.largestBy(func(x, y vec) vec { return r.Op(vector.AtLeast, x, y) })
	return func(p position) vec { return r.Sub(r.input(p), largest) }
}

func (r row) softmax() {
	shifted := r.lessLargest()
	total := r.sum(func(p position) vec { return r.keep(p, r.expSmall(shifted(p))) })
	r.output(func(p position) vec { return r.Div(r.kept(p), total) })
}

func (r row) logSoftmax() {
	shifted := r.lessLargest()
	total := r.sum(func(p position) vec { return r.expSmall(shifted(p)) })
	logTotal := r.keepNaN(total, r.logNormal(total, r.Const(0)))
	r.output(func(p position) vec { return r.plusZero(r.Sub(shifted(p), logTotal)) })
}

// standardize centres the row before it squares it, because the mean of the
// squares cancels against the square of the mean. It centres twice: far from
// zero, the rounding error of the mean can be larger than the deviation.
func (r row) standardize() {
	n := r.Eval(func(dst vector.Reg) { r.FromInt(dst, r.width) })
	mean := r.Div(r.sum(r.input), n)
	rough := func(p position) vec { return r.Sub(r.input(p), mean) }
	correction := r.Div(r.sum(rough), n)
	centred := func(p position) vec { return r.Sub(rough(p), correction) }
	squares := r.sum(func(p position) vec {
		d := centred(p)
		return r.Mul(d, d)
	})
	scale := r.Div(r.Const(1), r.Root(r.Add(r.Div(squares, n), r.Parameter("a"))))
	r.output(func(p position) vec { return r.Mul(centred(p), scale) })
}
