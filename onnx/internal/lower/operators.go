package lower

import (
	"maps"
	"math"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A lowerFunc returns the first result of a node.
type lowerFunc func(*call) *tensor

type operator struct {
	lower   lowerFunc
	inputs  arity
	traits  trait
	skipped int // optional outputs that serve training, and are an error to use
}

type arity struct{ least, most int }

var (
	unary    = arity{1, 1}
	pair     = arity{2, 2}
	triple   = arity{3, 3}
	variadic = arity{1, math.MaxInt}
)

type trait uint8

const (
	keepsConstants trait = 1 << iota // it is not folded when all its inputs are constant

	// The special forms of a [tensor] that it copes with. It gets any other converted or refused; see [lowerer.plain].
	takesTransposed
	takesArange
	takesNumbered
	takesSequence
	takesPadded

	takesAnything = keepsConstants | takesTransposed | takesArange | takesNumbered | takesSequence | takesPadded
)

// operators is filled by init, since If and Loop refer back to it.
var operators map[string]operator

func init() {
	operators = map[string]operator{
		"Einsum": {lower: einsum, inputs: variadic, traits: takesTransposed},
		"Gemm":   {lower: gemm, inputs: arity{2, 3}, traits: takesTransposed},
		"MatMul": {lower: matMul, inputs: pair, traits: takesTransposed},

		"Attention":       {lower: attention, inputs: arity{3, 7}},
		"RotaryEmbedding": {lower: rotaryEmbedding, inputs: arity{3, 4}},

		"AveragePool": {lower: averagePool, inputs: unary, traits: keepsConstants},
		"Conv":        {lower: conv, inputs: arity{2, 3}, traits: keepsConstants},
		"MaxPool":     {lower: maxPool, inputs: unary, traits: keepsConstants, skipped: 1},
		"GRU":         recurrent(graph.GRU),
		"LSTM":        recurrent(graph.LSTM),
		"RNN":         recurrent(graph.RNN),

		"Celu":            formula(celu),
		"Clip":            {lower: clip, inputs: arity{1, 3}},
		"Elu":             formula(elu),
		"Gelu":            formula(gelu),
		"HardSigmoid":     formula(hardSigmoid),
		"HardSwish":       named("hard_swish"),
		"LeakyRelu":       formula(leakyRelu),
		"Mish":            named("mish"),
		"PRelu":           infix(pRelu),
		"Relu":            function(relu),
		"Selu":            formula(selu),
		"Shrink":          formula(shrink),
		"Sigmoid":         named("sigmoid"),
		"Softplus":        named("softplus"),
		"Softsign":        named("softsign"),
		"Swish":           formula(swish(1)),
		"Tanh":            named("tanh"),
		"ThresholdedRelu": formula(thresholdedRelu),

		"Abs":        function(abs),
		"Ceil":       named("ceil"),
		"Atan":       named("atan"),
		"Cos":        named("cos"),
		"Cosh":       formula(cosh),
		"Erf":        named("erf"),
		"Exp":        named("exp"),
		"Floor":      named("floor"),
		"Log":        named("log"),
		"Neg":        function(neg),
		"Reciprocal": formula(reciprocal),
		"Round":      named("round"),
		"Sign":       function(sign),
		"Sin":        named("sin"),
		"Sinh":       formula(sinh),
		"Sqrt":       named("sqrt"),
		"Tan":        formula(tan),

		"Add":        infix(add),
		"BitShift":   infix(bitShift),
		"BitwiseAnd": infix(bitwiseAnd),
		"CumSum":     infix(cumSum),
		"Div":        infix(arithmetic(graph.Div)),
		"Max":        {lower: arithmetic(graph.Max), inputs: variadic},
		"Mean":       {lower: mean, inputs: variadic},
		"Min":        {lower: arithmetic(graph.Min), inputs: variadic},
		"Mod":        infix(mod),
		"Mul":        infix(arithmetic(graph.Mul)),
		"Pow":        infix(pow),
		"Sub":        infix(arithmetic(graph.Sub)),
		"Sum":        {lower: arithmetic(graph.Add), inputs: variadic},

		"And":            infix(logic(graph.Min)),
		"Equal":          infix(comparison(graph.IsEqual)),
		"Greater":        infix(comparison(graph.IsGreater)),
		"GreaterOrEqual": infix(comparison(graph.IsGreaterOrEqual)),
		"IsInf":          function(isInf),
		"IsNaN":          function(isNaN),
		"Less":           infix(swapped(comparison(graph.IsGreater))),
		"LessOrEqual":    infix(swapped(comparison(graph.IsGreaterOrEqual))),
		"Not":            function(not),
		"Or":             infix(logic(graph.Max)),
		"Where":          {lower: where, inputs: triple},
		"Xor":            infix(xor),

		"ArgMax":            argExtreme(true),
		"ArgMin":            argExtreme(false),
		"GlobalAveragePool": globalPool(graph.Mean),
		"GlobalMaxPool":     globalPool(graph.Largest),
		"Hardmax":           function(hardmax),
		"ReduceL1":          reduction(l1Norm),
		"ReduceL2":          reduction(l2Norm),
		"ReduceLogSum":      reduction(logSum),
		"ReduceLogSumExp":   reduction(logSumExp),
		"ReduceMax":         reduction(plainly(graph.Largest)),
		"ReduceMean":        reduction(plainly(graph.Mean)),
		"ReduceMin":         reduction(smallest),
		"ReduceProd":        reduction(plainly(graph.ProductOf)),
		"ReduceSum":         reduction(plainly(graph.Sum)),
		"ReduceSumSquare":   reduction(sumSquares),
		"TopK":              infix(topK),

		"BatchNormalization":    {lower: batchNorm, inputs: arity{5, 5}},
		"GroupNormalization":    {lower: groupNorm, inputs: triple},
		"InstanceNormalization": {lower: instanceNorm, inputs: triple},
		"LayerNormalization":    {lower: layerNorm, inputs: arity{2, 3}, skipped: 2},
		"LogSoftmax":            softmax("log_softmax"),
		"LpNormalization":       function(lpNorm),
		"RMSNormalization":      {lower: rmsNorm, inputs: pair, skipped: 2},
		"Softmax":               softmax("softmax"),

		"Cast":      {lower: cast, inputs: unary, traits: keepsConstants | takesTransposed | takesArange},
		"CastLike":  {lower: castLike, inputs: pair, traits: keepsConstants | takesTransposed | takesArange},
		"Dropout":   {lower: dropout, inputs: arity{1, 3}, skipped: 1},
		"Flatten":   function(flatten),
		"Identity":  {lower: identity, inputs: unary, traits: takesAnything},
		"Reshape":   infix(reshape),
		"Squeeze":   {lower: squeeze, inputs: arity{1, 2}},
		"Unsqueeze": infix(unsqueeze),

		"Concat":    {lower: concat, inputs: variadic, traits: keepsConstants | takesArange},
		"Expand":    infix(expand),
		"Pad":       {lower: pad, inputs: arity{2, 4}},
		"Slice":     {lower: slice, inputs: arity{3, 5}, traits: takesArange},
		"Split":     {lower: split, inputs: arity{1, 2}},
		"Tile":      infix(tile),
		"Transpose": {lower: transpose, inputs: unary, traits: takesTransposed},
		"Trilu":     {lower: trilu, inputs: arity{1, 2}},

		"Gather":          {lower: gather, inputs: pair, traits: takesTransposed | takesArange | takesNumbered | takesPadded},
		"GatherElements":  infix(gatherElements),
		"GatherND":        {lower: gatherND, inputs: pair, traits: takesNumbered},
		"OneHot":          {lower: oneHot, inputs: triple},
		"ScatterElements": {lower: scatterElements, inputs: triple},
		"ScatterND":       {lower: scatterND, inputs: triple, traits: takesNumbered},

		"Constant":        {lower: constantOp},
		"ConstantOfShape": function(constantOfShape),
		"EyeLike":         function(eyeLike),
		"NonZero":         function(nonZero),
		"Range":           {lower: rangeOp, inputs: triple},
		"Shape":           {lower: shapeOf, inputs: unary, traits: takesTransposed | takesArange | takesNumbered},
		"Size":            {lower: sizeOf, inputs: unary, traits: takesAnything &^ takesSequence},

		"If":                 {lower: ifOp, inputs: unary, traits: keepsConstants},
		"Scan":               {lower: scanOp, inputs: variadic, traits: keepsConstants},
		"Loop":               {lower: loopOp, inputs: arity{0, math.MaxInt}, traits: takesAnything},
		"ConcatFromSequence": {lower: concatFromSequence, inputs: unary, traits: takesSequence},
		"SequenceAt":         {lower: sequenceAt, inputs: pair, traits: takesSequence},
		"SequenceConstruct":  {lower: sequenceConstruct, inputs: variadic, traits: keepsConstants},
		"SequenceEmpty":      {lower: sequenceEmpty},
		"SequenceInsert":     {lower: sequenceInsert, inputs: arity{2, 3}, traits: takesSequence},
		"SequenceLength":     {lower: sequenceLength, inputs: unary, traits: takesSequence},
		"SplitToSequence":    {lower: splitToSequence, inputs: arity{1, 2}, traits: keepsConstants},

		ir.MLDomain + ".ArrayFeatureExtractor": infix(arrayFeatureExtractor),
		ir.MLDomain + ".Binarizer":             function(binarizer),
		ir.MLDomain + ".CategoryMapper":        function(categoryMapper),
		ir.MLDomain + ".FeatureVectorizer":     {lower: featureVectorizer, inputs: variadic},
		ir.MLDomain + ".Imputer":               function(imputer),
		ir.MLDomain + ".LabelEncoder":          function(labelEncoder),
		ir.MLDomain + ".LinearClassifier":      function(linearClassifier),
		ir.MLDomain + ".LinearRegressor":       function(linearRegressor),
		ir.MLDomain + ".Normalizer":            function(normalizer),
		ir.MLDomain + ".OneHotEncoder":         function(oneHotEncoder),
		ir.MLDomain + ".Scaler":                function(scaler),
		ir.MLDomain + ".ZipMap":                function(zipMap),

		ir.RuntimeDomain + ".BiasGelu":    withOptionalBias("gelu"),
		ir.RuntimeDomain + ".FastGelu":    withOptionalBias("gelu_tanh"),
		ir.RuntimeDomain + ".FusedConv":   {lower: fusedConv, inputs: arity{2, 4}, traits: keepsConstants},
		ir.RuntimeDomain + ".FusedGemm":   {lower: fusedGemm, inputs: arity{2, 3}, traits: takesTransposed},
		ir.RuntimeDomain + ".FusedMatMul": {lower: fusedMatMul, inputs: pair, traits: takesTransposed},
		ir.RuntimeDomain + ".Gelu":        named("gelu"),
		ir.RuntimeDomain + ".QuickGelu":   formula(swish(1.702)),

		ir.RuntimeDomain + ".Attention":               {lower: projectingAttention, inputs: arity{2, 7}},
		ir.RuntimeDomain + ".EmbedLayerNormalization": {lower: embedLayerNorm, inputs: arity{1, 9}},
		ir.RuntimeDomain + ".MultiHeadAttention":      {lower: multiHeadAttention, inputs: arity{1, 10}},
		ir.RuntimeDomain + ".RotaryEmbedding":         {lower: runtimeRotaryEmbedding, inputs: arity{4, 4}},
	}
	maps.Copy(operators, quantizedOperators)
}

// function is an operator of one input, and infix one of two.
func function(f lowerFunc) operator { return operator{lower: f, inputs: unary} }

func infix(f lowerFunc) operator { return operator{lower: f, inputs: pair} }

func findOperator(n *ir.Node) (operator, bool) {
	op, known := operators[operatorName(n)]
	// A dot in the operator's own name must not pass for a domain.
	return op, known && !strings.Contains(n.Op, ".")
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
