package kernels

import (
	"math"

	"github.com/fastforward/fastforward/asm/vector"
)

// halfPiParts add up to π/2: the first of each pair in float32, the second in float64.
var halfPiParts = [][2]float64{
	{0x1.921fb6p+0, 0x1.921fb54442d18p+0},
	{-0x1.777a5cp-25, 0x1.1a62633145c07p-54},
	{-0x1.ee59dap-50, -0x1.f1976b7ed8fbcp-110},
}

func (m maths) halfPi(part int) float64 { return m.ByType(halfPiParts[part][0], halfPiParts[part][1]) }

// sineKernel returns sin(x + quarterTurns × π/2), for 0 or 1 quarter turns. It
// leaves an element as it is if that is too large, and then returns a number that is not zero.
func sineKernel() Kernel {
	return Kernel{
		Name: "sine", Slot: "sine",
		Params: params([]string{"dst", "src"}, []string{"n"}, []string{"quarterTurns"}),
		Result: &vector.Param{Name: "left", Kind: vector.Element},
		Describe: func(b *vector.Builder) {
			m, left, quarterTurns := maths{b}, b.Variable(b.Const(0)), b.Parameter("quarterTurns")
			rounder := m.Add(m.Const(math.Ldexp(1.5, m.mantissaBits())), quarterTurns)
			odd := m.Where(m.Is(quarterTurns, vector.Equal, m.Const(0)), m.signBit(), m.Const(0))
			apply(b, 3, false, func(m maths, x vec) vec {
				large := m.Is(m.abs(x), vector.Greater, m.Const(m.ByType(0x1p17, 0x1p32)))
				m.Move(left, m.Reg(m.Where(large, m.Const(1), vector.Of(left))))
				return m.Where(large, x, m.Op(vector.Xor, m.sine(m.abs(x), rounder), m.Op(vector.And, x, odd)))
			})
			b.ReturnLane(b.Reg(foldLanes(b, vector.Of(left), b.Lanes, b.Add)))
		},
	}
}

// sine returns sin(r + q × π/2), where q is in the low bits of rounder. Adding
// r × 2/π to that rounds it to an integer, whose last two bits are the quadrant.
func (m maths) sine(r, rounder vec) vec {
	rounded := m.MulAdd(r, m.Const(2/math.Pi), rounder)
	n := m.Sub(rounded, rounder)
	for part := range halfPiParts {
		r = m.MulAdd(n, m.Const(-m.halfPi(part)), r)
	}
	square := m.Mul(r, r)
	sin := m.MulAdd(m.Mul(square, r), m.horner(sinTail, square), r)
	cos := m.MulAdd(square, m.horner(cosTail, square), m.Const(1))

	topBit := 8*m.Size - 1
	y := m.bySign(m.Op(vector.Or, m.Shift(rounded, topBit), m.Const(1)), cos, sin)
	return m.Op(vector.Xor, y, m.Op(vector.And, m.Shift(rounded, topBit-1), m.signBit()))
}

// atan is a polynomial up to |x| = 1, and π/2 - atan(1/|x|) beyond.
func (m maths) atan(x vec) vec {
	a := m.abs(x)
	t := m.Div(m.atMost(a, 1), m.atLeast(a, 1))
	square := m.Mul(t, t)
	near := m.MulAdd(m.Mul(square, t), m.horner(atanTail, square), t)
	far := m.Sub(m.Const(m.halfPi(0)), m.Sub(near, m.Const(m.halfPi(1))))
	return m.withSign(m.Where(m.Is(a, vector.Greater, m.Const(1)), far, near), x)
}
