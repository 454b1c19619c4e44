package x86

import (
	"encoding/binary"
	"fmt"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// vnniOpcodes are in the map 0F38.
var vnniOpcodes = map[string]byte{"VPDPBUSD": 0x50, "VPDPWSSD": 0x52}

// spellAVXVNNI writes the 256-bit VNNI instructions as bytes, once they have
// their registers. Go's assembler would give them a prefix that needs AVX-512.
func spellAVXVNNI(function *ir.Function) error {
	for _, in := range function.Instructions() {
		if opcode, ok := vnniOpcodes[in.Opcode]; ok && operand.IsYMM(in.Operands[2]) {
			code := encodeVEX(opcode, in.Operands[0], in.Operands[1], in.Operands[2])
			text := fmt.Sprintf("LONG $%#x", binary.LittleEndian.Uint32(code))
			for _, b := range code[4:] {
				text += fmt.Sprintf("; BYTE $%#x", b)
			}
			in.Opcode, in.ISA = text+" // "+in.Opcode, []string{"AVXVNNI"}
		}
	}
	function.ISA = nil // the list in the function's heading
	return pass.RequiredISAExtensions(function)
}

// encodeVEX encodes an instruction of the form VEX.256.66.0F38.W0, whose operands
// are in Go's order. Volume 2 of Intel's manual names the fields, in chapter 2.
func encodeVEX(opcode byte, rm, vvvv, dst operand.Op) []byte {
	var base, index byte
	var rest []byte // the ModRM byte without dst, and what follows it
	if mem, ok := rm.(operand.Mem); ok {
		// A SIB byte and a displacement are not always needed, but with them every base register is alike.
		const noIndex, hasSIB, disp8, disp32 = 4, 4, 1 << 6, 2 << 6
		base, index = number(mem.Base), noIndex
		if mem.Index != nil {
			index = number(mem.Index)
		}
		sib := [...]byte{2: 1, 4: 2, 8: 3}[mem.Scale]<<6 | index&7<<3 | base&7
		if mem.Disp == int(int8(mem.Disp)) {
			rest = []byte{disp8 | hasSIB, sib, byte(mem.Disp)}
		} else {
			rest = binary.LittleEndian.AppendUint32([]byte{disp32 | hasSIB, sib}, uint32(mem.Disp))
		}
	} else {
		const direct = 3 << 6
		base = number(rm)
		rest = []byte{direct | base&7}
	}
	rest[0] |= number(dst) & 7 << 3
	// The prefix holds the fourth bit of three registers and all of vvvv, inverted.
	const map0F38, length256, prefix66 = 2, 1 << 2, 1
	fourthBits := number(dst)>>3<<2 | index>>3<<1 | base>>3
	return append([]byte{0xc4, ^fourthBits<<5 | map0F38, ^number(vvvv)&15<<3 | length256 | prefix66, opcode}, rest...)
}

func number(register operand.Op) byte {
	n := reg.ToPhysical(register.(reg.Register)).PhysicalIndex()
	if n > 15 {
		panic("x86: VEX cannot name " + register.Asm())
	}
	return byte(n)
}
