package x86

import (
	"fmt"
	"testing"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// llvm-mc disassembles each of these encodings to its operands.
func TestEncodeVEX(t *testing.T) {
	for _, c := range []struct {
		rm, vvvv, dst operand.Op
		want          string
	}{
		{reg.Y1, reg.Y2, reg.Y3, "c4 e2 6d 50 d9"},
		{reg.Y15, reg.Y8, reg.Y9, "c4 42 3d 50 cf"},
		{operand.Mem{Base: reg.R13}, reg.Y0, reg.Y7, "c4 c2 7d 50 7c 25 00"},
		{operand.Mem{Base: reg.R12, Disp: -128}, reg.Y15, reg.Y8, "c4 42 05 50 44 24 80"},
		{operand.Mem{Base: reg.RAX, Index: reg.R12, Scale: 2, Disp: 128}, reg.Y1, reg.Y0, "c4 a2 75 50 84 60 80 00 00 00"},
	} {
		if got := fmt.Sprintf("% x", encodeVEX(vnniOpcodes["VPDPBUSD"], c.rm, c.vvvv, c.dst)); got != c.want {
			t.Errorf("VPDPBUSD %s, %s, %s is %s, want %s", c.rm.Asm(), c.vvvv.Asm(), c.dst.Asm(), got, c.want)
		}
	}
}
