package kernels

import (
	"slices"

	"github.com/fastforward/fastforward/asm/vector"
)

// An updateRule returns the new weights, and writes the optimiser's state.
type updateRule func(b *vector.Builder, c cursor, w, g vector.Vec, m, v vector.Int, p map[string]vector.Vec) vector.Vec

// updateKernel applies a rule to rows of weights. Their state has the same stride.
func updateKernel(name string, rule updateRule, coefficients ...string) Kernel {
	describe := func(b *vector.Builder) {
		p := map[string]vector.Vec{}
		for _, name := range slices.Concat([]string{"scale", "rate", "decay"}, coefficients) {
			p[name] = b.Parameter(name)
		}
		rows := []vector.Int{b.Arg("block"), b.Arg("w"), b.Arg("m"), b.Arg("v")}
		b.Repeat(b.Arg("rows"), func() {
			g, w, m, v := b.Copy(rows[0]), b.Copy(rows[1]), b.Copy(rows[2]), b.Copy(rows[3])
			sweep(b, b.Arg("width"), []vector.Int{g, w, m, v}, func(c cursor) {
				c.write(w, flushed(b, rule(b, c, c.read(w), c.read(g), m, v, p)))
			})
			b.Advance(rows[0], blockLines*lineBytes)
			stride := b.ByteArg("stride")
			for _, row := range rows[1:] {
				b.AddInt(row, stride)
			}
		})
		b.Return()
	}
	return Kernel{
		Name: name, Slot: name, Describe: describe,
		Params: params([]string{"w", "m", "v", "block"}, []string{"width", "rows", "stride"},
			[]string{"scale", "rate", "decay", "beta1", "beta2", "squareScale", "epsilon"}),
	}
}

func sgd(b *vector.Builder, c cursor, w, g vector.Vec, m, _ vector.Int, p map[string]vector.Vec) vector.Vec {
	g = b.MulAdd(g, p["scale"], b.Mul(w, p["decay"]))
	velocity := flushed(b, b.MulAdd(c.read(m), p["beta1"], g))
	c.write(m, velocity)
	return b.MulAdd(velocity, p["rate"], w)
}

func adam(b *vector.Builder, c cursor, w, g vector.Vec, m, v vector.Int, p map[string]vector.Vec) vector.Vec {
	mean := flushed(b, b.MulAdd(c.read(m), p["beta1"], b.Mul(g, p["scale"])))
	c.write(m, mean)
	// The constant keeps the square from becoming subnormal, and is cheaper than a flush.
	square := b.MulAdd(b.Mul(g, p["squareScale"]), g, b.Const(b.ByType(0x1p-120, 0x1p-1000)))
	square = b.MulAdd(c.read(v), p["beta2"], square)
	c.write(v, square)
	return b.MulAdd(b.Div(mean, b.Add(quickRoot(b, square), p["epsilon"])), p["rate"], b.Mul(w, p["decay"]))
}

// flushed replaces tiny values by +0. Whatever gets no gradient decays, and
// would end among the subnormal numbers, which are very slow on some CPUs.
func flushed(b *vector.Builder, x vector.Vec) vector.Vec {
	return b.Where(b.Is(maths{b}.abs(x), vector.Less, b.Const(b.ByType(0x1p-100, 0x1p-900))), b.Const(0), x)
}

// quickRoot returns √x for a normal x, in float32 to within a millionth. A true
// root and Adam's division share one slow unit, and the CPUs' own estimates
// differ. So 1/√x is guessed by halving and negating the exponent, and refined
// by two of Newton's steps, whose constants are moved to centre the error.
func quickRoot(b *vector.Builder, x vector.Vec) vector.Vec {
	if b.Size == 8 {
		return b.Root(x)
	}
	y := b.Op(vector.AddBits, b.Op(vector.Xor, b.Shift(x, -1), b.Bits(0xffffffff)), b.Bits(0x5f200000))
	y = b.Mul(y, b.MulAdd(b.Mul(b.Mul(x, y), y), b.Const(-0.703952), b.Const(1.681914)))
	root := b.Mul(x, y)
	return b.Mul(root, b.MulAdd(b.Mul(root, y), b.Const(-0.5), b.Const(1.5000003)))
}
