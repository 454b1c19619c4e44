package lower

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// keepingWidth are the operators whose result has the last axis of their inputs, as has any vector of weights among those.
var keepingWidth = strings.Fields(`Add Sub Mul Div Pow Min Max Clip Abs Neg Log Exp Sqrt Relu LeakyRelu PRelu Elu Gelu Sigmoid Tanh
	Identity Cast Dropout LayerNormalization RMSNormalization BatchNormalization Scaler Imputer Normalizer Binarizer`)

// settledWidths returns the size of the last axis for each name whose readers allow only one,
// which stands in where a file leaves the number of features open.
func settledWidths(g *ir.Graph) map[string]int64 {
	stored := make(map[string][]int64, len(g.Initializers))
	for _, t := range g.Initializers {
		stored[t.Name] = t.Dims
	}
	for _, n := range g.Nodes {
		if n.Op == "Constant" && len(n.Outputs) == 1 && len(n.Attributes) == 1 && n.Attributes[0].Tensor != nil {
			stored[n.Outputs[0]] = n.Attributes[0].Tensor.Dims
		}
	}
	// BatchNormalization works along axis 1, which is the last only in a matrix.
	onlyMatrices := !slices.ContainsFunc(g.Inputs, func(v ir.ValueInfo) bool { return len(v.Dims) > 2 })
	widths := map[string]int64{}
	for _, n := range slices.Backward(g.Nodes) {
		if len(n.Inputs) == 0 || len(n.Outputs) == 0 || n.Op == "BatchNormalization" && !onlyMatrices {
			continue
		}
		width, readers := ownWidth(&n, stored), n.Inputs[:1]
		if slices.Contains(keepingWidth, n.Op) {
			// One number, as in x / 255, fits any width. A later operator then settles it.
			for _, name := range n.Inputs {
				if dims := stored[name]; len(dims) > 0 && dims[len(dims)-1] > 1 {
					width = dims[len(dims)-1]
				}
			}
			width = cmp.Or(width, widths[n.Outputs[0]])
			readers = slices.DeleteFunc(slices.Clone(n.Inputs), func(name string) bool { _, constant := stored[name]; return constant || name == "" })
		}
		// Of two computed operands, either might be broadcast from a width of 1.
		if width > 0 && len(readers) == 1 {
			widths[readers[0]] = width
		}
	}
	return widths
}

// ownWidth returns the number of features that a node's weights or attributes are made for, or 0.
func ownWidth(n *ir.Node, stored map[string][]int64) int64 {
	a := attributes{list: n.Attributes}
	count := func(name string) int64 { return int64(len(a.floatList(name))) }
	switch n.Op {
	case "MatMul", "Gemm":
		switch w := stored[n.Inputs[min(1, len(n.Inputs)-1)]]; {
		case len(w) == 1, len(w) == 2 && !a.flag("transB", false):
			return w[0]
		case len(w) == 2:
			return w[1]
		}
	case "LinearRegressor":
		return count("coefficients") / max(a.int("targets", 1), 1)
	case "LinearClassifier":
		return count("coefficients") / max(count("intercepts"), 1)
	case "Scaler", "Imputer":
		if most := max(count("offset"), count("scale"), count("imputed_value_floats")); most > 1 {
			return most
		}
	}
	return 0
}
