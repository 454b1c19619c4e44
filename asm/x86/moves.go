package x86

import (
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/reg"
)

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
