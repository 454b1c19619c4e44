package graph

import (
	"fmt"
	"slices"
)

// A Length is a number of steps for the open axis of an input.
type Length struct {
	Input string
	Steps int
}

// FixLengths gives open axes their lengths. Each field whose length is
// then known becomes an ordinary one, with all its steps in a row.
func (g *Graph[T]) FixLengths(lengths []Length) error {
	for _, l := range lengths {
		if err := g.fixLength(l.Input, l.Steps); err != nil {
			return err
		}
	}
	return nil
}

func (g *Graph[T]) fixLength(input string, steps int) error {
	i, known := IndexByName(g.Inputs)[input]
	if !known {
		return fmt.Errorf("there is no input %q to give a length: the inputs are %s", input, Names(g.Inputs))
	}
	axis := g.Nodes[g.Inputs[i].Node].Domain.Inner
	if axis == 0 {
		if fixed, ok := g.fixedStepsOf(g.Inputs[i].Node); ok && fixed == steps {
			return nil // along with another input of the same axis
		}
		return fmt.Errorf("input %q has no open axis that could have %d steps", input, steps)
	}
	info := g.Axis(axis)
	if steps < max(info.Least, 1) || steps > info.Most {
		return fmt.Errorf("input %q cannot have %d steps: the model takes from %d to %d", input, steps, max(info.Least, 1), info.Most)
	}
	info.Given, info.Plus, info.Stride = false, steps, 1
	for _, a := range g.NeededAxes() {
		if length, isFixed := g.FixedLength(a); isFixed && (length < max(g.Axis(a).Least, 1) || length > g.Axis(a).Most) {
			return fmt.Errorf("input %q cannot have %d steps: axis %q would then have %d", input, steps, g.Axis(a).Name, max(length, 0))
		}
	}
	return g.flattenFixedFields()
}

// fixedStepsOf returns the number of steps that a node is cut into.
func (g *Graph[T]) fixedStepsOf(node int) (steps int, ok bool) {
	i := slices.IndexFunc(g.Nodes, func(n Node) bool { return n.Kind == Regroup && n.Operands[0] == node })
	if i < 0 {
		return 0, false
	}
	return g.fixedRows(g.Nodes[i].Domain)
}

// fixedRows returns how many steps or pairs of a domain each row has, if that is fixed.
func (g *Graph[T]) fixedRows(d Domain) (rows int, isFixed bool) {
	outer, outerIsFixed := g.FixedLength(d.Outer)
	inner, innerIsFixed := g.FixedLength(d.Inner)
	return times(outer, inner), outerIsFixed && innerIsFixed
}

// flattenFixedFields makes each field of a fixed number of steps one row, with a Regroup between it and its steps.
func (g *Graph[T]) flattenFixedFields() error {
	// flatten returns the node of a port's whole row, if it can have one.
	flatten := func(p *Port, kind Kind) (row Node, runs int, ok bool) {
		n := &g.Nodes[p.Node]
		rows, isFixed := g.fixedRows(n.Domain)
		if !isFixed || n.Domain.IsRow() {
			return row, 0, false
		}
		runs = max(p.Runs, 1)
		p.Width, p.Axis, p.InnerAxis, p.Runs = times(rows, n.Width), "", "", 0
		return Node{Kind: kind, Type: n.Type, Width: p.Width}, runs, true
	}
	for i := range g.Outputs {
		out := &g.Outputs[i]
		if row, runs, ok := flatten(out, Regroup); ok {
			row.Group, row.Operands = runs, []int{out.Node}
			out.Node, g.Nodes = len(g.Nodes), append(g.Nodes, row)
			if g.Classifier.Output == i {
				g.Classifier = Classifier{}
			}
		}
	}
	order := make([]int, len(g.Nodes))
	for i := range order {
		order[i] = i
	}
	for i := range g.Inputs {
		in := &g.Inputs[i]
		if row, runs, ok := flatten(in, Input); ok {
			steps := &g.Nodes[in.Node]
			steps.Kind, steps.Group, steps.Operands = Regroup, runs, []int{len(g.Nodes)}
			in.Node, g.Nodes = len(g.Nodes), append(g.Nodes, row)
			order = slices.Insert(order, 0, in.Node)
		}
	}
	g.Reorder(order)
	for _, ports := range [][]Port{g.Inputs, g.Outputs} {
		if err := checkPorts("a field", ports); err != nil {
			return err
		}
		sideBySide(ports)
	}
	return nil
}
