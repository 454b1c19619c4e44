package fuse

import "github.com/fastforward/fastforward/internal/graph"

// The states of all steps and rows outgrow the caches, so a recurrence stores no more of them than is read.

// slicedStates joins a recurrence to the slice that alone reads it, such as an LSTM's h without its c.
func (f *fuser[T]) slicedStates(i int) (graph.Node, bool) {
	states, start, ok := f.sliced(i)
	n := f.Nodes[states]
	n.Width, n.Stored.From = f.Nodes[i].Width, n.Stored.From+start
	return n, ok && n.Kind == graph.Recur && f.uses[states] == 1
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
