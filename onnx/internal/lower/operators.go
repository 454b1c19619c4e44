package lower

import (
	"math"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A lowerFunc returns the first result of a node.
type lowerFunc func(*call) (*tensor, error)

type operator struct {
	lower   lowerFunc
	inputs  arity
	traits  trait
	since   int64 // the opset that introduced it, if after oldestOpset
	skipped int   // optional outputs that serve training, and are an error to use
}

type arity struct{ least, most int }

var (
	unary    = arity{1, 1}
	pair     = arity{2, 2}
	variadic = arity{1, math.MaxInt}
)

type trait uint8

const (
	numeric         trait = 1 << iota // on floating-point constants, fold runs it
	takesLabels                       // it passes a class label on
	takesTransposed                   // it copes with tensor.transposed
)

const mlDomain = "ai.onnx.ml"

var operators = map[string]operator{
	"Gemm":   {lower: gemm, inputs: arity{2, 3}, traits: numeric | takesTransposed},
	"MatMul": {lower: matMul, inputs: pair, traits: numeric | takesTransposed},

	"Abs":             function(signed(forward.Abs, absInteger)),
	"Celu":            function(celu).from(12),
	"Elu":             function(elu),
	"Erf":             function(apply(forward.Erf)),
	"Exp":             function(apply(forward.Exp)),
	"Gelu":            function(gelu).from(20),
	"HardSigmoid":     function(hardSigmoid),
	"HardSwish":       function(apply(forward.HardSwish)).from(14),
	"LeakyRelu":       function(leakyRelu),
	"Log":             function(apply(forward.Log)),
	"Mish":            function(apply(forward.Mish)).from(18),
	"Neg":             function(signed(forward.Neg, negInteger)),
	"Reciprocal":      function(reciprocal),
	"Relu":            function(apply(forward.ReLU)),
	"Selu":            function(selu),
	"Sigmoid":         function(apply(forward.Sigmoid)),
	"Sign":            function(sign),
	"Softplus":        function(apply(forward.Softplus)),
	"Softsign":        function(apply(forward.Softsign)),
	"Sqrt":            function(apply(forward.Sqrt)),
	"Swish":           function(swish).from(24),
	"Tanh":            function(apply(forward.Tanh)),
	"ThresholdedRelu": function(thresholdedRelu),
	"Clip":            {lower: clip, inputs: arity{1, 3}, traits: numeric},
	"PRelu":           infix(pRelu),

	"Add":  infix(arithmetic(forward.Add)),
	"Div":  infix(arithmetic(forward.Div)),
	"Mul":  infix(arithmetic(forward.Mul)),
	"Sub":  infix(arithmetic(forward.Sub)),
	"Mod":  {lower: mod, inputs: pair},
	"Pow":  infix(pow),
	"Max":  {lower: arithmetic(forward.Max), inputs: variadic, traits: numeric},
	"Mean": {lower: mean, inputs: variadic, traits: numeric},
	"Min":  {lower: arithmetic(forward.Min), inputs: variadic, traits: numeric},
	"Sum":  {lower: arithmetic(forward.Add), inputs: variadic, traits: numeric},

	"Equal":          infix(compare(forward.Equal)),
	"Greater":        infix(compare(forward.Greater)),
	"GreaterOrEqual": infix(compare(forward.GreaterOrEqual)).from(12),
	"Less":           infix(swapped(compare(forward.Greater))),
	"LessOrEqual":    infix(swapped(compare(forward.GreaterOrEqual))).from(12),
	"And":            infix(logic(forward.Min)),
	"Or":             infix(logic(forward.Max)),
	"Not":            function(not),
	"Where":          {lower: where, inputs: arity{3, 3}, traits: numeric},

	"ArgMax":          function(argMax),
	"ReduceL1":        reducer(18, l1Norm),
	"ReduceL2":        reducer(18, l2Norm),
	"ReduceLogSum":    reducer(18, logSum),
	"ReduceLogSumExp": reducer(18, logSumExp),
	"ReduceMax":       reducer(18, largest),
	"ReduceMean":      reducer(18, average),
	"ReduceMin":       reducer(18, smallest),
	"ReduceSum":       reducer(13, sum),
	"ReduceSumSquare": reducer(18, sumSquares),
	"ReduceProd":      {lower: reduceProd, inputs: arity{1, 2}},

	"BatchNormalization":    {lower: batchNorm, inputs: arity{5, 5}, traits: numeric},
	"GroupNormalization":    {lower: groupNorm, inputs: arity{3, 3}, traits: numeric, since: 21},
	"InstanceNormalization": {lower: instanceNorm, inputs: arity{3, 3}, traits: numeric},
	"LayerNormalization":    {lower: layerNorm, inputs: arity{2, 3}, traits: numeric, since: 17, skipped: 2},
	"RMSNormalization":      infix(rmsNorm).from(23),
	"LpNormalization":       function(lpNorm),
	"LogSoftmax":            function(softmax(forward.LogSoftmax)),
	"Softmax":               function(softmax(forward.Softmax)),

	"Cast":      {lower: cast, inputs: unary, traits: takesLabels},
	"CastLike":  {lower: castLike, inputs: pair, since: 15},
	"Dropout":   {lower: dropout, inputs: arity{1, 3}, skipped: 1},
	"Flatten":   {lower: flatten, inputs: unary, traits: takesLabels},
	"Identity":  {lower: identity, inputs: unary, traits: takesLabels | takesTransposed},
	"Reshape":   {lower: reshape, inputs: pair, traits: takesLabels},
	"Squeeze":   {lower: squeeze, inputs: arity{1, 2}, traits: takesLabels},
	"Unsqueeze": {lower: unsqueeze, inputs: arity{1, 2}, traits: takesLabels},

	"Concat":    {lower: concat, inputs: variadic},
	"Expand":    {lower: expand, inputs: pair},
	"Gather":    {lower: gather, inputs: pair},
	"GatherND":  {lower: gatherND, inputs: pair, traits: takesTransposed},
	"Slice":     {lower: slice, inputs: arity{3, 5}},
	"Split":     {lower: split, inputs: arity{1, 2}},
	"Tile":      {lower: tile, inputs: pair},
	"Transpose": {lower: transpose, inputs: unary, traits: takesTransposed},

	"Constant":        {lower: constant},
	"ConstantOfShape": {lower: constantOfShape, inputs: unary},
	"Range":           {lower: integerRange, inputs: arity{3, 3}},
	"Shape":           {lower: shapeOf, inputs: unary, traits: takesTransposed},
	"Size":            {lower: sizeOf, inputs: unary, traits: takesTransposed},

	mlDomain + ".ArrayFeatureExtractor": {lower: arrayFeatureExtractor, inputs: pair},
	mlDomain + ".Binarizer":             function(binarizer),
	mlDomain + ".LinearClassifier":      {lower: linearClassifier, inputs: unary},
	mlDomain + ".LinearRegressor":       {lower: linearRegressor, inputs: unary},
	mlDomain + ".Normalizer":            {lower: normalizer, inputs: unary},
	mlDomain + ".Scaler":                {lower: scaler, inputs: unary},
	mlDomain + ".ZipMap":                {lower: zipMap, inputs: unary},
}

func function(f lowerFunc) operator { return operator{lower: f, inputs: unary, traits: numeric} }

func infix(f lowerFunc) operator { return operator{lower: f, inputs: pair, traits: numeric} }

func (op operator) from(opset int64) operator {
	op.since = opset
	return op
}

func findOperator(n *ir.Node) (operator, bool) {
	if op, ok := operators[operatorName(n)]; ok {
		return op, true
	}
	op, ok := quantizedOperators[operatorName(n)]
	return op, ok
}

func operatorName(n *ir.Node) string {
	if n.Domain == "" {
		return n.Op
	}
	return n.Domain + "." + n.Op
}

// Operators returns the least and the most inputs of each operator, by name.
func Operators() map[string][2]int {
	inputs := map[string][2]int{}
	for name, op := range operators {
		inputs[name] = [2]int{op.inputs.least, op.inputs.most}
	}
	return inputs
}
