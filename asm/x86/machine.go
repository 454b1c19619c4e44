// Package x86 implements [vector.Machine] for AVX2 and AVX-512, with avo.
package x86

import (
	"encoding/binary"
	"fmt"
	"go/types"
	"math/bits"
	"regexp"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"

	"github.com/fastforward/fastforward/asm/vector"
)

// A File is one assembly file, to which both instruction sets can add functions.
type File struct {
	avo     *build.Context
	symbols map[string]operand.Mem
}

// NewFile returns an empty file.
func NewFile() *File {
	f := &File{avo: build.NewContext(), symbols: map[string]operand.Mem{}}
	f.avo.ConstraintExpr("!purego")
	return f
}

// Machines returns the back ends that write to f.
func (f *File) Machines() []vector.Machine {
	products := []vector.Product{vector.Pairs, vector.BytePairs, vector.FusedPairs, vector.Quads}
	return []vector.Machine{
		&avx2{machine: machine{File: f, target: vector.Target{
			Name: "AVX2", VectorBytes: 32, Registers: 16, Reach: 3, Products: products,
		}}},
		&avx512{machine: machine{File: f, target: vector.Target{
			Name: "AVX512", VectorBytes: 64, Registers: 32, Reach: 3, Products: products,
		}}},
	}
}

// Assembly assigns registers and returns the text of the file.
func (f *File) Assembly() ([]byte, error) {
	file, err := f.avo.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Concat(pass.Compile, pass.FunctionPass(checkRegisters), pass.FunctionPass(spellAVXVNNI)).Execute(file); err != nil {
		return nil, err
	}
	dropSelfMoves(file)
	text, err := printer.NewGoAsm(printer.Config{Name: "asm"}).Print(file)
	// Lining the operands up in columns would take an eighth of the file.
	return regexp.MustCompile(` {2,}`).ReplaceAll(text, []byte(" ")), err
}

// checkRegisters fails where avo has run out of AVX2's registers and taken those that only AVX-512 has.
func checkRegisters(function *ir.Function) error {
	for _, in := range function.Instructions() {
		for _, r := range in.Registers() {
			if r.Kind() == reg.KindVector && reg.ToPhysical(r).PhysicalIndex() > 15 && strings.Contains(function.Name, "AVX2") {
				return fmt.Errorf("%s is out of registers", function.Name)
			}
		}
	}
	return nil
}

func (f *File) symbol(name string, data []byte) operand.Mem {
	if _, ok := f.symbols[name]; !ok {
		f.symbols[name] = f.avo.StaticGlobal(name)
		f.avo.DataAttributes(attr.RODATA | attr.NOPTR)
		for ; len(data) >= 8; data = data[8:] {
			f.avo.AppendDatum(operand.U64(binary.LittleEndian.Uint64(data)))
		}
		if len(data) > 0 {
			f.avo.AppendDatum(operand.U32(binary.LittleEndian.Uint32(data)))
		}
	}
	return f.symbols[name]
}

// machine is what AVX2 and AVX-512 have in common.
type machine struct {
	*File
	target   vector.Target
	function vector.Function
	ints     []reg.GPVirtual
	vectors  []reg.VecVirtual
	skips    int
}

func (m *machine) Target() vector.Target { return m.target }

func (m *machine) Begin(f vector.Function) {
	m.function, m.ints, m.vectors, m.skips = f, []reg.GPVirtual{nil}, []reg.VecVirtual{nil}, 0
	m.avo.Function(f.Name)
	if f.Preemptible {
		m.avo.Attributes(attr.NOFRAME)
	} else {
		m.avo.Attributes(attr.NOSPLIT)
	}
	m.avo.Signature(signature(f))
}

// signature describes f to avo, which prints it and takes the size of the arguments from it.
func signature(f vector.Function) *gotypes.Signature {
	tuple := func(params ...vector.Param) *types.Tuple {
		var variables []*types.Var
		for _, p := range params {
			name := f.TypeOf(p)
			var t types.Type
			if target, isPointer := strings.CutPrefix(name, "*"); isPointer {
				t = types.NewPointer(types.NewNamed(types.NewTypeName(0, nil, target, nil), types.NewStruct(nil, nil), nil))
			} else {
				t = types.Universe.Lookup(name).Type()
			}
			variables = append(variables, types.NewParam(0, nil, p.Name, t))
		}
		return types.NewTuple(variables...)
	}
	results := tuple()
	if f.Result != nil {
		results = tuple(*f.Result)
	}
	return gotypes.NewSignature(nil, types.NewSignatureType(nil, nil, nil, tuple(f.Params...), results, false))
}

// End gives a preemptible function a call that is never reached. Go's assembler
// leaves the stack check out of a leaf function, unless that has a large frame, which takes time.
func (m *machine) End() {
	if m.function.Preemptible {
		m.avo.CALL(operand.LabelRef("·" + m.function.Name + "(SB)"))
	}
}

func (m *machine) param(name string) operand.Mem {
	offsets, _ := m.function.Frame()
	offset, ok := offsets[name]
	if !ok {
		panic(m.function.Name + " has no parameter " + name)
	}
	return operand.NewParamAddr(name, offset)
}

func (m *machine) newInt() (vector.Int, reg.GPVirtual) {
	r := m.avo.GP64()
	m.ints = append(m.ints, r)
	return vector.Int(len(m.ints) - 1), r
}

func (m *machine) mem(a vector.Addr) operand.Mem {
	mem := operand.Mem{Base: m.ints[a.Base], Disp: a.Offset}
	if a.Index != 0 {
		mem = mem.Idx(m.ints[a.Index], uint8(a.Scale))
	}
	return mem
}

func (m *machine) Arg(name string) vector.Int {
	x, r := m.newInt()
	m.avo.MOVQ(m.param(name), r)
	return x
}

func (m *machine) Table(name string, data []byte) vector.Int {
	x, r := m.newInt()
	m.avo.LEAQ(m.symbol(name, data), r)
	return x
}

func (m *machine) Address(a vector.Addr) vector.Int {
	x, r := m.newInt()
	if a.Index == 0 && a.Offset == 0 {
		m.avo.MOVQ(m.ints[a.Base], r)
	} else {
		m.avo.LEAQ(m.mem(a), r)
	}
	return x
}

func (m *machine) LoadInt(a vector.Addr) vector.Int {
	x, r := m.newInt()
	if m.function.Size == 4 {
		m.avo.MOVL(m.mem(a), r.As32())
	} else {
		m.avo.MOVQ(m.mem(a), r)
	}
	return x
}

func (m *machine) StoreInt(a vector.Addr, x vector.Int) {
	if m.function.Size == 4 {
		m.avo.MOVL(m.ints[x].As32(), m.mem(a))
	} else {
		m.avo.MOVQ(m.ints[x], m.mem(a))
	}
}

func (m *machine) Advance(x vector.Int, n int)  { m.avo.ADDQ(operand.I32(n), m.ints[x]) }
func (m *machine) AddInt(x, y vector.Int)       { m.avo.ADDQ(m.ints[y], m.ints[x]) }
func (m *machine) SubInt(x, y vector.Int)       { m.avo.SUBQ(m.ints[y], m.ints[x]) }
func (m *machine) ShiftInt(x vector.Int, n int) { m.avo.SHRQ(operand.U8(n), m.ints[x]) }

func (m *machine) Scale(x vector.Int, factor int) {
	switch {
	case factor&(factor-1) != 0:
		m.avo.IMUL3Q(operand.I32(factor), m.ints[x], m.ints[x])
	case factor > 1:
		m.avo.SHLQ(operand.U8(bits.TrailingZeros(uint(factor))), m.ints[x])
	}
}

func (m *machine) Mark(l vector.Label) { m.avo.Label(string(l)) }
func (m *machine) Jump(l vector.Label) { m.avo.JMP(operand.LabelRef(l)) }

func (m *machine) JumpIf(x vector.Int, r vector.Relation, n int, l vector.Label) {
	m.avo.CMPQ(m.ints[x], operand.I32(n))
	[...]func(operand.Op){
		vector.Equal: m.avo.JEQ, vector.NotEqual: m.avo.JNE, vector.Less: m.avo.JLT,
		vector.LessOrEqual: m.avo.JLE, vector.Greater: m.avo.JGT, vector.GreaterOrEqual: m.avo.JGE,
	}[r](operand.LabelRef(l))
}

func (m *machine) JumpIfClear(x vector.Int, bit int, l vector.Label) {
	m.avo.TESTQ(operand.U32(1<<bit), m.ints[x])
	m.avo.JEQ(operand.LabelRef(l))
}

func (m *machine) CountDown(x vector.Int, n int, l vector.Label) {
	m.avo.SUBQ(operand.I32(n), m.ints[x])
	m.avo.JGE(operand.LabelRef(l))
}

// ifSet runs body if a bit of x is set.
func (m *machine) ifSet(x vector.Int, bit int, body func()) {
	m.skips++
	skip := vector.Label(fmt.Sprint("part", m.skips))
	m.JumpIfClear(x, bit, skip)
	body()
	m.Mark(skip)
}

func (m *machine) Return() {
	m.avo.VZEROUPPER()
	m.avo.RET()
}

func (m *machine) ReturnInt(x vector.Int) {
	m.avo.MOVQ(m.ints[x], m.param(m.function.Result.Name))
	m.Return()
}

func (m *machine) ReturnLane(v vector.Reg) {
	m.byType(m.avo.VMOVSS, m.avo.VMOVSD)(m.vectors[v].AsX(), m.param(m.function.Result.Name))
	m.Return()
}
