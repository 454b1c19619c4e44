package lower

import (
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
	"github.com/fastforward/fastforward/onnx/internal/upgrade"
)

// This file follows the loop that PyTorch writes for an EmbeddingBag with a
// padding index. It lists the positions in a bag that are not padding, gathers
// their embeddings and reduces those. Such a list is kept at its full length,
// with a condition for each position: tensor.present.

var varyingLength = fail.Unsupported("a shape depends on the input's values")

func (t *tensor) keeping(present *tensor) *tensor {
	if present == nil {
		return t
	}
	u := *t
	u.present = present
	return &u
}

// filtered returns the results of this loop, with all its turns lowered at once, and nil for any other:
//
//	for j := start; j < end; j++ { if condition(j) { list = append(list, j) } }
func (p *loop) filtered(entered *tensor) []*tensor {
	const list, counter = 0, 1
	if len(p.carried) != 2 || len(p.scanned) > 0 || !slices.Equal(p.carried[list].Shape, sym.Shape{sym.Zero}) {
		return nil
	}
	found, end := p.counted()
	choice := producer(p.body, p.body.Outputs[1+list].Name)
	if found != counter || choice == nil || !appendsIfTrue(choice, p.body.Inputs[2+list].Name, p.body.Inputs[2+counter].Name) {
		return nil
	}
	// turn computes one name of the body from j. Nothing else that varies is a tensor there.
	turn := func(name string, j *tensor) *tensor {
		body := *p.body
		body.Outputs = []ir.ValueInfo{{Name: name}}
		if body = upgrade.Prune(&body, []string{name}); !isElementwise(&body) {
			panic(varyingLength)
		}
		inner, none := p.scope.inner(), newSequence(sequence{})
		inner.inAllTurns = true
		return p.plain(p.subgraphIn(inner, &body, none, none, none, j)[0], 0)
	}
	start, anyTurn := p.integer(p.carried[counter]), sym.Int{N: 1, Unknowns: sym.RowNumber}
	count := end.Add(-1, start)
	if count.Unknowns != 0 || count.N < 1 || p.integer(turn(p.body.Outputs[1+counter].Name, intConstant(nil, anyTurn))) != anyTurn.Add(1, sym.One) {
		return nil
	}
	positions := p.positionsUpTo(count)
	if start != sym.Zero {
		positions = p.arithmetic(graph.Add, positions, intConstant(nil, start))
	}
	present := turn(choice.Inputs[0], positions)
	checkBooleans(entered, present)
	if !entered.isConstant() || !p.holds(entered) {
		present = p.arithmetic(graph.Min, present, entered.reshaped(nil))
	}
	sym.CheckFits(present.Shape, positions.Shape)
	return []*tensor{positions.keeping(p.expand(present, positions.Shape)), intConstant(nil, end)}
}

// producer returns the node of g that computes a name, or nil.
func producer(g *ir.Graph, name string) *ir.Node {
	if i := slices.IndexFunc(g.Nodes, func(n ir.Node) bool { return slices.Contains(n.Outputs, name) }); i >= 0 && g.Nodes[i].Domain == "" {
		return &g.Nodes[i]
	}
	return nil
}

// appendsIfTrue reports whether a node is an If that gives a list with an element after it, and else the list.
func appendsIfTrue(n *ir.Node, list, element string) bool {
	a := attributes{list: n.Attributes}
	if n.Op != "If" || len(n.Inputs) != 1 || len(n.Outputs) != 1 {
		return false
	}
	yes, no := a.required("then_branch", ir.KindGraph).Graph, a.required("else_branch", ir.KindGraph).Graph
	isCopy := func(g *ir.Graph, name, of string) bool {
		n := producer(g, name)
		return name == of || n != nil && len(n.Inputs) > 0 && n.Inputs[0] == of && slices.Contains([]string{"Identity", "Reshape", "Unsqueeze"}, n.Op)
	}
	if len(yes.Outputs) != 1 || len(no.Outputs) != 1 || !isCopy(no, no.Outputs[0].Name, list) {
		return false
	}
	joined := producer(yes, yes.Outputs[0].Name)
	return joined != nil && joined.Op == "Concat" && len(joined.Inputs) == 2 && joined.Inputs[0] == list && isCopy(yes, joined.Inputs[1], element)
}

// elementwiseOperators give for a vector of numbers what they give for each.
var elementwiseOperators = strings.Fields("Add And Cast CastLike Constant Equal Gather Greater Identity If Less Not Or Sub Where")

func isElementwise(g *ir.Graph) bool {
	return !slices.ContainsFunc(allNodes(g), func(n *ir.Node) bool { return !slices.Contains(elementwiseOperators, n.Op) })
}

func (l *lowerer) countPresent(x *tensor) *tensor {
	return l.reduce(graph.Sum, x.present.typed(ir.Int64), []int{0}).reshaped(nil)
}

// reducePresent reduces the positions of the first axis that exist.
func (l *lowerer) reducePresent(r graph.Reduction, x *tensor, axes []int) *tensor {
	if !slices.Equal(axes, []int{0}) {
		panic(varyingLength)
	}
	present := x.present.column(x.Rank())
	filled := l.where(present, x, neutral(r, x))
	if r != graph.Mean {
		return l.reduce(r, filled, axes)
	}
	return l.arithmetic(graph.Div, l.reduce(graph.Sum, filled, axes), l.convert(l.countPresent(x), x.elem))
}
