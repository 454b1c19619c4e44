package kernels

import (
	"fmt"
	"math"

	"github.com/fastforward/fastforward/asm/vector"
)

// waveKernels returns the sine and the cosine. They leave an element as it is
// if it is too large for them, and then return a number that is not zero.
func waveKernels() []Kernel {
	var kernels []Kernel
	for quarterTurns, name := range []string{"sin", "cos"} {
		kernels = append(kernels, Kernel{
			Name: name, Slot: fmt.Sprintf("waves[%d]", quarterTurns),
			Params: params([]string{"dst", "src"}, []string{"n"}, nil),
			Result: &vector.Param{Name: "left", Kind: vector.Element},
			Describe: func(b *vector.Builder) {
				m, left := maths{b}, b.Variable(b.Const(0))
				apply(b, func(x vec) vec {
					large := m.Is(m.abs(x), vector.Greater, m.Const(m.ByType(0x1p17, 0x1p32)))
					b.Move(left, b.Reg(m.Where(large, m.Const(1), vector.Of(left))))
					return m.Where(large, x, m.wave(x, quarterTurns))
				})
				b.ReturnLane(b.Reg(foldLanes(b, vector.Of(left), b.Lanes, b.Add)))
			},
		})
	}
	return kernels
}

// wave returns sin(x + quarterTurns × π/2), for 0 or 1 quarter turns.
func (m maths) wave(x vec, quarterTurns int) vec {
	// The low bits of rounded count the quarter turns in all.
	rounder := m.Const(math.Ldexp(1.5, m.mantissaBits()) + float64(quarterTurns))
	r := m.abs(x)
	rounded := m.MulAdd(r, m.Const(2/math.Pi), rounder)
	n := m.Sub(rounded, rounder)
	for _, partOfHalfPi := range [][2]float64{
		{0x1.921fb6p+0, 0x1.921fb54442d18p+0},
		{-0x1.777a5cp-25, 0x1.1a62633145c07p-54},
		{-0x1.ee59dap-50, -0x1.f1976b7ed8fbcp-110},
	} {
		r = m.MulAdd(n, m.Const(-m.ByType(partOfHalfPi[0], partOfHalfPi[1])), r)
	}
	square := m.Mul(r, r)
	sin := m.MulAdd(m.Mul(square, r), m.horner(sinTail, square), r)
	cos := m.MulAdd(square, m.horner(cosTail, square), m.Const(1))

	topBit := 8*m.Size - 1
	y := m.bySign(m.Op(vector.Or, m.Shift(rounded, topBit), m.Const(1)), cos, sin)
	sign := m.Shift(rounded, topBit-1)
	if quarterTurns == 0 {
		sign = m.Op(vector.Xor, sign, x)
	}
	return m.Op(vector.Xor, y, m.Op(vector.And, sign, m.signBit()))
}
