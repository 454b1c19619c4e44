package kernels

import (
	"fmt"

	"github.com/fastforward/fastforward/asm/vector"
)

// A ramp is an odd function that is constant from top on. Up to there it is
// eight polynomials, of which a permutation picks one for each lane. That needs
// no division and no exponential.
type ramp struct {
	name string
	// The piece of x is the last two bits of the exponent of x×scale + 2 and
	// the first of its fraction, so the pieces grow as the function flattens.
	top, scale float64
	terms      [][8]float64 // by power, then by piece
}

// roughKernels returns the functions of kernel.Function.Rough, which exist only in float32.
func roughKernels() []Kernel {
	// Roundings carry some ramps past their limit, though not that of tanh.
	gate := func(m maths, x, y vec) vec { return m.Add(m.withSign(m.atMost(y, 0.5), x), m.Const(0.5)) }
	gated := func(m maths, x, y vec) vec { return m.gated(x, gate(m, x, y)) }
	var kernels []Kernel
	for _, function := range []struct {
		name   string
		ramp   ramp
		finish func(m maths, x, y vec) vec
	}{
		{"RoughTanh", tanhRamp, func(m maths, x, y vec) vec { return m.withSign(y, x) }},
		{"RoughSigmoid", sigmoidRamp, gate},
		{"RoughSiLU", sigmoidRamp, gated},
		{"RoughGELU", normalRamp, gated},
		{"RoughGELUTanh", normalByTanhRamp, gated},
	} {
		kernel := functionKernel(function.name, func(b *vector.Builder) {
			tables := maths{b}.loadRamp(function.ramp)
			apply(b, len(tables), false, func(m maths, x vec) vec { return function.finish(m, x, m.rampOfSize(function.ramp, tables, x)) })
			b.Return()
		})
		kernel.Float32Only = true
		kernels = append(kernels, kernel)
	}
	return kernels
}

// loadRamp puts a ramp's terms in registers: a table for each power.
func (m maths) loadRamp(r ramp) [][]vector.Reg {
	var data []byte
	for _, term := range r.terms {
		for lane := range max(m.Lanes, len(term)) {
			data = vector.AppendLane(data, m.BitsOf(term[lane%len(term)]), m.Size)
		}
	}
	address, tables := m.Table(fmt.Sprint(r.name, m.Lanes), data), make([][]vector.Reg, len(r.terms))
	for offset := 0; offset < len(data); offset += m.Bytes {
		power := offset * len(tables) / len(data)
		tables[power] = append(tables[power], m.Reg(m.Read(vector.At(address, offset))))
	}
	return tables
}

// rampOfSize returns the ramp at |x|.
func (m maths) rampOfSize(r ramp, tables [][]vector.Reg, x vec) vec {
	a := m.atMost(m.abs(x), r.top)
	piece := m.NewOrder(m.Reg(m.Shift(m.MulAdd(a, m.Const(r.scale), m.Const(2)), 1-m.mantissaBits())), len(tables[0]))
	term := func(power int) vec {
		return m.Eval(func(dst vector.Reg) { m.Permute(dst, tables[power], piece) })
	}
	y := term(len(tables) - 1)
	for power := len(tables) - 2; power >= 0; power-- {
		y = m.MulAdd(y, a, term(power))
	}
	return y
}
