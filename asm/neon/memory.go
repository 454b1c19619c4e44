package neon

import (
	"fmt"

	"github.com/fastforward/fastforward/asm/vector"
)

func (m *machine) moveElement() string { return m.byType("FMOVS", "FMOVD") }

func (m *machine) Load(dst vector.Reg, a vector.Addr) {
	m.emit("FMOVQ "+mem(a)+", F?", int(a.Base), int(dst))
}

func (m *machine) Store(a vector.Addr, v vector.Reg) {
	m.emit("FMOVQ F?, "+mem(a), int(v), int(a.Base))
}

func (m *machine) StoreLane(a vector.Addr, v vector.Reg) {
	m.emit(m.moveElement()+" F?, "+mem(a), int(v), int(a.Base))
}

// LoadFactor fills the first lane only, because a broadcast would take a slot
// in the pipes that multiply.
func (m *machine) LoadFactor(dst vector.Reg, a vector.Addr) {
	m.emit(m.moveElement()+" "+mem(a)+", F?", int(a.Base), int(dst))
}

func (m *machine) Prefetch(a vector.Addr) { m.emit("PRFM "+mem(a)+", PLDL2KEEP", int(a.Base)) }

func (m *machine) Broadcast(dst vector.Reg, a vector.Addr) {
	m.LoadFactor(dst, a)
	m.Spread(dst, dst, 0)
}

func (m *machine) loaded(a vector.Addr) vector.Reg {
	v := m.NewReg()
	m.Load(v, a)
	return v
}

func (m *machine) BroadcastArg(dst vector.Reg, name string) {
	m.emit(m.moveElement()+" "+m.param(name)+", F?", int(dst))
	m.Spread(dst, dst, 0)
}

func (m *machine) Constant(dst vector.Reg, bits uint64) {
	if bits == 0 {
		m.emit("VMOVI $0, V?.B16", int(dst))
		return
	}
	m.usesConstants = true
	m.emit(fmt.Sprintf("FMOVQ %d(R26), F?", m.constantOffset(m.function.Size, bits)), int(dst))
}

// NewTail keeps the length in bytes. A tail is moved in parts of 8 and 4.
func (m *machine) NewTail(count vector.Int) vector.Tail {
	return vector.Tail(m.define(m.byType("LSL $2, R?, R?", "LSL $3, R?, R?"), int(count)))
}

func (m *machine) TailMask(t vector.Tail) vector.Mask {
	return vector.Mask(m.loadBefore("tailMasks", vector.TailMasks(16), t))
}

// loadBefore loads from a table of two vectors, the length of a tail before the middle.
func (m *machine) loadBefore(name string, data []byte, t vector.Tail) vector.Reg {
	table := m.Table(name, data)
	m.SubInt(table, vector.Int(t))
	return m.loaded(vector.At(table, 16))
}

func (m *machine) NewEnd(count vector.Int) vector.End { return vector.End(m.NewTail(count)) }

// LoadEnd loads the vector that finishes with the end.
func (m *machine) LoadEnd(dst vector.Reg, a vector.Addr, e vector.End) {
	m.Load(dst, vector.At(m.define("ADD R?, R?, R?", int(e), int(a.Base)), a.Offset-16))
}

// AlignEnd moves the end down. An index beyond the vector gives zero.
func (m *machine) AlignEnd(v vector.Reg, e vector.End) {
	indices := make([]byte, 32)
	for i := range indices {
		indices[i] = byte(i)
	}
	m.emitLanes("VTBL V?.B16, [V?.B16], V?.B16", m.loadBefore("byteIndices", indices, vector.Tail(e)), v, v)
}

// lastElement returns the address of the last float32 of a tail.
func (m *machine) lastElement(a vector.Addr, t vector.Tail) vector.Addr {
	return vector.At(m.define("ADD R?, R?, R?", int(t), int(a.Base)), a.Offset-4)
}

func (m *machine) LoadTail(dst vector.Reg, a vector.Addr, t vector.Tail) {
	m.Constant(dst, 0)
	if m.function.Size == 4 {
		m.parts.IfSet(vector.Int(t), 2, func() { m.LoadFactor(dst, m.lastElement(a, t)) })
	}
	m.parts.IfSet(vector.Int(t), 3, func() {
		first := m.NewReg()
		m.emit("FMOVD "+mem(a)+", F?", int(a.Base), int(first))
		m.emit("VZIP1 V?.D2, V?.D2, V?.D2", int(dst), int(first), int(dst))
	})
}

func (m *machine) StoreTail(a vector.Addr, v vector.Reg, t vector.Tail) {
	if m.function.Size == 8 {
		m.parts.IfSet(vector.Int(t), 3, func() { m.StoreLane(a, v) })
		return
	}
	rest := m.NewReg()
	m.Move(rest, v)
	m.parts.IfSet(vector.Int(t), 3, func() {
		m.emit("FMOVD F?, "+mem(a), int(v), int(a.Base))
		m.Swap(rest, v, 2)
	})
	m.parts.IfSet(vector.Int(t), 2, func() { m.StoreLane(m.lastElement(a, t), rest) })
}
