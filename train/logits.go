package train

import (
	"errors"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

var sigmoid, logSoftmax = graph.Named("sigmoid"), graph.Named("log_softmax")

var errProbabilitiesOfSteps = errors.New("the network's output holds probabilities across several steps, which suit no cross-entropy: leave its last softmax or sigmoid out")

// logits returns what a loss is computed from, for the output at a node of g.
// Any nodes that this takes are added to b, which has resumed g.
func logits[T dot.Float](b *graph.Builder[T], g *graph.Graph[T], node int, loss Loss) graph.Value {
	isClassifier := g.Classifier.Classes != nil
	if g.Nodes[node].Kind == graph.KeepWinner { // it changes only the last bit of a tie
		node = g.Nodes[node].Operands[0]
	}
	n, y := &g.Nodes[node], b.Value(node)
	if loss != SquaredError && n.Kind == graph.Regroup && n.Domain.IsRow() { // a fixed number of steps, side by side
		if z, ok := underSigmoid(g, n.Operands[0]); ok && loss == BinaryCrossEntropy {
			return b.AsRow(b.Value(z), n.Group)
		}
		if step := &g.Nodes[n.Operands[0]]; step.Kind == graph.SoftmaxSteps || step.Activation.Function().OnRows || step.Activation == sigmoid {
			return b.Fail(errProbabilitiesOfSteps)
		}
	}
	isSoftmax := n.Kind == graph.Apply && (n.Activation == graph.Softmax || n.Activation == logSoftmax)
	z, isSigmoid := underSigmoid(g, node)
	if isClassifier && !g.Classifier.Multilabel && loss == CrossEntropy {
		isSigmoid = false // each class has been trained against the rest, but one is picked
	}
	yes, isPair := underPair(g, node)
	switch {
	case loss == SquaredError:
		return y
	case n.Kind == graph.SoftmaxSteps:
		return b.Fail(errProbabilitiesOfSteps)
	case loss == BinaryCrossEntropy && (isSoftmax || isPair):
		return b.Fail(errors.New("the network's probabilities add up to 1, so it needs CrossEntropy, not BinaryCrossEntropy"))
	case loss == CrossEntropy && (isSigmoid || n.Width == 1):
		return b.Fail(errors.New("the network ends in a sigmoid or a single score, so it needs BinaryCrossEntropy, not CrossEntropy"))
	case isSoftmax && n.Group != n.Width:
		return b.Fail(errors.New("CrossEntropy needs one softmax over the whole output, but the network ends in several"))
	case isSoftmax:
		return b.Value(n.Operands[0])
	case isSigmoid:
		return b.Value(z)
	case isPair:
		return b.Concat(b.Literal(0), b.Value(yes))
	case !isClassifier || !holdsProbabilities(g, node):
		return y
	}
	// A classifier has rearranged its probabilities, and only logarithms lead back to logits.
	log := func(p graph.Value) graph.Value {
		return b.Apply(graph.Named("log"), b.Combine(graph.Max, p, b.Literal(0x1p-40)), 1)
	}
	if loss == CrossEntropy {
		return log(y)
	}
	return b.Combine(graph.Sub, log(y), log(b.Combine(graph.Sub, b.Literal(1), y)))
}

func underSigmoid[T dot.Float](g *graph.Graph[T], node int) (z int, ok bool) {
	if n := &g.Nodes[node]; n.Kind == graph.Apply && n.Activation == sigmoid {
		return n.Operands[0], true
	}
	return 0, false
}

// underPair returns z if a node is 1 - sigmoid(z) beside sigmoid(z), as scikit-learn writes two classes.
func underPair[T dot.Float](g *graph.Graph[T], node int) (z int, ok bool) {
	n := &g.Nodes[node]
	if n.Kind != graph.Gather || n.Width != 2 || len(n.Operands) != 2 {
		return 0, false
	}
	no, yes := &g.Nodes[n.Operands[0]], n.Operands[1]
	z, ok = underSigmoid(g, yes)
	return z, ok && no.Kind == graph.Combine && no.Operator == graph.Sub && no.Operands[1] == yes && slices.Equal(g.Row(no.Operands[0]), []T{1})
}

// holdsProbabilities reports whether a softmax or a sigmoid lies between a node and the last layers.
func holdsProbabilities[T dot.Float](g *graph.Graph[T], node int) bool {
	holds := make([]bool, node+1)
	for i, n := range g.Nodes[:node+1] {
		holds[i] = n.Activation == graph.Softmax || n.Activation == sigmoid ||
			n.Kind != graph.Dense && slices.ContainsFunc(n.Operands, func(operand int) bool { return holds[operand] })
	}
	return holds[node]
}
