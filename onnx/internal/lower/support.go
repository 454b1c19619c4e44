package lower

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/upgrade"
)

// Select returns m with only what the named outputs need, or with all its
// outputs if there are no names. It refuses unknown operators among that.
// Those of a subgraph are listed too, but alone they are an obstacle only if it is entered.
func Select(m *ir.Model, names []string) (*ir.Model, error) {
	var all, chosen []string
	for _, v := range m.Outputs {
		all = append(all, v.Name)
	}
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("there is no output %q: the outputs are %.80q", name, all)
		}
		if !slices.Contains(chosen, name) {
			chosen = append(chosen, name)
		}
	}
	if chosen == nil {
		chosen = all
	}
	selected := *m
	selected.Graph = upgrade.Prune(&m.Graph, chosen)
	selected.Inputs = withoutInitializers(&m.Graph)

	if slices.ContainsFunc(selected.Nodes, func(n ir.Node) bool { _, known := findOperator(&n); return !known }) {
		return nil, missingOperators(&selected.Graph, selectable(&m.Graph))
	}
	return &selected, nil
}

// missingOperators is the refusal that lists the unknown operators of g and of its subgraphs.
func missingOperators(g *ir.Graph, selectable []string) *ir.UnsupportedError {
	unknown, random := map[string]bool{}, true
	for _, n := range allNodes(g) {
		if _, known := findOperator(n); !known {
			unknown[printableName(n)], random = true, random && slices.Contains(randomOperators, n.Op)
		}
	}
	refusal := &ir.UnsupportedError{Operators: slices.Sorted(maps.Keys(unknown)), Selectable: selectable}
	if random {
		refusal.Reason = "a network's results cannot be random"
	}
	return refusal
}

var randomOperators = []string{"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}

// withoutInitializers returns the true inputs: older exporters list the weights among them.
func withoutInitializers(g *ir.Graph) []ir.ValueInfo {
	stored := make(map[string]bool, len(g.Initializers))
	for _, t := range g.Initializers {
		stored[t.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(g.Inputs), func(v ir.ValueInfo) bool { return stored[v.Name] })
}

// selectable lists the outputs that need no unknown operator.
func selectable(g *ir.Graph) []string {
	lacking := map[string]bool{}
	markLacking(g, lacking)
	var names []string
	for _, v := range g.Outputs {
		if !lacking[v.Name] {
			names = append(names, v.Name)
		}
	}
	return names
}

// markLacking marks the names that depend on an unknown operator, and reports whether an output does.
func markLacking(g *ir.Graph, lacking map[string]bool) bool {
	for i := range g.Nodes {
		n := &g.Nodes[i]
		_, known := findOperator(n)
		lacks := !known || slices.ContainsFunc(n.Inputs, func(name string) bool { return name != "" && lacking[name] }) ||
			slices.ContainsFunc(n.Subgraphs(), func(inner *ir.Graph) bool { return markLacking(inner, lacking) })
		for _, name := range n.Outputs {
			lacking[name] = lacks
		}
	}
	return slices.ContainsFunc(g.Outputs, func(v ir.ValueInfo) bool { return lacking[v.Name] })
}

func printableName(n *ir.Node) string {
	quoted := strconv.Quote(fmt.Sprintf("%.80s", operatorName(n)))
	return quoted[1 : len(quoted)-1]
}

// hasOperator reports whether g or one of its subgraphs has one of some operators.
func hasOperator(g *ir.Graph, ops ...string) bool {
	return slices.ContainsFunc(allNodes(g), func(n *ir.Node) bool { return slices.Contains(ops, n.Op) })
}

// allNodes lists the nodes of g and of its subgraphs.
func allNodes(g *ir.Graph) (nodes []*ir.Node) {
	for i := range g.Nodes {
		nodes = append(nodes, &g.Nodes[i])
		for _, inner := range g.Nodes[i].Subgraphs() {
			nodes = append(nodes, allNodes(inner)...)
		}
	}
	return nodes
}
