package kernels

import "github.com/fastforward/fastforward/asm/vector"

// productSumBytes is the size of the partial sums of a dot product on every
// path: enough to keep AVX-512 busy.
const productSumBytes = 256

// Dot returns the kernels of package dot.
func Dot(vector.Target) []Kernel {
	return []Kernel{
		{
			Name:   "product",
			Params: params([]string{"a", "b"}, []string{"n"}, nil),
			Result: &vector.Param{Name: "sum", Kind: vector.Element},
			Describe: func(b *vector.Builder) {
				product(b, b.Arg("a"), b.Arg("b"), b.Arg("n"), func(sum vector.Vec) { b.ReturnLane(b.Reg(sum)) })
			},
		},
		{Name: "rows", Params: params([]string{"out", "w", "x"}, []string{"n", "count"}, nil), Describe: rows},
	}
}

func rows(b *vector.Builder) {
	out, w, stride := b.Arg("out"), b.Arg("w"), b.ByteArg("n")
	b.Repeat(b.Arg("count"), func() {
		next := b.NewLabel("next")
		product(b, b.Copy(w), b.Arg("x"), b.Arg("n"), func(sum vector.Vec) {
			b.StoreLane(vector.At(out, 0), b.Reg(sum))
			b.Jump(next)
		})
		b.Mark(next)
		b.Advance(out, b.Size)
		b.AddInt(w, stride)
	})
	b.Return()
}

// product computes the dot product of n elements, at least one, and hands it to
// done, which must not fall through.
//
// A short product takes little more time than its taken branches, so the code
// runs straight on from one vector to the next, and leaves by an exit that folds
// only the sums that were started. The others would be +0, so only the sign of
// a zero could differ, and adding +0 at the end settles that.
func product(b *vector.Builder, x, y, n vector.Int, done func(sum vector.Vec)) {
	p, slots := multiplier{b, x, y, n}, productSumBytes/b.Bytes
	finish := func(sums []vector.Reg) {
		done(b.Add(foldLanes(b, foldRegisters(b, sums), b.Lanes, b.Add), b.Const(0)))
	}
	var exits []func()
	exitIf := func(r vector.Relation, limit int, body func()) {
		exit := b.NewLabel("exit")
		b.JumpIf(n, r, limit, exit)
		exits = append(exits, func() {
			b.Mark(exit)
			body()
		})
	}

	exitIf(vector.Less, b.Lanes, func() { finish(p.add(nil, 0, cursor{b: b, onTail: true, tail: b.NewTail(n)}.read)) })
	sums := p.addWhole(nil, 0)
	for slot := 1; slot < slots; slot++ {
		started := sums
		exitIf(vector.LessOrEqual, (slot+1)*b.Lanes, func() { finish(p.addLast(started, slot)) })
		sums = p.addWhole(sums, slot)
	}

	round, lastRound := b.NewLabel("round"), b.NewLabel("lastRound")
	b.Mark(round)
	b.Advance(x, productSumBytes)
	b.Advance(y, productSumBytes)
	b.Advance(n, -slots*b.Lanes)
	b.JumpIf(n, vector.LessOrEqual, slots*b.Lanes, lastRound)
	for slot := range slots {
		p.addWhole(sums, slot)
	}
	b.Jump(round)

	b.Mark(lastRound)
	for slot := range slots - 1 {
		exitIf(vector.LessOrEqual, (slot+1)*b.Lanes, func() { finish(p.addLast(sums, slot)) })
		p.addWhole(sums, slot)
	}
	finish(p.addLast(sums, slots-1))
	for _, exit := range exits {
		exit()
	}
}

// A multiplier adds products of vectors of x and y to the sums in their slots.
// n counts the elements from x and y on.
type multiplier struct {
	*vector.Builder
	x, y, n vector.Int
}

// add starts the sum if it is the first to reach the slot.
func (p multiplier) add(sums []vector.Reg, slot int, read func(vector.Int) vector.Vec) []vector.Reg {
	if slot == len(sums) {
		return append(sums[:slot:slot], p.Reg(p.Mul(read(p.x), read(p.y))))
	}
	p.AddProduct(sums[slot], p.Reg(read(p.x)), p.Reg(read(p.y)))
	return sums
}

func (p multiplier) addWhole(sums []vector.Reg, slot int) []vector.Reg {
	return p.add(sums, slot, cursor{b: p.Builder, offset: slot * p.Bytes}.read)
}

func (p multiplier) addLast(sums []vector.Reg, slot int) []vector.Reg {
	p.Advance(p.n, -slot*p.Lanes)
	end := p.NewEnd(p.n)
	return p.add(sums, slot, func(from vector.Int) vector.Vec {
		return p.Eval(func(dst vector.Reg) { p.LoadEnd(dst, vector.At(from, slot*p.Bytes), end) })
	})
}
