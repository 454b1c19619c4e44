package x86

import (
	"fmt"
	"slices"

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

func (m *machine) AddScaledFrom(sum vector.Reg, a vector.Addr, factor vector.Reg) {
	m.AddProductFrom(sum, a, factor)
}

func (m *machine) Spread(dst, v vector.Reg, lane int) {
	if lane == 0 {
		m.broadcast(dst, m.vectors[v].AsX())
		return
	}
	order, index := m.NewReg(), uint64(lane)
	if m.function.Size == 8 { // moved as its two halves
		index = 2*index | (2*index+1)<<32
	}
	m.Constant(order, index)
	m.avo.VPERMPS(m.vectors[v], m.vectors[order], m.vectors[dst])
}

// compare writes a vector on AVX2 and a mask register on AVX-512.
func (m *machine) compare(a vector.Reg, r vector.Relation, b vector.Reg, dst operand.Op) {
	predicate := [...]operand.U8{
		vector.Equal: 0x00, vector.NotEqual: 0x04, vector.Less: 0x11,
		vector.LessOrEqual: 0x12, vector.Greater: 0x1e, vector.GreaterOrEqual: 0x1d,
	}[r]
	m.byType(m.avo.VCMPPS, m.avo.VCMPPD)(predicate, m.vectors[b], m.vectors[a], dst)
}

func (m *machine) Swap(dst, v vector.Reg, distance int) {
	const neighbours, pairs = operand.U8(0b10_11_00_01), operand.U8(0b01_00_11_10)
	from, to := m.vectors[v], m.vectors[dst]
	switch bytes := distance * m.function.Size; {
	case bytes == 4:
		m.avo.VPERMILPS(neighbours, from, to)
	case bytes == 8:
		m.avo.VPERMILPS(pairs, from, to)
	case m.target.VectorBytes == 32:
		m.avo.VPERM2F128(operand.U8(1), from, from, to)
	case bytes == 16:
		m.avo.VSHUFF32X4(neighbours, from, from, to)
	default:
		m.avo.VSHUFF32X4(pairs, from, from, to)
	}
}

// Transpose first transposes the squares that lie within 16-byte blocks, and then the blocks.
func (m *machine) Transpose(rows []vector.Reg) []vector.Reg {
	side := 16 / m.function.Size
	shuffle := func(emit instruction, a, b vector.Reg) vector.Reg {
		r := m.NewReg()
		emit(m.vectors[b], m.vectors[a], m.vectors[r])
		return r
	}
	var squares [][]vector.Reg
	for square := range slices.Chunk(rows, side) {
		squares = append(squares, vector.TransposeByZipping(square, func(a, b vector.Reg) (low, high vector.Reg) {
			return shuffle(m.byType(m.avo.VUNPCKLPS, m.avo.VUNPCKLPD), a, b), shuffle(m.byType(m.avo.VUNPCKHPS, m.avo.VUNPCKHPD), a, b)
		}))
	}
	everyOtherBlock := func(first int) instruction {
		return func(o ...operand.Op) {
			if m.target.VectorBytes == 32 {
				m.avo.VPERM2F128([...]operand.U8{0x20, 0x31}[first], o[0], o[1], o[2])
			} else {
				m.avo.VSHUFF32X4([...]operand.U8{0b10_00_10_00, 0b11_01_11_01}[first], o[0], o[1], o[2])
			}
		}
	}
	for n := len(squares); n > 1; n /= 2 {
		next := make([][]vector.Reg, len(squares))
		for pair := range len(squares) / 2 {
			for i := range side {
				for first := range 2 {
					to := &next[pair+first*len(squares)/2]
					*to = append(*to, shuffle(everyOtherBlock(first), squares[2*pair][i], squares[2*pair+1][i]))
				}
			}
		}
		squares = next
	}
	return slices.Concat(squares...)
}
