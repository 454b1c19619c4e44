package graph

import "strings"

// An assertion is a lookup in a table of one zero, so it needs no kind of node of its own.
// The table's name holds the cause, and a saved file keeps that.
const assertionPrefix = "assertion against "

// AssertZero returns x, which holds whole numbers that are not negative. Any but 0 fails
// its row, with an error that says that the input leads to the cause.
func (b *Builder[T]) AssertZero(x Value, cause string) Value {
	return b.Lookup(b.Parameter(Parameter[T]{Name: assertionPrefix + cause, Role: Literal, Rows: 1, Columns: 1, Floats: []T{0}}), x)
}

// Assertion returns the cause of a node that [Builder.AssertZero] has made.
func (g *Graph[T]) Assertion(n *Node) (cause string, ok bool) {
	if n.Kind != Lookup {
		return "", false
	}
	return strings.CutPrefix(g.Parameters[n.Parameter].Name, assertionPrefix)
}
