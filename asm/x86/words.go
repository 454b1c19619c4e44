package x86

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"

	"github.com/fastforward/fastforward/asm/vector"
)

func (m *machine) LoadWeights(p vector.Product, dst vector.Reg, a vector.Addr) {
	if p == vector.BytePairs {
		m.avo.VPMOVSXBW(m.mem(a), m.vectors[dst])
	} else {
		m.Load(dst, a)
	}
}

func (m *machine) Accumulate(p vector.Product, sum, weights, factor vector.Reg) {
	m.accumulate(p, sum, m.vectors[weights], factor)
}

func (m *machine) AccumulateFrom(p vector.Product, sum vector.Reg, a vector.Addr, factor vector.Reg) {
	if p == vector.BytePairs {
		weights := m.NewReg()
		m.LoadWeights(p, weights, a)
		m.Accumulate(p, sum, weights, factor)
	} else {
		m.accumulate(p, sum, m.mem(a), factor)
	}
}

// accumulate never uses VPMADDUBSW, which saturates.
func (m *machine) accumulate(p vector.Product, sum vector.Reg, weights operand.Op, factor vector.Reg) {
	switch p {
	case vector.Floats:
		m.addProduct(sum, weights, factor)
	case vector.FusedPairs:
		m.avo.VPDPWSSD(weights, m.vectors[factor], m.vectors[sum])
	case vector.Quads:
		m.avo.VPDPBUSD(weights, m.vectors[factor], m.vectors[sum])
	default:
		multiply, product := m.avo.VPMADDWD, m.NewReg()
		if p == vector.Wholes {
			multiply = m.avo.VPMULLD
		}
		multiply(weights, m.vectors[factor], m.vectors[product])
		m.Do(vector.AddBits, sum, sum, product)
	}
}

func (m *machine) MultiplyFrom(dst vector.Reg, a vector.Addr, b vector.Reg) {
	m.byType(m.avo.VMULPS, m.avo.VMULPD)(m.mem(a), m.vectors[b], m.vectors[dst])
}

func (m *machine) MaxSigned(dst, a, b vector.Reg) {
	m.avo.VPMAXSD(m.vectors[b], m.vectors[a], m.vectors[dst])
}

func (m *machine) MaxUnsigned(dst, a, b vector.Reg) {
	m.avo.VPMAXUD(m.vectors[b], m.vectors[a], m.vectors[dst])
}

func (m *machine) ToFloat(dst, a vector.Reg) { m.avo.VCVTDQ2PS(m.vectors[a], m.vectors[dst]) }

func (m *machine) LoadLow(dst vector.Reg, a vector.Addr, bytes int) {
	[...]instruction{1: m.avo.VPMOVZXBD, 2: m.avo.VPMOVZXWD}[bytes](m.mem(a), m.vectors[dst])
}

func (m *avx512) StoreLow(a vector.Addr, v vector.Reg, bytes int) {
	[...]instruction{1: m.avo.VPMOVDB, 2: m.avo.VPMOVDW}[bytes](m.vectors[v], m.mem(a))
}

// StoreLow gathers the bytes at the start of each half of the vector, and then joins the halves.
func (m *avx2) StoreLow(a vector.Addr, v vector.Reg, bytes int) {
	order := make([]byte, 16)
	for i := range 4 * bytes {
		order[i] = byte(i/bytes*4 + i%bytes)
	}
	gathered := m.avo.YMM()
	m.avo.VPSHUFB(m.symbol(fmt.Sprint("lowBytes", bytes), append(order, order...)), m.vectors[v], gathered)
	if bytes == 2 {
		m.avo.VPERMQ(operand.U8(0b10_00), gathered, gathered)
		m.avo.VMOVUPS(gathered.AsX(), m.mem(a))
		return
	}
	joined := m.avo.XMM()
	m.avo.VEXTRACTI128(operand.U8(1), gathered, joined)
	m.avo.VPUNPCKLDQ(joined, gathered.AsX(), joined)
	m.avo.VMOVQ(joined, m.mem(a))
}

func (m *machine) DivideFirst(dst, a, b vector.Reg) {
	m.avo.VDIVSS(m.vectors[b].AsX(), m.vectors[a].AsX(), m.vectors[dst].AsX())
}

func (m *machine) SqrtFirst(dst, a vector.Reg) {
	m.avo.VSQRTSS(m.vectors[a].AsX(), m.vectors[a].AsX(), m.vectors[dst].AsX())
}
