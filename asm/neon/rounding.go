package neon

import (
	"fmt"
	"strings"

	"github.com/fastforward/fastforward/asm/vector"
)

var roundings = map[vector.Direction]encoding{
	vector.ToEven: {"frintn v?.T, v?.T", 0x4e218800},
	vector.Down:   {"frintm v?.T, v?.T", 0x4e219800},
	vector.Up:     {"frintp v?.T, v?.T", 0x4ea18800},
	vector.ToZero: {"frintz v?.T, v?.T", 0x4ea19800},
}

func (m *machine) Round(dst, a vector.Reg, d vector.Direction) { m.encode(roundings[d], dst, a) }

func (m *machine) CopySign(dst, magnitude, sign vector.Reg) {
	m.Constant(dst, 1<<(8*m.function.Size-1))
	m.emitLanes("VBSL V?.B16, V?.B16, V?.B16", magnitude, sign, dst)
}

// JumpIfAll adds up the mask as four integers, each of which is -1 or 0.
func (m *machine) JumpIfAll(mask vector.Mask, l vector.Label) {
	sum := m.NewReg()
	m.emitLanes("VADDV V?.S4, V?", vector.Reg(mask), sum)
	m.emit("CMNW $4, R?", int(m.define("FMOVS F?, R?", int(sum))))
	m.jump("BEQ", l)
}

func (m *machine) LoadWord(a vector.Addr) vector.Int {
	return m.define("MOVD "+mem(a)+", R?", int(a.Base))
}

func (m *machine) MulByElement(dst, v vector.Reg, a vector.Addr) {
	m.LoadFactor(dst, a)
	m.encode(encoding{"fmul v?.T, v?.T, v?.E[0]", 0x4f809000}, dst, v, dst)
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
