package lower

import (
	"slices"
	"strings"

	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/upgrade"
)

// A newer version of an operator can take a type on which it does not do what one would guess:
// opset 28 let BitShift take signed integers, which it rounds down. So in an opset after
// [upgrade.Newest], an operator takes only the types that it took in that one.

var (
	floatTypes   = []ir.Type{ir.Float16, ir.BFloat16, ir.Float32, ir.Float64}
	signedTypes  = []ir.Type{ir.Int8, ir.Int16, ir.Int32, ir.Int64}
	integerTypes = slices.Concat(signedTypes, []ir.Type{ir.Uint8, ir.Uint16, ir.Uint32, ir.Uint64})
	wideTypes    = slices.Concat(floatTypes, []ir.Type{ir.Int32, ir.Int64, ir.Uint32, ir.Uint64})
	featureTypes = []ir.Type{ir.Float32, ir.Float64, ir.Int32, ir.Int64}
)

// knownTypes lists the types of the first input in opset 28, and in opset 5 of ai.onnx.ml. It leaves
// out the operators that only move or cast elements, and those that refuse other types in any opset.
var knownTypes = []struct {
	types     []ir.Type
	operators string
}{
	{slices.Concat(floatTypes, integerTypes), "Abs Add ArgMax ArgMin Clip Div Einsum Greater GreaterOrEqual Less LessOrEqual Max Min Mod Mul OneHot Sign Sub TopK"},
	{slices.Concat(floatTypes, integerTypes, []ir.Type{ir.Bool, ir.String}), "Equal ScatterElements ScatterND"},
	{wideTypes, "CumSum ReduceL1 ReduceL2 ReduceMean ReduceProd ReduceSum ReduceSumSquare"},
	{slices.Concat(wideTypes, []ir.Type{ir.Int8, ir.Uint8, ir.Bool}), "ReduceMax ReduceMin"},
	{floatTypes, "BatchNormalization GlobalAveragePool GlobalMaxPool Hardmax Mean Sum"},
	{slices.Concat(floatTypes, signedTypes), "Neg Relu"},
	{slices.Concat(floatTypes, []ir.Type{ir.Int32, ir.Int64}), "Pow"},
	{slices.Concat(floatTypes, []ir.Type{ir.Int16, ir.Int32, ir.Int64}), "Range"},
	{integerTypes, "BitShift BitwiseAnd"},
	{[]ir.Type{ir.Float16, ir.BFloat16, ir.Float32, ir.Int32}, "QuantizeLinear"},
	{[]ir.Type{ir.Int4, ir.Uint4, ir.Int8, ir.Uint8, ir.Int16, ir.Uint16, ir.Int32}, "DequantizeLinear"},
	{[]ir.Type{ir.Float32}, "DynamicQuantizeLinear ZipMap"},
	{featureTypes, "Binarizer FeatureVectorizer Imputer LinearClassifier LinearRegressor Normalizer Scaler"},
	{slices.Concat(featureTypes, []ir.Type{ir.String}), "OneHotEncoder"},
	{slices.Concat(featureTypes, []ir.Type{ir.Int16, ir.String}), "LabelEncoder"},
	{[]ir.Type{ir.Int64, ir.String}, "CategoryMapper"},
}

// checkKnownType refuses a type that an operator can only have gained after the newest opset that is known.
func (c *call) checkKnownType() {
	n := c.node
	opset, newest := c.model.Opsets[n.Domain], int64(upgrade.Newest)
	if n.Domain == ir.MLDomain {
		newest = upgrade.NewestML
	}
	if opset <= newest || len(c.in) == 0 {
		return
	}
	for _, known := range knownTypes {
		if slices.Contains(strings.Fields(known.operators), n.Op) && !slices.Contains(known.types, c.in[0].elem) {
			panic(fail.Unsupported("what it does with %v in opset %d is not known: export the model with opset %d or lower", c.in[0].elem, opset, newest))
		}
	}
}
