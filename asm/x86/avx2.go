package x86

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/fastforward/fastforward/asm/vector"
)

// avx2 keeps masks in vector registers, and a tail as its length in bytes.
//
// It moves a tail in parts of 16, 8 and 4 bytes. VMASKMOV would be shorter, but
// its stores are very slow on AMD, and not every CPU or emulator keeps the
// masked lanes from faulting.
type avx2 struct {
	machine
	parts vector.Flow // for moving a tail
	ends  []end
}

func (m *avx2) Begin(f vector.Function) {
	m.machine.Begin(f)
	m.parts, m.ends = vector.NewFlow(m, "part"), nil
}

// An end is loaded as the vector that finishes with it, then moved down and masked.
type end struct {
	bytes vector.Int
	order vector.Reg
	mask  vector.Addr
}

func (m *avx2) Compare(a vector.Reg, r vector.Relation, b vector.Reg) vector.Mask {
	mask := m.NewReg()
	m.compare(a, r, b, m.vectors[mask])
	return vector.Mask(mask)
}

func (m *avx2) Select(dst vector.Reg, mask vector.Mask, ifTrue, ifFalse vector.Reg) {
	// A mask fills its lanes, so the float32 form serves both types.
	m.avo.VBLENDVPS(m.vectors[mask], m.vectors[ifTrue], m.vectors[ifFalse], m.vectors[dst])
}

func (m *avx2) JumpIfAll(mask vector.Mask, l vector.Label) {
	lanes, set := m.newInt()
	m.avo.VMOVMSKPS(m.vectors[mask], set.As32())
	m.JumpIf(lanes, vector.Equal, 0xff, l)
}

func (m *avx2) Round(dst, a vector.Reg, d vector.Direction) {
	round := m.avo.VROUNDPS
	if m.function.Size == 8 {
		round = m.avo.VROUNDPD
	}
	round(roundingMode(d), m.vectors[a], m.vectors[dst])
}

func (m *avx2) CopySign(dst, magnitude, sign vector.Reg) {
	m.Constant(dst, 1<<(8*m.function.Size-1))
	m.Do(vector.And, dst, dst, sign)
	m.Do(vector.Or, dst, dst, magnitude)
}

func (m *avx2) MulByElement(dst, v vector.Reg, a vector.Addr) {
	m.Broadcast(dst, a)
	m.Do(vector.Mul, dst, dst, v)
}

func (m *avx2) NewTail(count vector.Int) vector.Tail {
	bytes := m.Address(vector.At(count, 0))
	m.Scale(bytes, m.function.Size)
	return vector.Tail(bytes)
}

// TailMask loads from a table of two vectors, the length of the tail before the middle.
func (m *avx2) TailMask(t vector.Tail) vector.Mask {
	v, table := m.NewReg(), m.Table("tailMasks", vector.TailMasks(32))
	m.SubInt(table, vector.Int(t))
	m.Load(v, vector.At(table, 32))
	return vector.Mask(v)
}

// LoadTail starts at the end, and shifts what it has up to make room for each larger part.
func (m *avx2) LoadTail(dst vector.Reg, a vector.Addr, t vector.Tail) {
	bytes, whole, low := vector.Int(t), m.vectors[dst], m.vectors[dst].AsX()
	end := m.Address(a)
	m.AddInt(end, bytes)
	m.Constant(dst, 0)
	if m.function.Size == 4 {
		m.parts.IfSet(bytes, 2, func() {
			m.Advance(end, -4)
			m.avo.VMOVSS(m.mem(vector.At(end, 0)), low)
		})
	}
	m.parts.IfSet(bytes, 3, func() {
		m.avo.VMOVDDUP(low, low)
		m.avo.VMOVLPS(m.mem(vector.At(end, -8)), low, low)
	})
	m.parts.IfSet(bytes, 4, func() {
		m.avo.VINSERTF128(operand.U8(1), low, whole, whole)
		m.avo.VINSERTF128(operand.U8(0), m.mem(a), whole, whole)
	})
}

func (m *avx2) StoreTail(a vector.Addr, v vector.Reg, t vector.Tail) {
	bytes, next, rest := vector.Int(t), m.Address(a), m.avo.XMM()
	at := m.mem(vector.At(next, 0))
	m.avo.VMOVAPS(m.vectors[v].AsX(), rest)
	m.parts.IfSet(bytes, 4, func() {
		m.avo.VMOVUPS(rest, at)
		m.avo.VEXTRACTF128(operand.U8(1), m.vectors[v], rest)
		m.Advance(next, 16)
	})
	m.parts.IfSet(bytes, 3, func() {
		m.avo.VMOVLPS(rest, at)
		if m.function.Size == 4 {
			m.avo.VMOVHLPS(rest, rest, rest)
			m.Advance(next, 8)
		}
	})
	if m.function.Size == 4 {
		m.parts.IfSet(bytes, 2, func() { m.avo.VMOVSS(rest, at) })
	}
}

func (m *avx2) NewEnd(count vector.Int) vector.End {
	var rotations []byte
	for i := range 16 {
		rotations = vector.AppendLane(rotations, uint64(i%8), 4)
	}
	bytes, table := vector.Int(m.NewTail(count)), m.Table("ends", append(rotations, vector.TailMasks(32)...))
	m.SubInt(table, bytes)
	order := m.NewReg()
	m.Load(order, vector.At(table, 32))
	m.ends = append(m.ends, end{bytes, order, vector.At(table, len(rotations)+32)})
	return vector.End(len(m.ends) - 1)
}

func (m *avx2) LoadEnd(dst vector.Reg, a vector.Addr, e vector.End) {
	m.Load(dst, vector.Addr{Base: a.Base, Index: m.ends[e].bytes, Scale: 1, Offset: a.Offset - 32})
}

func (m *avx2) AlignEnd(v vector.Reg, e vector.End) {
	m.avo.VPERMPS(m.vectors[v], m.vectors[m.ends[e].order], m.vectors[v])
	m.avo.VANDPS(m.mem(m.ends[e].mask), m.vectors[v], m.vectors[v])
}
