package export

import (
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// A kind is all that saving and loading know about one kind of node.
type kind[T dot.Float] struct {
	// write adds the forms that compute n from its operands.
	write func(w *writer[T], n *graph.Node, in []value) value
	forms []form[T]
}

// A form is something that a node of a saved file can be.
type form[T dot.Float] struct {
	// definition is "name(inputs) = body", as body.go describes. To change a body,
	// edit it and update forms.txt. The name must go on meaning what it did.
	definition string
	// read builds what the body computes. It must refuse any operand on which the two would differ.
	read func(c *call[T]) tensor
}

// kinds lists every kind of node. Inputs are in fields.go, and a State is part of its Recur.
func kinds[T dot.Float]() (list [graph.Kinds]kind[T]) {
	// Direct calls would be inlined. Go 1.26 then numbers their closures otherwise in each
	// package that instantiates this, and under -cover the linker takes one for another.
	for i, newKind := range [graph.Kinds]func() kind[T]{
		graph.Constant: constantKind[T], graph.Dense: denseKind[T], graph.Apply: applyKind[T],
		graph.Standardize: standardizeKind[T], graph.Combine: combineKind[T], graph.Select: selectKind[T],
		graph.Reduce: reduceKind[T], graph.Gather: gatherKind[T], graph.Convert: convertKind[T],
		graph.Lookup: lookupKind[T], graph.Encode: encodeKind[T], graph.MatMul: matMulKind[T],
		graph.TopK: topKKind[T], graph.Pick: pickKind[T], graph.Scatter: scatterKind[T],
		graph.KeepWinner: keepWinnerKind[T],

		graph.Positions: positionsKind[T], graph.Spread: spreadKind[T], graph.ReduceSteps: reduceStepsKind[T],
		graph.RunningSum: runningSumKind[T], graph.TakeSteps: takeStepsKind[T], graph.JoinSteps: joinStepsKind[T],
		graph.Window: windowKind[T], graph.Regroup: regroupKind[T], graph.Scores: scoresKind[T],
		graph.SoftmaxSteps: softmaxStepsKind[T], graph.Mix: mixKind[T], graph.Recur: recurKind[T],
	} {
		if newKind != nil {
			list[i] = newKind()
		}
	}
	return list
}

// allForms returns the forms of the kinds, and those that serve several, by name.
func allForms[T dot.Float]() map[string]form[T] {
	list := slices.Concat(viewForms[T](), lengthForms[T](), fieldForms[T](), labelForms[T](), parameterForms[T](), integerForms[T]())
	for _, k := range kinds[T]() {
		list = append(list, k.forms...)
	}
	byName := make(map[string]form[T], len(list))
	for _, f := range list {
		name, _, _ := strings.Cut(f.definition, "(")
		byName[name] = f
	}
	return byName
}
