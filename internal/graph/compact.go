package graph

import (
	"fmt"
	"slices"
)

// KeepOutputs leaves g with the named outputs alone, in that order. The name of
// a classifier's label stands for its scores.
func (g *Graph[T]) KeepOutputs(names []string) error {
	index := IndexByName(g.Outputs)
	if _, taken := index[g.Classifier.LabelName]; !taken && g.Classifier.Classes != nil && g.Classifier.LabelName != "" {
		index[g.Classifier.LabelName] = g.Classifier.Output
	}
	var kept []int
	isKept := make([]bool, len(g.Outputs))
	for _, name := range names {
		i, ok := index[name]
		if !ok {
			return fmt.Errorf("there is no output %q: the outputs are %s", name, Names(g.Outputs))
		}
		if !isKept[i] {
			kept, isKept[i] = append(kept, i), true
		}
	}
	outputs := make([]Port, len(kept))
	for i, old := range kept {
		outputs[i] = g.Outputs[old]
	}
	sideBySide(outputs)
	g.Outputs = outputs
	if g.Classifier.Output = slices.Index(kept, g.Classifier.Output); g.Classifier.Output < 0 {
		g.Classifier = Classifier{}
	}
	return nil
}

// Reorder renumbers the nodes: first come those in order, then those of the ports, and
// each after its operands, whatever the order says. Nodes that this does not reach are dropped.
func (g *Graph[T]) Reorder(order []int) {
	nodes, moved := make([]Node, 0, len(order)), slices.Repeat([]int{None}, len(g.Nodes))
	var place func(i int) int
	place = func(i int) int {
		if moved[i] == None {
			n := g.Nodes[i]
			n.Operands = slices.Clone(n.Operands)
			for j, operand := range n.Operands {
				n.Operands[j] = place(operand)
			}
			moved[i], nodes = len(nodes), append(nodes, n)
		}
		return moved[i]
	}
	for _, i := range order {
		place(i)
	}
	for p := range g.Ports() {
		p.Node = place(p.Node)
	}
	g.Nodes = nodes
}

// Compact drops what neither an output needs nor is an input. It puts the
// parameters in the order of their first use, and makes the matrices Out×In
// wherever all their readers agree.
func (g *Graph[T]) Compact() {
	var kept []int
	for i, uses := range g.Uses() {
		if uses > 0 || g.Nodes[i].Kind == Input {
			kept = append(kept, i)
		}
	}
	g.Reorder(kept)

	parameters, moved := make([]Parameter[T], 0, len(g.Parameters)), slices.Repeat([]int{None}, len(g.Parameters))
	for i := range g.Nodes {
		for _, p := range g.Nodes[i].Parameters() {
			if moved[*p] == None {
				moved[*p], parameters = len(parameters), append(parameters, g.Parameters[*p])
			}
			*p = moved[*p]
		}
	}
	g.Parameters = slices.Clone(parameters) // without spare capacity
	g.turnMatrices()
}

// turnMatrices swaps the sides of each matrix that is only ever read transposed. Its floats stay where they are.
func (g *Graph[T]) turnMatrices() {
	upright := make([]bool, len(g.Parameters))
	for i := range g.Nodes {
		n := &g.Nodes[i]
		for _, p := range n.Parameters() {
			upright[*p] = upright[*p] || p != &n.Parameter || !n.Transposed
		}
	}
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Transposed && !upright[n.Parameter] {
			n.Transposed = false
		}
	}
	for i := range g.Parameters {
		if p := &g.Parameters[i]; !upright[i] {
			p.Rows, p.Columns, p.ColumnMajor = p.Columns, p.Rows, !p.ColumnMajor
		}
	}
}
