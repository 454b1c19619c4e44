package graph

import (
	"fmt"
	"slices"
	"strings"
)

// KeepOutputs leaves g with the named outputs alone, in that order. The name of
// a classifier's label stands for its scores.
func (g *Graph[T]) KeepOutputs(names []string) error {
	var kept []int
	for _, name := range names {
		i := slices.IndexFunc(g.Outputs, func(p Port) bool { return p.Name == name })
		if i < 0 && g.Classifier.Classes != nil && name == g.Classifier.LabelName {
			i = g.Classifier.Output
		}
		if i < 0 {
			return fmt.Errorf("there is no output %q: the outputs are %s", name, Names(g.Outputs))
		}
		if !slices.Contains(kept, i) {
			kept = append(kept, i)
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

// Names lists the names of ports for an error message.
func Names(ports []Port) string {
	names := make([]string, len(ports))
	for i, p := range ports {
		names[i] = fmt.Sprintf("%.80q", p.Name)
	}
	return strings.Join(names, ", ")
}

// Compact drops what neither an output needs nor is an input. It puts the
// parameters in the order of their first use, and makes the matrices Out×In
// wherever all their readers agree.
func (g *Graph[T]) Compact() {
	uses, moved := g.Uses(), make([]int, len(g.Nodes))
	movedParameters := slices.Repeat([]int{None}, len(g.Parameters))
	nodes, parameters := g.Nodes[:0], make([]Parameter[T], 0, len(g.Parameters))
	for i, n := range g.Nodes {
		if uses[i] == 0 && n.Kind != Input {
			continue
		}
		n.Operands = slices.Clone(n.Operands)
		for j, operand := range n.Operands {
			n.Operands[j] = moved[operand]
		}
		for _, p := range n.Parameters() {
			if movedParameters[*p] == None {
				movedParameters[*p], parameters = len(parameters), append(parameters, g.Parameters[*p])
			}
			*p = movedParameters[*p]
		}
		moved[i], nodes = len(nodes), append(nodes, n)
	}
	g.Nodes, g.Parameters = slices.Clone(nodes), slices.Clone(parameters) // without spare capacity
	for _, ports := range [][]Port{g.Inputs, g.Outputs} {
		for i := range ports {
			ports[i].Node = moved[ports[i].Node]
		}
	}
	g.turnMatrices()
}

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
