package neon

import (
	"fmt"
	"strings"

	"github.com/fastforward/fastforward/asm/vector"
)

// Compress gives lane i the weight 256 + 16×2^i. The sum of the chosen weights
// then has the count in its high byte and a table offset in its low byte.
func (m *machine) Compress(dst vector.Reg, mask vector.Mask, v vector.Reg) vector.Int {
	size := m.function.Size
	var weights []byte
	for lane := range 16 / size {
		weights = vector.AppendLane(weights, 256+16<<lane, size)
	}
	chosen := m.NewReg()
	m.Load(chosen, vector.At(m.Table(fmt.Sprint("laneWeights", 8*size), weights), 0))
	m.Do(vector.And, chosen, chosen, vector.Reg(mask))
	m.emitLanes("VADDV V?.S4, V?", chosen, chosen)
	count := m.define("FMOVS F?, R?", int(chosen))
	entry := m.Table(fmt.Sprint("compress", 8*size), vector.CompressTable(16/size, size))
	m.emit("ADD R?.UXTB, R?", int(count), int(entry))
	m.Load(chosen, vector.At(entry, 0))
	m.emitLanes("VTBL V?.B16, [V?.B16], V?.B16", chosen, v, dst)
	m.ShiftInt(count, 8)
	return count
}

func (m *machine) Spread(dst, v vector.Reg, lane int) {
	m.emitLanes(fmt.Sprintf("VDUP V?.%s[%d], V?.T", m.byType("S", "D"), lane), v, dst)
}

func (m *machine) Swap(dst, v vector.Reg, distance int) {
	if distance*m.function.Size == 4 {
		m.emitLanes("VREV64 V?.S4, V?.S4", v, dst)
	} else {
		m.emitLanes("VEXT $8, V?.B16, V?.B16, V?.B16", v, v, dst)
	}
}

func (m *machine) Transpose(rows []vector.Reg) []vector.Reg {
	return vector.TransposeByZipping(rows, func(a, b vector.Reg) (low, high vector.Reg) {
		low, high = m.NewReg(), m.NewReg()
		m.emitLanes("VZIP1 V?.T, V?.T, V?.T", b, a, low)
		m.emitLanes("VZIP2 V?.T, V?.T, V?.T", b, a, high)
		return low, high
	})
}

func (m *machine) Exchange(low, high, a, b vector.Reg, distance int) {
	operands := " V?.D2, V?.D2, V?.D2"
	if distance*m.function.Size == 4 {
		operands = strings.ReplaceAll(operands, "D2", "S4")
	}
	m.emitLanes("VTRN1"+operands, b, a, low)
	m.emitLanes("VTRN2"+operands, b, a, high)
}

// NewOrder turns the index of a lane into those of its bytes, once for each vector of the table.
func (m *machine) NewOrder(indices vector.Reg, vectors int) vector.Order {
	size := m.function.Size
	firstBytes, order := make([]byte, 16), m.NewReg()
	for i := range firstBytes {
		firstBytes[i] = byte(i / size * size)
	}
	with := func(op vector.Op, v vector.Reg, bits uint64) vector.Reg {
		result := m.NewReg()
		m.Constant(result, bits>>(64-8*size))
		m.Do(op, result, result, v)
		return result
	}
	m.ShiftBits(order, indices, size/4+1)
	m.Permute(order, []vector.Reg{order}, vector.Order{m.loaded(vector.At(m.Table(fmt.Sprint("firstBytes", 8*size), firstBytes), 0))})
	const everyByte = 0x0101010101010101
	byteInLane := uint64(0x0706050403020100) << (64 - 8*size)
	o := vector.Order{with(vector.Or, with(vector.And, order, uint64(16*vectors-1)*everyByte), byteInLane)}
	if vectors == 2 {
		o = append(o, with(vector.Xor, o[0], 16*everyByte))
	}
	return o
}

// Permute relies on TBX leaving a byte alone when its index is beyond the vector.
func (m *machine) Permute(dst vector.Reg, table []vector.Reg, o vector.Order) {
	for i, v := range table {
		m.emitLanes([]string{"VTBL", "VTBX"}[i]+" V?.B16, [V?.B16], V?.B16", o[i], v, dst)
	}
}
