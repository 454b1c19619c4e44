package x86

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"

	"github.com/fastforward/fastforward/asm/vector"
)

// An instruction takes its operands in Go's order: sources in reverse, then the destination.
type instruction = func(...operand.Op)

func (m *machine) byType(float32, float64 instruction) instruction {
	if m.function.Size == 4 {
		return float32
	}
	return float64
}

func (m *machine) NewReg() vector.Reg {
	if m.target.VectorBytes == 32 {
		m.vectors = append(m.vectors, m.avo.YMM())
	} else {
		m.vectors = append(m.vectors, m.avo.ZMM())
	}
	return vector.Reg(len(m.vectors) - 1)
}

func (m *machine) Move(dst, src vector.Reg)           { m.avo.VMOVAPS(m.vectors[src], m.vectors[dst]) }
func (m *machine) Load(dst vector.Reg, a vector.Addr) { m.avo.VMOVUPS(m.mem(a), m.vectors[dst]) }
func (m *machine) Store(a vector.Addr, v vector.Reg)  { m.avo.VMOVUPS(m.vectors[v], m.mem(a)) }

func (m *machine) StoreLane(a vector.Addr, v vector.Reg) {
	m.byType(m.avo.VMOVSS, m.avo.VMOVSD)(m.vectors[v].AsX(), m.mem(a))
}

func (m *machine) broadcast(dst vector.Reg, src operand.Op) {
	m.byType(m.avo.VBROADCASTSS, m.avo.VBROADCASTSD)(src, m.vectors[dst])
}

func (m *machine) BroadcastArg(dst vector.Reg, name string) { m.broadcast(dst, m.param(name)) }
func (m *machine) LoadFactor(dst vector.Reg, a vector.Addr) { m.broadcast(dst, m.mem(a)) }

func (m *machine) Prefetch(a vector.Addr) { m.avo.PREFETCHT1(m.mem(a)) }

func (m *machine) Broadcast(dst vector.Reg, a vector.Addr) { m.broadcast(dst, m.mem(a)) }

func (m *machine) Constant(dst vector.Reg, bits uint64) {
	if bits == 0 {
		m.avo.VXORPS(m.vectors[dst], m.vectors[dst], m.vectors[dst])
		return
	}
	size := m.function.Size
	m.broadcast(dst, m.symbol(fmt.Sprintf("bits%0*x", 2*size, bits), vector.AppendLane(nil, bits, size)))
}

func (m *machine) FromInt(dst vector.Reg, x vector.Int) {
	m.Constant(dst, 0)
	low := m.vectors[dst].AsX()
	if m.function.Size == 4 {
		m.avo.VCVTSI2SSQ(m.ints[x], low, low)
	} else {
		m.avo.VCVTSI2SDQ(m.ints[x], low, low)
	}
	m.broadcast(dst, low)
}

func (m *machine) Do(op vector.Op, dst, a, b vector.Reg) {
	c := m.avo
	forms := [...][2]instruction{
		vector.Add: {c.VADDPS, c.VADDPD}, vector.Sub: {c.VSUBPS, c.VSUBPD},
		vector.Mul: {c.VMULPS, c.VMULPD}, vector.Div: {c.VDIVPS, c.VDIVPD},
		vector.AtLeast: {c.VMAXPS, c.VMAXPD}, vector.AtMost: {c.VMINPS, c.VMINPD},
		vector.And: {c.VANDPS, c.VANDPD}, vector.Or: {c.VORPS, c.VORPD}, vector.Xor: {c.VXORPS, c.VXORPD},
		vector.AddBits: {c.VPADDD, c.VPADDQ},
	}[op]
	if op == vector.AtLeast || op == vector.AtMost {
		a, b = b, a // these return their second source when either is NaN
	}
	m.byType(forms[0], forms[1])(m.vectors[b], m.vectors[a], m.vectors[dst])
}

func (m *machine) Sqrt(dst, a vector.Reg) {
	m.byType(m.avo.VSQRTPS, m.avo.VSQRTPD)(m.vectors[a], m.vectors[dst])
}

func (m *machine) ShiftBits(dst, a vector.Reg, left int) {
	shift := m.byType(m.avo.VPSLLD, m.avo.VPSLLQ)
	if left < 0 {
		shift = m.byType(m.avo.VPSRLD, m.avo.VPSRLQ)
	}
	shift(operand.U8(max(left, -left)), m.vectors[a], m.vectors[dst])
}

func (m *machine) addProduct(sum vector.Reg, a operand.Op, b vector.Reg) {
	m.byType(m.avo.VFMADD231PS, m.avo.VFMADD231PD)(a, m.vectors[b], m.vectors[sum])
}

func (m *machine) AddProduct(sum, a, b vector.Reg)     { m.addProduct(sum, m.vectors[a], b) }
func (m *machine) AddScaled(sum, a, factor vector.Reg) { m.addProduct(sum, m.vectors[a], factor) }

func (m *machine) AddProductFrom(sum vector.Reg, a vector.Addr, b vector.Reg) {
	m.addProduct(sum, m.mem(a), b)
}

// compare writes a vector on AVX2 and a mask register on AVX-512.
func (m *machine) compare(a vector.Reg, r vector.Relation, b vector.Reg, dst operand.Op) {
	predicate := [...]operand.U8{
		vector.Equal: 0x00, vector.NotEqual: 0x04, vector.Less: 0x11,
		vector.LessOrEqual: 0x12, vector.Greater: 0x1e, vector.GreaterOrEqual: 0x1d,
	}[r]
	m.byType(m.avo.VCMPPS, m.avo.VCMPPD)(predicate, m.vectors[b], m.vectors[a], dst)
}

// roundingMode also sets the bit that suppresses the inexact exception.
func roundingMode(d vector.Direction) operand.U8 {
	return 8 | [...]operand.U8{vector.ToEven: 0, vector.Down: 1, vector.Up: 2, vector.ToZero: 3}[d]
}
