package fuse

import "github.com/fastforward/fastforward/internal/graph"

// The states of all steps and rows outgrow the caches, so a recurrence stores no more of them than is read.

// slicedStates joins a recurrence to the slice that alone reads it, such as an LSTM's h without its c.
func (f *fuser[T]) slicedStates(i int) (graph.Node, bool) {
	slice := f.Nodes[i]
	if slice.Kind != graph.Gather || len(slice.Operands) != 1 || len(slice.Spans[0]) != 1 {
		return slice, false
	}
	n := f.Nodes[slice.Operands[0]]
	ok := n.Kind == graph.Recur && f.uses[slice.Operands[0]] == 1
	n.Width, n.Stored.From = slice.Width, n.Stored.From+slice.Spans[0][0].From
	return n, ok
}

// markLastStates finds the recurrences of which only the last state is read.
func (f *fuser[T]) markLastStates() {
	uses := f.Uses()
	for i := range f.Nodes {
		position, ok := constantStep(f.Graph, &f.Nodes[i])
		if !ok || uses[i] == 0 {
			continue
		}
		states := f.Nodes[i].Operands[0]
		if n := &f.Nodes[states]; n.Kind == graph.Recur && uses[states] == 1 {
			n.Stored.OnlyLast = position == -1 && !n.Reverse || position == 0 && n.Reverse
		}
	}
}
