package x86

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"

	"github.com/fastforward/fastforward/asm/vector"
)

// roundingMode also sets the bit that suppresses the inexact exception.
func roundingMode(d vector.Direction) operand.U8 {
	return 8 | [...]operand.U8{vector.ToEven: 0, vector.Down: 1, vector.Up: 2, vector.ToZero: 3}[d]
}

func (m *avx2) Round(dst, a vector.Reg, d vector.Direction) {
	round := m.avo.VROUNDPS
	if m.function.Size == 8 {
		round = m.avo.VROUNDPD
	}
	round(roundingMode(d), m.vectors[a], m.vectors[dst])
}

func (m *avx512) Round(dst, a vector.Reg, d vector.Direction) {
	m.byType(m.avo.VRNDSCALEPS, m.avo.VRNDSCALEPD)(roundingMode(d), m.vectors[a], m.vectors[dst])
}

func (m *avx2) CopySign(dst, magnitude, sign vector.Reg) {
	m.Constant(dst, 1<<(8*m.function.Size-1))
	m.Do(vector.And, dst, dst, sign)
	m.Do(vector.Or, dst, dst, magnitude)
}

func (m *avx512) CopySign(dst, magnitude, sign vector.Reg) {
	const firstAndSecondOrThird = operand.U8(0xf0&0xcc | 0xaa)
	m.Constant(dst, 1<<(8*m.function.Size-1))
	m.avo.VPTERNLOGD(firstAndSecondOrThird, m.vectors[magnitude], m.vectors[sign], m.vectors[dst])
}

func (m *avx2) JumpIfAll(mask vector.Mask, l vector.Label) {
	lanes, set := m.newInt()
	m.avo.VMOVMSKPS(m.vectors[mask], set.As32())
	m.JumpIf(lanes, vector.Equal, 0xff, l)
}

func (m *avx512) JumpIfAll(mask vector.Mask, l vector.Label) {
	test := m.avo.KORTESTW
	if m.function.Size == 8 {
		test = m.avo.KORTESTB
	}
	test(m.masks[mask], m.masks[mask])
	m.avo.JCS(operand.LabelRef(l))
}

func (m *machine) LoadWord(a vector.Addr) vector.Int {
	x, r := m.newInt()
	m.avo.MOVQ(m.mem(a), r)
	return x
}

func (m *avx2) MulByElement(dst, v vector.Reg, a vector.Addr) {
	m.Broadcast(dst, a)
	m.Do(vector.Mul, dst, dst, v)
}

func (m *avx512) MulByElement(dst, v vector.Reg, a vector.Addr) {
	m.byType(m.avo.VMULPS_BCST, m.avo.VMULPD_BCST)(m.mem(a), m.vectors[v], m.vectors[dst])
}

func (m *avx2) Exchange(low, high, a, b vector.Reg, distance int) {
	const oddLanes = operand.U8(0b10101010)
	lo, hi, x, y := m.vectors[low], m.vectors[high], m.vectors[a], m.vectors[b]
	switch distance * m.function.Size {
	case 4:
		m.avo.VMOVSLDUP(y, lo)
		m.avo.VMOVSHDUP(x, hi)
		m.avo.VBLENDPS(oddLanes, lo, x, lo)
		m.avo.VBLENDPS(oddLanes, y, hi, hi)
	case 8:
		m.avo.VUNPCKLPD(y, x, lo)
		m.avo.VUNPCKHPD(y, x, hi)
	default:
		m.avo.VPERM2F128(operand.U8(0x20), y, x, lo)
		m.avo.VPERM2F128(operand.U8(0x31), y, x, hi)
	}
}

func (m *avx512) Exchange(low, high, a, b vector.Reg, distance int) {
	lo, hi, x, y := m.vectors[low], m.vectors[high], m.vectors[a], m.vectors[b]
	switch bytes := distance * m.function.Size; bytes {
	case 8:
		m.avo.VUNPCKLPD(y, x, lo)
		m.avo.VUNPCKHPD(y, x, hi)
	case 32:
		m.avo.VSHUFF32X4(operand.U8(0b01_00_01_00), y, x, lo)
		m.avo.VSHUFF32X4(operand.U8(0b11_10_11_10), y, x, hi)
	default:
		run := bytes / 4
		for half, dst := range []operand.Op{lo, hi} {
			var indices []byte // from 16 on they name the lanes of b
			for lane := range 16 {
				indices = vector.AppendLane(indices, uint64(lane&^run+half*run+lane/run%2*16), 4)
			}
			m.avo.VMOVUPS(m.symbol(fmt.Sprintf("exchange%dHalf%d", bytes, half), indices), dst)
			m.avo.VPERMI2PS(y, x, dst)
		}
	}
}

// NewOrder moves a float64 as its two halves.
func (m *machine) NewOrder(indices vector.Reg, _ int) vector.Order {
	if m.function.Size == 4 {
		return vector.Order{indices}
	}
	order, upperHalf := m.NewReg(), m.NewReg()
	m.ShiftBits(order, indices, 1)
	m.avo.VMOVSLDUP(m.vectors[order], m.vectors[order])
	m.Constant(upperHalf, 1<<32)
	m.Do(vector.Or, order, order, upperHalf)
	return vector.Order{order}
}

func (m *machine) Permute(dst vector.Reg, table []vector.Reg, o vector.Order) {
	m.avo.VPERMPS(m.vectors[table[0]], m.vectors[o[0]], m.vectors[dst])
}
