// Package x86 implements [vector.Machine] for AVX2 and AVX-512, with avo.
package x86

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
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

// dropSelfMoves removes the copies of whole vectors that were given one register
// for both ends. Intel's cores rename other copies away, but execute these.
func dropSelfMoves(file *ir.File) {
	for _, function := range file.Functions() {
		function.Nodes = slices.DeleteFunc(function.Nodes, func(node ir.Node) bool {
			in, ok := node.(*ir.Instruction)
			if !ok || in.Opcode != "VMOVAPS" || len(in.Operands) != 2 {
				return false
			}
			from, ok := in.Operands[0].(reg.Register)
			return ok && from.Size() > 16 && from.Asm() == in.Operands[1].Asm()
		})
	}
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
