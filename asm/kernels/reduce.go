package kernels

import (
	"math"

	"github.com/fastforward/fastforward/asm/vector"
)

// reductionKernels returns the reductions that are not written as passes over one row.
func reductionKernels() []Kernel {
	across := params([]string{"dst", "src"}, []string{"columns", "group", "stride", "resume"}, []string{"a"})
	return []Kernel{{
		Name: "sumAcross", Slot: "across[Sum]", Params: across,
		Describe: func(b *vector.Builder) {
			reduceAcross(b, 0, b.Add, func(v vec) vec { return b.Div(v, b.Parameter("a")) })
		},
	}, {
		Name: "largestAcross", Slot: "across[Largest]", Params: across,
		Describe: func(b *vector.Builder) { reduceAcross(b, math.Inf(-1), maths{b}.larger, maths{b}.plusZero) },
	}, {
		Name: "sumShortRows", Slot: "sumShortRows", Describe: sumShortRows,
		Params: params([]string{"dst", "src"}, []string{"width", "rows"}, []string{"a"}),
	}, {
		Name: "skipUpTo", Slot: "skipUpTo", Describe: skipUpTo,
		Params: params([]string{"src"}, []string{"n"}, []string{"bound"}),
		Result: &vector.Param{Name: "left", Kind: vector.Integer},
	}}
}

// reduceAcross gives each lane a column, so a column's partial sums would take
// 16 registers. It makes them in passes instead, each for four that the fold
// joins first: in float32 pass j takes every fourth row from row j.
func reduceAcross(b *vector.Builder, neutral float64, combine combiner, finish func(vec) vec) {
	const atOnce = 4
	passes := rowSumBytes / b.Size / atOnce
	neutrals := func(n int) (regs []vector.Reg) {
		for range n {
			regs = append(regs, b.Variable(b.Const(neutral)))
		}
		return regs
	}
	dst, src, step := b.Arg("dst"), b.Arg("src"), b.Arg("stride")
	b.Scale(step, passes*b.Size)
	sweep(b, b.Arg("columns"), []vector.Int{dst, src}, func(c cursor) {
		results, first, rows, pass := neutrals(passes), b.Copy(src), b.Arg("group"), b.NewLabel("pass")
		b.Mark(pass)
		partials, p, left := neutrals(atOnce), b.Copy(first), b.Copy(rows)
		round, done := b.NewLabel("round"), b.NewLabel("done")
		b.Mark(round)
		for _, partial := range partials {
			b.JumpIf(left, vector.LessOrEqual, 0, done)
			b.Move(partial, b.Reg(combine(vector.Of(partial), c.read(p))))
			b.AddInt(p, step)
			b.Advance(left, -passes)
		}
		b.Jump(round)
		b.Mark(done)
		rotate(b, results, foldWith(partials, combine))
		skipAhead(b, first, "stride", 1)
		b.Advance(rows, -1)
		finished := b.Arg("group")
		b.SubInt(finished, rows)
		b.JumpIf(finished, vector.Less, passes, pass)

		total := b.Reg(foldWith(results, combine))
		b.IfSet(b.Arg("resume"), 0, func() { b.Move(total, b.Reg(combine(c.read(dst), vector.Of(total)))) })
		c.write(dst, finish(vector.Of(total)))
	})
	b.Return()
}

// sumShortRows sums as many rows at a time as there are lanes.
// It reads rowSumBytes from each row, and no row is longer.
func sumShortRows(b *vector.Builder) {
	dst, src, stride, width := b.Arg("dst"), b.Arg("src"), b.ByteArg("width"), floatOf(b, b.Arg("width"))
	var masks []vec
	for first := 0; first*b.Size < rowSumBytes; first += b.Lanes {
		inRow := b.Is(b.Add(laneNumbers(b), b.Const(float64(first))), vector.Less, width)
		masks = append(masks, b.Where(inRow, b.Bits(math.MaxUint64>>(64-8*b.Size)), b.Const(0)))
	}
	b.InSteps(b.Arg("rows"), b.Lanes, func() {
		rows := make([]vector.Reg, b.Lanes)
		for r := range rows {
			var partials []vector.Reg
			for v, mask := range masks {
				partials = append(partials, b.Reg(b.Op(vector.And, b.Read(vector.At(src, v*b.Bytes)), mask)))
			}
			rows[r] = b.Reg(foldRegisters(b, partials))
			b.AddInt(src, stride)
		}
		b.Store(vector.At(dst, 0), b.Reg(b.Div(maths{b}.plusZero(foldTogether(b, rows)), b.Parameter("a"))))
		b.Advance(dst, b.Bytes)
	})
	b.Return()
}

// skipUpTo passes over whole vectors that are not above the bound, nor NaN.
func skipUpTo(b *vector.Builder) {
	src, left, bound := b.Arg("src"), b.Arg("n"), b.Parameter("bound")
	test, next, done := b.NewLabel("test"), b.NewLabel("next"), b.NewLabel("done")
	b.Jump(test)
	b.Mark(next)
	b.Advance(src, b.Bytes)
	b.Advance(left, -b.Lanes)
	b.Mark(test)
	b.JumpIf(left, vector.Less, b.Lanes, done)
	b.JumpIfAll(b.Is(b.Read(vector.At(src, 0)), vector.LessOrEqual, bound), next)
	b.Mark(done)
	b.ReturnInt(left)
}
