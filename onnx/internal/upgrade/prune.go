package upgrade

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// Prune returns a graph with the named outputs of g alone, in that order, and
// the nodes and initializers that they need. It keeps every input, and so the
// initializers that are declared as inputs too. It skips a name that is no output.
func Prune(g *ir.Graph, outputs []string) ir.Graph {
	pruned, needed := ir.Graph{Inputs: g.Inputs}, map[string]bool{}
	declared := map[string]ir.ValueInfo{}
	for _, v := range g.Outputs {
		declared[v.Name] = v
	}
	for _, name := range outputs {
		if v, ok := declared[name]; ok {
			pruned.Outputs, needed[name] = append(pruned.Outputs, v), true
		}
	}
	for _, n := range slices.Backward(g.Nodes) {
		if slices.ContainsFunc(n.Outputs, func(name string) bool { return name != "" && needed[name] }) {
			pruned.Nodes = append(pruned.Nodes, n)
			markReads(&n, needed)
		}
	}
	slices.Reverse(pruned.Nodes)
	for _, v := range g.Inputs {
		needed[v.Name] = true
	}
	for _, t := range g.Initializers {
		if needed[t.Name] {
			pruned.Initializers = append(pruned.Initializers, t)
		}
	}
	return pruned
}

// markReads marks the inputs of n, and the outer names that its bodies capture.
func markReads(n *ir.Node, read map[string]bool) {
	for _, name := range n.Inputs {
		read[name] = true
	}
	for _, body := range n.Subgraphs() {
		inner := map[string]bool{}
		for i := range body.Nodes {
			markReads(&body.Nodes[i], inner)
		}
		for _, v := range body.Outputs {
			inner[v.Name] = true
		}
		for _, name := range definitions(body) {
			delete(inner, name)
		}
		for name := range inner {
			read[name] = true
		}
	}
}

// definitions returns the names that g gives values to, without those inside its nodes' bodies.
func definitions(g *ir.Graph) (names []string) {
	for _, v := range g.Inputs {
		names = append(names, v.Name)
	}
	for _, t := range g.Initializers {
		names = append(names, t.Name)
	}
	for _, n := range g.Nodes {
		names = append(names, n.Outputs...)
	}
	return names
}
