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
// Short input skips the partial sums that no element reaches. They are +0, so
// only the sign of a zero could differ, and adding +0 at the end settles that.
func product(b *vector.Builder, x, y, n vector.Int, done func(sum vector.Vec)) {
	finish := func(v vector.Vec, lanes int) { done(b.Add(foldLanes(b, v, lanes, b.Add), b.Const(0))) }
	b.Unless(n, vector.GreaterOrEqual, b.Lanes, func() {
		c := cursor{b: b, onTail: true, tail: b.NewTail(n)}
		v := b.Mul(c.read(x), c.read(y))
		for lanes := 4; lanes < b.Lanes; lanes *= 2 {
			b.Unless(n, vector.Greater, lanes, func() { finish(v, lanes) })
		}
		finish(v, b.Lanes)
	})

	sums := zeros(b, productSumBytes/b.Bytes)
	dealOut(b, n, len(sums), func(slot int, c cursor) { b.AddProduct(sums[slot], b.Reg(c.read(x)), b.Reg(c.read(y))) }, func() {
		b.Advance(x, productSumBytes)
		b.Advance(y, productSumBytes)
	})
	finish(foldRegisters(b, sums), b.Lanes)
}
