package kernels

import "github.com/fastforward/fastforward/asm/vector"

// productSumBytes is the size of the partial sums of a dot product on every
// path: enough to keep AVX-512 busy.
const productSumBytes = 256

// Dot returns the kernels of package dot.
func Dot(vector.Target) []Kernel {
	return []Kernel{
		{
			Name: "product", Preemptible: true,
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
// done, which must not fall through. Vector i of a round of productSumBytes goes
// to sum i.
//
// Taken branches are much of a short product's time. So the code runs straight
// on from one vector to the next, and jumps once, to an exit that folds only the
// sums that were started. The others would be +0, so leaving them out can change
// only the sign of a zero, and adding +0 at the end settles that. Input of a
// whole round or more skips those checks.
func product(b *vector.Builder, x, y, n vector.Int, done func(sum vector.Vec)) {
	sums := make([]vector.Reg, productSumBytes/b.Bytes)
	folds := make([]vector.Label, len(sums)) // folds[i] is the exit for sums 0 to i
	for i := range sums {
		sums[i], folds[i] = b.NewReg(), b.NewLabel("fold")
	}
	last := len(sums) - 1
	fold := func(slot int) {
		done(b.Add(foldLanes(b, foldRegisters(b, sums[:slot+1]), b.Lanes, b.Add), b.Const(0)))
	}
	addWhole := func(first, count int) {
		left := make([]vector.Reg, count)
		for i := range left {
			left[i] = b.Reg(b.Read(vector.At(x, (first+i)*b.Bytes)))
		}
		for i := range left {
			b.AddProductFrom(sums[first+i], vector.At(y, (first+i)*b.Bytes), left[i])
		}
	}
	nextRound := func() {
		b.Advance(x, productSumBytes)
		b.Advance(y, productSumBytes)
	}
	var exits []func()
	// ifPartial leaves when the input ends within the slot's vector.
	ifPartial := func(slot int, body func()) {
		exit := b.NewLabel("partial")
		b.JumpIf(n, vector.Less, (slot+1)*b.Lanes, exit)
		exits = append(exits, func() {
			b.Mark(exit)
			body()
		})
	}

	multiplyWhole := func(slot int) {
		b.MultiplyFrom(sums[slot], vector.At(y, slot*b.Bytes), b.Reg(b.Read(vector.At(x, slot*b.Bytes))))
	}

	long := b.NewLabel("long")
	b.JumpIf(n, vector.GreaterOrEqual, len(sums)*b.Lanes, long)
	for slot, sum := range sums {
		partial := func() {
			if slot == 0 { // nothing before the input may be read
				tail := cursor{b: b, onTail: true, tail: b.NewTail(n)}
				b.Do(vector.Mul, sum, b.Reg(tail.read(x)), b.Reg(tail.read(y)))
			} else {
				left, right, end := readEnds(b, x, y, n, slot)
				b.Do(vector.Mul, sum, left, right)
				b.AlignEnd(sum, end)
			}
			b.Mark(folds[slot])
			fold(slot)
		}
		if slot == last {
			partial()
			break
		}
		ifPartial(slot, partial)
		multiplyWhole(slot)
		b.JumpIf(n, vector.Equal, (slot+1)*b.Lanes, folds[slot])
	}

	b.Mark(long)
	for slot := range sums {
		multiplyWhole(slot)
	}
	nextRound()
	b.Advance(n, -len(sums)*b.Lanes)
	b.InSteps(n, len(sums)*b.Lanes, func() {
		// On Zen 5, four vectors of x and then four of y stream from the L2 cache a tenth faster than one or eight.
		for first := 0; first < len(sums); first += 4 {
			addWhole(first, 4)
		}
		nextRound()
	})

	addPartial := func(slot int) {
		left, right, end := readEnds(b, x, y, n, slot)
		b.AlignEnd(left, end)
		b.AlignEnd(right, end)
		b.AddProduct(sums[slot], left, right)
		fold(last)
	}
	for slot := range sums {
		b.JumpIf(n, vector.Equal, slot*b.Lanes, folds[last])
		if slot < last {
			ifPartial(slot, func() { addPartial(slot) })
			addWhole(slot, 1)
		}
	}
	addPartial(last)
	for _, exit := range exits {
		exit()
	}
}

// readEnds reads what there is of the vectors of x and y in a slot, given that
// the input ends there, n elements after the start of the round. They are not aligned yet.
func readEnds(b *vector.Builder, x, y, n vector.Int, slot int) (left, right vector.Reg, end vector.End) {
	if slot > 0 {
		b.Advance(n, -slot*b.Lanes)
	}
	end = b.NewEnd(n)
	left, right = b.NewReg(), b.NewReg()
	b.LoadEnd(left, vector.At(x, slot*b.Bytes), end)
	b.LoadEnd(right, vector.At(y, slot*b.Bytes), end)
	return left, right, end
}
