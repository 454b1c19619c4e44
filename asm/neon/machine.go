package neon

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/asm/vector"
)

type machine struct {
	*File
	function      vector.Function
	code          []instruction
	isVector      []bool // for each virtual register
	low           []int  // the virtual registers that must be among V0 to V15
	usesConstants bool
	parts         vector.Flow // for moving a tail
}

func (m *machine) Target() vector.Target {
	return vector.Target{
		Name: "NEON", VectorBytes: 16, Registers: 32, Reach: 1,
		Products: []vector.Product{vector.Pairs, vector.BytePairs, vector.Quads}, QuadOffset: 128, HasBytes: true,
	}
}

func (m *machine) Begin(f vector.Function) {
	*m = machine{File: m.File, function: f, isVector: []bool{false}, parts: vector.NewFlow(m, "part")}
}

func (m *machine) End() {
	real, err := allocate(m.code, m.isVector, m.low)
	if err != nil {
		m.err = fmt.Errorf("%s: %w", m.function.Name, err)
		return
	}
	_, size := m.function.Frame()
	frame := "NOSPLIT, $0"
	if m.function.Preemptible {
		frame = "$128" // the smallest for which Go's assembler gives a leaf function a stack check
	}
	fmt.Fprintf(&m.text, "\n// func %s%s\nTEXT ·%[1]s(SB), %[3]s-%[4]d\n", m.function.Name, m.function.Signature(), frame, size)
	if m.usesConstants {
		m.text.WriteString("\tMOVD $constants<>(SB), R26\n")
	}
	for _, in := range m.code {
		if in.label != "" {
			fmt.Fprintf(&m.text, "\n%s:\n", in.label)
			continue
		}
		registers := make([]int, len(in.registers))
		for i, r := range in.registers {
			registers[i] = real[r]
		}
		fmt.Fprintf(&m.text, "\t%s\n", in.print(registers))
	}
}

// fill replaces each ? in a template with the next register number.
func fill(template string, registers []int) string {
	for _, r := range registers {
		template = strings.Replace(template, "?", strconv.Itoa(r), 1)
	}
	return template
}

// emit adds an instruction that Go's assembler knows, with a ? for each register.
func (m *machine) emit(template string, registers ...int) {
	m.code = append(m.code, instruction{registers: registers, print: func(real []int) string { return fill(template, real) }})
}

func (m *machine) jump(template string, l vector.Label, registers ...int) {
	m.emit(template+" "+string(l), registers...)
	m.code[len(m.code)-1].jumpsTo = l
}

func (m *machine) newRegister(isVector bool) int {
	m.isVector = append(m.isVector, isVector)
	return len(m.isVector) - 1
}

// define emits an instruction whose last operand is a new integer register.
func (m *machine) define(template string, registers ...int) vector.Int {
	x := m.newRegister(false)
	m.emit(template, append(registers, x)...)
	return vector.Int(x)
}

func (m *machine) byType(float32, float64 string) string {
	if m.function.Size == 4 {
		return float32
	}
	return float64
}

func (m *machine) param(name string) string {
	return fmt.Sprintf("%s+%d(FP)", name, m.function.Offset(name))
}

// mem returns the operand for a, with a ? for its base.
func mem(a vector.Addr) string {
	if a.Index != 0 {
		panic("neon: an address has an index")
	}
	return fmt.Sprintf("%d(R?)", a.Offset)
}

func (m *machine) Arg(name string) vector.Int { return m.define("MOVD " + m.param(name) + ", R?") }

func (m *machine) Table(name string, data []byte) vector.Int {
	m.table(name, data)
	return m.define("MOVD $" + name + "<>(SB), R?")
}

func (m *machine) Address(a vector.Addr) vector.Int {
	if a.Offset == 0 {
		return m.define("MOVD R?, R?", int(a.Base))
	}
	return m.define("MOVD $"+mem(a)+", R?", int(a.Base))
}

func (m *machine) LoadInt(a vector.Addr) vector.Int {
	return m.define(m.byType("MOVWU ", "MOVD ")+mem(a)+", R?", int(a.Base))
}

func (m *machine) LoadWord(a vector.Addr) vector.Int {
	return m.define("MOVD "+mem(a)+", R?", int(a.Base))
}

func (m *machine) StoreInt(a vector.Addr, x vector.Int) {
	m.emit(m.byType("MOVW", "MOVD")+" R?, "+mem(a), int(x), int(a.Base))
}

func (m *machine) Advance(x vector.Int, n int) {
	if n < 0 {
		m.emit(fmt.Sprintf("SUB $%d, R?", -n), int(x))
	} else {
		m.emit(fmt.Sprintf("ADD $%d, R?", n), int(x))
	}
}

func (m *machine) AddInt(x, y vector.Int)       { m.emit("ADD R?, R?", int(y), int(x)) }
func (m *machine) SubInt(x, y vector.Int)       { m.emit("SUB R?, R?", int(y), int(x)) }
func (m *machine) ShiftInt(x vector.Int, n int) { m.emit(fmt.Sprintf("LSR $%d, R?", n), int(x)) }

func (m *machine) Scale(x vector.Int, factor int) {
	switch {
	case factor&(factor-1) != 0:
		m.emit("MUL R?, R?", int(m.define(fmt.Sprintf("MOVD $%d, R?", factor))), int(x))
	case factor > 1:
		m.emit(fmt.Sprintf("LSL $%d, R?", bits.TrailingZeros(uint(factor))), int(x))
	}
}

func (m *machine) Mark(l vector.Label) { m.code = append(m.code, instruction{label: l}) }
func (m *machine) Jump(l vector.Label) { m.jump("B", l) }

func (m *machine) JumpIf(x vector.Int, r vector.Relation, n int, l vector.Label) {
	m.emit(fmt.Sprintf("CMP $%d, R?", n), int(x))
	m.jump([...]string{
		vector.Equal: "BEQ", vector.NotEqual: "BNE", vector.Less: "BLT",
		vector.LessOrEqual: "BLE", vector.Greater: "BGT", vector.GreaterOrEqual: "BGE",
	}[r], l)
}

func (m *machine) JumpIfClear(x vector.Int, bit int, l vector.Label) {
	m.jump(fmt.Sprintf("TBZ $%d, R?,", bit), l, int(x))
}

func (m *machine) CountDown(x vector.Int, n int, l vector.Label) {
	m.emit(fmt.Sprintf("SUBS $%d, R?", n), int(x))
	m.jump("BGE", l)
}

func (m *machine) Return() { m.emit("RET") }

func (m *machine) ReturnInt(x vector.Int) {
	m.emit("MOVD R?, "+m.param(m.function.Result.Name), int(x))
	m.Return()
}

func (m *machine) ReturnLane(v vector.Reg) {
	m.emit(m.moveElement()+" F?, "+m.param(m.function.Result.Name), int(v))
	m.Return()
}
