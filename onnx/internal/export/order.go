package export

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// noteOrder lists the nodes in the metadata if the file has them in another order: its
// inputs come first, and the body of a recurrence is in one piece.
func (w *writer[T]) noteOrder() {
	inOrder := !slices.Contains(w.inLoop, true)
	for i, p := range w.g.Inputs {
		inOrder = inOrder && p.Node == i
	}
	if !inOrder {
		w.notes.Order = namesOf(w.values)
	}
}

// restoreOrder moves the nodes to where the metadata has them. Whatever that says, each stays after its operands.
func (r *reader[T]) restoreOrder(g *graph.Graph[T]) {
	if r.notes.Order == nil {
		return
	}
	nodes, moved := make([]graph.Node, 0, len(g.Nodes)), slices.Repeat([]int{graph.None}, len(g.Nodes))
	var place func(i int) int
	place = func(i int) int {
		if moved[i] == graph.None {
			n := g.Nodes[i]
			n.Operands = slices.Clone(n.Operands)
			for j, operand := range n.Operands {
				n.Operands[j] = place(operand)
			}
			moved[i], nodes = len(nodes), append(nodes, n)
		}
		return moved[i]
	}
	for _, name := range r.notes.Order {
		t, defined := r.tensors[name]
		require(defined)
		place(t.value.Index())
	}
	for _, ports := range [][]graph.Port{g.Inputs, g.Outputs} {
		for i := range ports {
			ports[i].Node = place(ports[i].Node)
		}
	}
	g.Nodes = nodes
}
