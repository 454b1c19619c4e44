package grad

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// checkFloats refuses a quantised layer, before the roundings around it are taken for the cause.
func (p *pass[T]) checkFloats() {
	for i, uses := range p.graph.Uses() {
		if uses > 0 && p.graph.Nodes[i].IsInteger() && p.needsGradient[p.Value(i)] {
			p.Fail(fmt.Errorf("%s is quantised, and has no gradient: train in floats and quantise afterwards, or freeze it and all before it", p.describe(i)))
			return
		}
	}
}

// checkReached refuses a trained parameter that matters, but that no gradient has reached.
func (p *pass[T]) checkReached() {
	reached := map[int]bool{}
	for _, t := range p.terms {
		reached[t.Parameter] = true
	}
	for i, uses := range p.graph.Uses() {
		for _, parameter := range p.graph.Nodes[i].Parameters() {
			if uses > 0 && p.trained[*parameter] && !reached[*parameter] {
				p.Fail(fmt.Errorf("%s only decides a condition, an id or a position, which has no gradient: freeze it", p.describe(i)))
				return
			}
		}
	}
}

// describe names the weights of a node so that a user can freeze them.
func (p *pass[T]) describe(node int) string {
	n := &p.graph.Nodes[node]
	if n.Kind == graph.Dense {
		earlier := slices.DeleteFunc(slices.Clone(p.graph.Nodes[:node]), func(n graph.Node) bool { return n.Kind != graph.Dense })
		return fmt.Sprint("layer ", len(earlier))
	}
	if name := p.graph.Parameters[n.Parameter].Name; name != "" {
		return fmt.Sprintf("tensor %.80q", name)
	}
	return "a table or a parameter"
}
