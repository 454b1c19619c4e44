package lower

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A recurrent layer has its batch second: steps are [steps,32,features], and a state is [layers,32,width].
// Where a file fixes that batch above 1, nothing but its size says which axis of each input it is.

func hasRecurrentLayer(g *ir.Graph) bool { return hasOperator(g, "LSTM", "GRU", "RNN") }

// secondAxisBatchings lists the batchings of inputs of fixed shapes in which some have the batch second, and the others first.
func secondAxisBatchings(inputs []input) (list []batching) {
	const mostTies = 4 // inputs such as [2,2,8], for which both axes are tried
	var sizes []sym.Int
	for _, in := range inputs {
		if len(in.shape) > 2 && in.shape[1].N > 1 && !slices.Contains(sizes, in.shape[1]) && len(sizes) < mostTies {
			sizes = append(sizes, in.shape[1])
		}
	}
	for _, size := range sizes {
		for firsts := 0; firsts < 1<<mostTies; firsts++ {
			if b, ties, ok := secondAxisBatching(inputs, size, firsts); ok && firsts>>ties == 0 {
				list = append(list, b)
			}
		}
	}
	return list
}

// secondAxisBatching takes a size for the batch. A tie is an input whose first two axes both have that size.
// The batch of tie i is first if bit i of firsts is set.
// It fails if an input of several elements lacks the size.
func secondAxisBatching(inputs []input, size sym.Int, firsts int) (b batching, ties int, ok bool) {
	b = batching{batch: sym.Shape{size}, reading: batchSecond, widest: true}
	for _, in := range inputs {
		s, p := in.shape, sym.Whole(in.shape)
		isFirst, isSecond := len(s) > 0 && s[0] == size, len(s) > 2 && s[1] == size
		if isFirst && isSecond {
			isSecond, ties = firsts>>ties&1 == 0, ties+1
		}
		switch {
		case isSecond && p.Width > 0:
			p.Width, p.Outer = p.Width/int(size.N), int(s[0].N)
		case isFirst:
			p.Width /= int(size.N)
		case p.Width > 1:
			return b, 0, false
		}
		b.inputs = append(b.inputs, p)
	}
	return b, ties, true
}
