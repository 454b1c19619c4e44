package x86

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"

	"github.com/fastforward/fastforward/asm/vector"
)

func (m *avx2) Compress(dst vector.Reg, mask vector.Mask, v vector.Reg) vector.Int {
	size := m.function.Size
	count, set := m.newInt()
	if size == 4 {
		m.avo.VMOVMSKPS(m.vectors[mask], set.As32())
	} else {
		m.avo.VMOVMSKPD(m.vectors[mask], set.As32())
	}
	table := m.Table(fmt.Sprint("compress", 8*size), vector.CompressTable(32/size, size/4))
	order := m.avo.YMM()
	m.avo.VPMOVZXBD(m.mem(vector.Addr{Base: table, Index: count, Scale: 8}), order)
	m.avo.VPERMD(m.vectors[v], order, m.vectors[dst])
	m.avo.POPCNTQ(set, set)
	return count
}

func (m *avx512) Compress(dst vector.Reg, mask vector.Mask, v vector.Reg) vector.Int {
	// Merging into a copy avoids the zeroing form's false dependency on Zen 4 and 5.
	m.Move(dst, v)
	m.byType(m.avo.VCOMPRESSPS, m.avo.VCOMPRESSPD)(m.vectors[v], m.masks[mask], m.vectors[dst])
	count, set := m.newInt()
	m.avo.KMOVW(m.masks[mask], set.As32())
	m.avo.POPCNTQ(set, set)
	return count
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
