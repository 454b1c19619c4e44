package neon

import (
	"fmt"
	"strings"

	"github.com/fastforward/fastforward/asm/vector"
)

// An encoding is an instruction that Go's assembler lacks, in its float32 form
// with all registers 0. Bit 22 selects float64. The destination goes in bits 0
// to 4, and the sources in bits 5 to 9 and 16 to 20.
type encoding struct {
	syntax string // T stands for the arrangement and E for an element
	word   uint32
}

var (
	arithmetic = map[vector.Op]encoding{
		vector.Add:     {"fadd v?.T, v?.T, v?.T", 0x4e20d400},
		vector.Sub:     {"fsub v?.T, v?.T, v?.T", 0x4ea0d400},
		vector.Mul:     {"fmul v?.T, v?.T, v?.T", 0x6e20dc00},
		vector.Div:     {"fdiv v?.T, v?.T, v?.T", 0x6e20fc00},
		vector.AtLeast: {"fmax v?.T, v?.T, v?.T", 0x4e20f400},
		vector.AtMost:  {"fmin v?.T, v?.T, v?.T", 0x4ea0f400},
	}
	comparisons = map[vector.Relation]encoding{
		vector.Equal:          {"fcmeq v?.T, v?.T, v?.T", 0x4e20e400},
		vector.GreaterOrEqual: {"fcmge v?.T, v?.T, v?.T", 0x6e20e400},
		vector.Greater:        {"fcmgt v?.T, v?.T, v?.T", 0x6ea0e400},
	}
	squareRoot      = encoding{"fsqrt v?.T, v?.T", 0x6ea1f800}
	addScaledByLane = encoding{"fmla v?.T, v?.T, v?.E[0]", 0x4f801000}
)

func (m *machine) encode(e encoding, dst vector.Reg, sources ...vector.Reg) {
	syntax := strings.NewReplacer("T", m.byType("4s", "2d"), "E", m.byType("s", "d")).Replace(e.syntax)
	if m.function.Size == 8 {
		e.word |= 1 << 22
	}
	registers := []int{int(dst)}
	for _, r := range sources {
		registers = append(registers, int(r))
	}
	m.code = append(m.code, instruction{registers: registers, print: func(real []int) string {
		word := e.word
		for i, r := range real {
			word |= uint32(r) << [...]int{0, 5, 16}[i]
		}
		return fmt.Sprintf("WORD $0x%08x // %s", word, fill(syntax, real))
	}})
}

// emitLanes is emit for a template in which .T stands for the arrangement.
func (m *machine) emitLanes(template string, registers ...vector.Reg) {
	numbers := make([]int, len(registers))
	for i, r := range registers {
		numbers[i] = int(r)
	}
	m.emit(strings.ReplaceAll(template, ".T", m.byType(".S4", ".D2")), numbers...)
}

func (m *machine) NewReg() vector.Reg       { return vector.Reg(m.newRegister(true)) }
func (m *machine) Move(dst, src vector.Reg) { m.emitLanes("VMOV V?.B16, V?.B16", src, dst) }
func (m *machine) Sqrt(dst, a vector.Reg)   { m.encode(squareRoot, dst, a) }

func (m *machine) Do(op vector.Op, dst, a, b vector.Reg) {
	if e, ok := arithmetic[op]; ok {
		m.encode(e, dst, a, b)
		return
	}
	m.emitLanes(map[vector.Op]string{
		vector.And:     "VAND V?.B16, V?.B16, V?.B16",
		vector.Or:      "VORR V?.B16, V?.B16, V?.B16",
		vector.Xor:     "VEOR V?.B16, V?.B16, V?.B16",
		vector.AddBits: "VADD V?.T, V?.T, V?.T",
	}[op], b, a, dst)
}

func (m *machine) ShiftBits(dst, a vector.Reg, left int) {
	if left < 0 {
		m.emitLanes(fmt.Sprintf("VUSHR $%d, V?.T, V?.T", -left), a, dst)
	} else {
		m.emitLanes(fmt.Sprintf("VSHL $%d, V?.T, V?.T", left), a, dst)
	}
}

func (m *machine) FromInt(dst vector.Reg, x vector.Int) {
	m.emit(m.byType("SCVTFS", "SCVTFD")+" R?, F?", int(x), int(dst))
	m.Spread(dst, dst, 0)
}

func (m *machine) AddProduct(sum, a, b vector.Reg)     { m.emitLanes("VFMLA V?.T, V?.T, V?.T", b, a, sum) }
func (m *machine) AddScaled(sum, a, factor vector.Reg) { m.encode(addScaledByLane, sum, a, factor) }

func (m *machine) AddProductFrom(sum vector.Reg, a vector.Addr, b vector.Reg) {
	m.AddProduct(sum, m.loaded(a), b)
}

func (m *machine) Compare(a vector.Reg, r vector.Relation, b vector.Reg) vector.Mask {
	switch r {
	case vector.Less:
		return m.Compare(b, vector.Greater, a)
	case vector.LessOrEqual:
		return m.Compare(b, vector.GreaterOrEqual, a)
	case vector.NotEqual:
		mask, ones := m.Compare(a, vector.Equal, b), m.NewReg()
		m.emitLanes("VMOVI $255, V?.B16", ones)
		m.Do(vector.Xor, vector.Reg(mask), vector.Reg(mask), ones)
		return mask
	}
	mask := m.NewReg()
	m.encode(comparisons[r], mask, a, b)
	return vector.Mask(mask)
}

func (m *machine) Select(dst vector.Reg, mask vector.Mask, ifTrue, ifFalse vector.Reg) {
	m.Move(dst, vector.Reg(mask))
	m.emitLanes("VBSL V?.B16, V?.B16, V?.B16", ifFalse, ifTrue, dst)
}

// JumpIfAll adds up the mask as four integers, each of which is -1 or 0.
func (m *machine) JumpIfAll(mask vector.Mask, l vector.Label) {
	sum := m.NewReg()
	m.emitLanes("VADDV V?.S4, V?", vector.Reg(mask), sum)
	m.emit("CMNW $4, R?", int(m.define("FMOVS F?, R?", int(sum))))
	m.jump("BEQ", l)
}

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

func (m *machine) MulByElement(dst, v vector.Reg, a vector.Addr) {
	m.LoadFactor(dst, a)
	m.encode(encoding{"fmul v?.T, v?.T, v?.E[0]", 0x4f809000}, dst, v, dst)
}
