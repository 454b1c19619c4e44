package x86

import (
	"go/types"
	"math/bits"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/fastforward/fastforward/asm/vector"
)

// machine is what AVX2 and AVX-512 have in common.
type machine struct {
	*File
	target   vector.Target
	function vector.Function
	ints     []reg.GPVirtual
	vectors  []reg.VecVirtual
}

func (m *machine) Target() vector.Target { return m.target }

func (m *machine) Begin(f vector.Function) {
	m.function, m.ints, m.vectors = f, []reg.GPVirtual{nil}, []reg.VecVirtual{nil}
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

// End gives a preemptible function a call that is never reached. Go's assembler leaves the
// stack check out of a function that calls nothing, unless it has a large frame, which takes time to set up.
func (m *machine) End() {
	if m.function.Preemptible {
		m.avo.CALL(operand.LabelRef("·" + m.function.Name + "(SB)"))
	}
}

func (m *machine) param(name string) operand.Mem {
	return operand.NewParamAddr(name, m.function.Offset(name))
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

func (m *machine) LoadWord(a vector.Addr) vector.Int {
	x, r := m.newInt()
	m.avo.MOVQ(m.mem(a), r)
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
