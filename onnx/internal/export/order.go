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
	order := make([]int, len(r.notes.Order))
	for i, name := range r.notes.Order {
		t, defined := r.tensors[name]
		require(defined)
		order[i] = t.value.Index()
	}
	g.Reorder(order)
}
