package neon

import (
	"fmt"

	"github.com/fastforward/fastforward/asm/vector"
)

var (
	addMatrixProduct = encoding{"smmla v?.4s, v?.16b, v?.16b", 0x4e80a400}
	addPairs         = encoding{"sadalp v?.4s, v?.8h", 0x4e606800}
)

func (m *machine) AddQuads(sum, weights, factors vector.Reg, lane int) {
	word := 0x4f80e000 | uint32(lane&1<<21|lane>>1<<11)
	m.encode(encoding{fmt.Sprintf("sdot v?.4s, v?.16b, v?.4b[%d]", lane), word}, sum, weights, factors)
}

func (m *machine) AddMatrixProduct(sum, a, b vector.Reg) { m.encode(addMatrixProduct, sum, a, b) }
func (m *machine) AddPairs(sum, v vector.Reg)            { m.encode(addPairs, sum, v) }

func (m *machine) LoadHalves(dst vector.Reg, halves ...vector.Addr) {
	m.emit("FMOVD "+mem(halves[0])+", F?", int(halves[0].Base), int(dst))
	if len(halves) == 2 {
		second := m.NewReg()
		m.LoadHalves(second, halves[1])
		m.emitLanes("VZIP1 V?.D2, V?.D2, V?.D2", second, dst, dst)
	}
}

func (m *machine) EvenThenOdd(dst, v vector.Reg) {
	even, odd := m.NewReg(), m.NewReg()
	m.emitLanes("VUZP1 V?.B16, V?.B16, V?.B16", v, v, even)
	m.emitLanes("VUZP2 V?.B16, V?.B16, V?.B16", v, v, odd)
	m.emitLanes("VZIP1 V?.D2, V?.D2, V?.D2", odd, even, dst)
}
