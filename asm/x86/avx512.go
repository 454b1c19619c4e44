package x86

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/fastforward/fastforward/asm/vector"
)

// avx512 keeps both masks and tails in mask registers.
type avx512 struct {
	machine
	masks []reg.OpmaskVirtual
}

func (m *avx512) newMask() vector.Mask {
	m.masks = append(m.masks, m.avo.K())
	return vector.Mask(len(m.masks) - 1)
}

func (m *avx512) Compare(a vector.Reg, r vector.Relation, b vector.Reg) vector.Mask {
	mask := m.newMask()
	m.compare(a, r, b, m.masks[mask])
	return mask
}

func (m *avx512) Select(dst vector.Reg, mask vector.Mask, ifTrue, ifFalse vector.Reg) {
	m.Move(dst, ifFalse)
	m.byType(m.avo.VMOVAPS, m.avo.VMOVAPD)(m.vectors[ifTrue], m.masks[mask], m.vectors[dst])
}

func (m *avx512) JumpIfAll(mask vector.Mask, l vector.Label) {
	test := m.avo.KORTESTW
	if m.function.Size == 8 {
		test = m.avo.KORTESTB
	}
	test(m.masks[mask], m.masks[mask])
	m.avo.JCS(operand.LabelRef(l))
}

func (m *avx512) Round(dst, a vector.Reg, d vector.Direction) {
	m.byType(m.avo.VRNDSCALEPS, m.avo.VRNDSCALEPD)(roundingMode(d), m.vectors[a], m.vectors[dst])
}

func (m *avx512) CopySign(dst, magnitude, sign vector.Reg) {
	const firstAndSecondOrThird = operand.U8(0xf0&0xcc | 0xaa)
	m.Constant(dst, 1<<(8*m.function.Size-1))
	m.avo.VPTERNLOGD(firstAndSecondOrThird, m.vectors[magnitude], m.vectors[sign], m.vectors[dst])
}

func (m *avx512) MulByElement(dst, v vector.Reg, a vector.Addr) {
	m.byType(m.avo.VMULPS_BCST, m.avo.VMULPD_BCST)(m.mem(a), m.vectors[v], m.vectors[dst])
}

func (m *avx512) NewTail(count vector.Int) vector.Tail {
	mask, set := m.newMask(), m.avo.GP32()
	m.avo.MOVL(operand.I32(-1), set)
	m.avo.BZHIL(m.ints[count].As32(), set, set)
	m.avo.KMOVW(set, m.masks[mask])
	return vector.Tail(mask)
}

func (m *avx512) TailMask(t vector.Tail) vector.Mask { return vector.Mask(t) }

func (m *avx512) LoadTail(dst vector.Reg, a vector.Addr, t vector.Tail) {
	load := m.avo.VMOVUPS_Z
	if m.function.Size == 8 {
		load = m.avo.VMOVUPD_Z
	}
	load(m.mem(a), m.masks[t], m.vectors[dst])
}

func (m *avx512) StoreTail(a vector.Addr, v vector.Reg, t vector.Tail) {
	m.byType(m.avo.VMOVUPS, m.avo.VMOVUPD)(m.vectors[v], m.masks[t], m.mem(a))
}

func (m *avx512) NewEnd(count vector.Int) vector.End { return vector.End(m.NewTail(count)) }

func (m *avx512) LoadEnd(dst vector.Reg, a vector.Addr, e vector.End) {
	m.LoadTail(dst, a, vector.Tail(e))
}

func (m *avx512) AlignEnd(vector.Reg, vector.End) {}
