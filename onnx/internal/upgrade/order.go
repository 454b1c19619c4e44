package upgrade

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// sorted puts each node after those that it reads. ONNX demands that, but ONNX
// Runtime does not, so some converters never did. Nodes that are in order stay
// as they are, and a cycle is left for the lowering to report.
func sorted(nodes []ir.Node) []ir.Node {
	producers := map[string]int{}
	for i, n := range slices.Backward(nodes) {
		for _, name := range n.Outputs {
			producers[name] = i
		}
	}
	delete(producers, "")

	// A task is a node with the earlier ones that it still waits for. The stack
	// is explicit, because a reversed chain can be as long as the file.
	type task struct {
		node  int
		needs []int
	}
	var stack []task
	result, begun := make([]ir.Node, 0, len(nodes)), make([]bool, len(nodes))
	begin := func(i int) {
		if begun[i] {
			return
		}
		begun[i] = true
		t, read := task{node: i}, map[string]bool{}
		markReads(&nodes[i], read)
		for name := range read {
			if producer, ok := producers[name]; ok && !begun[producer] {
				t.needs = append(t.needs, producer)
			}
		}
		slices.Sort(t.needs)
		stack = append(stack, t)
	}
	for i := range nodes {
		for begin(i); len(stack) > 0; {
			if top := &stack[len(stack)-1]; len(top.needs) > 0 {
				next := top.needs[0]
				top.needs = top.needs[1:]
				begin(next)
			} else {
				result, stack = append(result, nodes[top.node]), stack[:len(stack)-1]
			}
		}
	}
	return result
}
