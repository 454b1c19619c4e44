package upgrade

import (
	"math"
	"strings"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A change rewrites a node from before an opset to the form that it introduced.
type change struct {
	opset int64
	apply func(*edit)
}

// changes holds the changes of each operator, oldest first, by domain. A new
// version needs none if it only added types, or attributes and inputs whose
// defaults keep the meaning. That is so of all in opsets 22 to 28.
var changes = map[string]map[string][]change{
	"": {
		"Add": broadcasts, "Sub": broadcasts, "Mul": broadcasts, "Div": broadcasts, "Pow": broadcasts,
		"Equal": broadcasts, "Greater": broadcasts, "Less": broadcasts, "And": broadcasts, "Or": broadcasts, "Xor": broadcasts,

		"ReduceL1": reduces, "ReduceL2": reduces, "ReduceLogSum": reduces, "ReduceLogSumExp": reduces, "ReduceSumSquare": reduces,
		"ReduceMax": reduces, "ReduceMean": reduces, "ReduceMin": reduces, "ReduceProd": reduces,
		"ReduceSum": {{13, toInputs("axes")}},

		"Softmax": {{13, toOneAxis}}, "LogSoftmax": {{13, toOneAxis}}, "Hardmax": {{13, toOneAxis}},

		"BatchNormalization": {{7, func(e *edit) { e.remove("is_test", ir.KindInt) }}, {9, toSpatial}},
		"Cast":               {{6, toTypeNumber}},
		"Clip":               {{11, toInputs("min", "max")}},
		"Concat":             {{4, defaults(ir.Int("axis", 1))}},
		"Dropout":            {{7, toTrainingInput}, {12, func(e *edit) { e.remove("ratio", ir.KindFloat) }}},
		"Gemm":               {{7, func(e *edit) { e.remove("broadcast", ir.KindInt) }}},
		"GroupNormalization": {{21, toInstanceNormalization}},
		"Pad":                {{2, toPads}, {11, toInputs("pads", "value")}},
		"PRelu":              {{7, toChannelSlopes}},
		"QLinearConv":        {{always, fromQLinearConv}},
		"QLinearMatMul":      {{always, fromQLinear("MatMul", 0, 2)}},
		"Reshape":            {{5, toInputs("shape")}},
		"Selu":               {{6, defaults(ir.Float("alpha", 1.6732), ir.Float("gamma", 1.0507))}},
		"Slice":              {{10, toInputs("starts", "ends", "axes")}},
		"Split":              {{2, toIntegerLengths}, {13, toInputs("split")}},
		"Squeeze":            {{13, toInputs("axes")}},
		"Tile":               {{6, toRepeats}},
		"TopK":               {{10, toInputs("k")}},
		"Unsqueeze":          {{13, toInputs("axes")}},

		"SimplifiedLayerNormalization": {{always, renamed("RMSNormalization")}}, // ONNX Runtime's, although in this domain

		// These have been withdrawn. All but Scatter were experiments of the first opsets.
		"Scatter":            {{always, renamed("ScatterElements")}},
		"DynamicSlice":       {{always, renamed("Slice")}},
		"Affine":             {{always, fromAffine}},
		"ScaledTanh":         {{always, fromScaled("Tanh")}},
		"ParametricSoftplus": {{always, fromScaled("Softplus")}},
	},
	// ONNX Runtime's quantiser and optimiser write these.
	ir.RuntimeDomain: {
		"QuantizeLinear":        {{always, toStandardDomain}},
		"DequantizeLinear":      {{always, toStandardDomain}},
		"QLinearAdd":            {{always, fromQLinear("Add", 0, 2)}},
		"QLinearMul":            {{always, fromQLinear("Mul", 0, 2)}},
		"QLinearLeakyRelu":      {{always, fromQLinear("LeakyRelu", 0, 1)}},
		"QLinearSigmoid":        {{always, fromQLinear("Sigmoid", 0, 1)}},
		"QLinearWhere":          {{always, fromQLinear("Where", 1, 2)}},
		"QLinearSoftmax":        {{always, fromQLinearSoftmax}},
		"QLinearConcat":         {{always, fromQLinearConcat}},
		"QGemm":                 {{always, fromQGemm}},
		"DynamicQuantizeMatMul": {{always, fromDynamicQuantizeMatMul}},
		"DynamicQuantizeLSTM":   {{always, fromDynamicQuantizeLSTM}},
		"MatMulIntegerToFloat":  {{always, fromMatMulIntegerToFloat}},

		"SkipLayerNormalization":           {{always, fromSkipped("LayerNormalization", 2)}},
		"SkipSimplifiedLayerNormalization": {{always, fromSkipped("RMSNormalization", 1)}},
		"QAttention":                       {{always, fromQAttention}},
		"QEmbedLayerNormalization":         {{always, fromQEmbedLayerNormalization}},
	},
	ir.MLDomain: {"LabelEncoder": {{2, toCategoryMapper}}},
}

// always is the opset of a change that applies to every version of its operator.
const always = math.MaxInt64

var (
	broadcasts = []change{{7, toNumPyBroadcast}}
	reduces    = []change{{18, toInputs("axes")}}
)

// toInputs turns attributes into the inputs after the first. Integers become
// lists, and a number stays a float32 whatever the type of the data.
func toInputs(names ...string) func(*edit) {
	return func(e *edit) {
		if len(e.Inputs) > 1 {
			return
		}
		for i, name := range names {
			for _, kind := range []ir.Kind{ir.KindInts, ir.KindInt, ir.KindFloat} {
				if a := e.remove(name, kind); a != nil && kind == ir.KindFloat {
					e.setInput(1+i, e.scalar(a.Floats[0]))
				} else if a != nil {
					e.setInput(1+i, e.list(a.Ints...))
				}
			}
		}
	}
}

func renamed(op string) func(*edit) { return func(e *edit) { e.Op = op } }

func toStandardDomain(e *edit) { e.Domain = "" }

func defaults(attributes ...ir.Attribute) func(*edit) {
	return func(e *edit) {
		for _, a := range attributes {
			e.setDefault(a)
		}
	}
}

// toOneAxis is for operators that worked on all the axes from one on, taken together.
func toOneAxis(e *edit) {
	if axis := e.removeInt("axis", 1); axis != -1 {
		e.through(e.add("Flatten", []string{e.Inputs[0]}, ir.Int("axis", axis)))
	}
}

// toNumPyBroadcast is for operators whose second operand could start at any axis of the first.
func toNumPyBroadcast(e *edit) {
	if broadcast, axis := e.removeInt("broadcast", 0), e.remove("axis", ir.KindInt); broadcast != 0 && axis != nil {
		e.startSecondAt(axis.Ints[0])
	}
}

// toChannelSlopes is for the PRelu that had a slope for each position along axis 1.
func toChannelSlopes(e *edit) { e.startSecondAt(1) }

// startSecondAt lines up the second operand with an axis of the first: [3] becomes [3,1,1] for axis 1 of [N,3,4,5].
func (e *edit) startSecondAt(axis int64) {
	if len(e.Inputs) != 2 {
		return
	}
	covered, own := e.add("Shape", []string{e.Inputs[0]}, ir.Int("start", axis)), e.of("Shape", e.Inputs[1])
	missing := e.of("Max", e.of("Sub", e.of("Shape", covered), e.of("Shape", own)), e.list(0))
	e.Inputs[1] = e.of("Reshape", e.Inputs[1], e.add("Concat", []string{own, e.ones(missing)}, ir.Int("axis", 0)))
}

func toPads(e *edit) {
	if i := e.index("paddings", ir.KindInts); i >= 0 {
		e.Attributes[i].Name = "pads"
	}
}

// integers is for the first opset, in which sizes and axes had the type of the data.
func (e *edit) integers(name string) string {
	return e.add("Cast", []string{name}, ir.Int("to", int64(ir.Int64)))
}

func toIntegerLengths(e *edit) {
	if len(e.Inputs) == 2 && e.Inputs[1] != "" {
		e.Inputs[1] = e.integers(e.Inputs[1])
	}
}

// toRepeats is for the Tile that took one count and one axis.
func toRepeats(e *edit) {
	if len(e.Inputs) != 3 {
		return
	}
	single := func(i int) string { return e.of("Reshape", e.integers(e.Inputs[i]), e.list(1)) }
	ones := e.ones(e.of("Shape", e.of("Shape", e.Inputs[0])))
	e.Inputs = []string{e.Inputs[0], e.of("ScatterElements", ones, single(2), single(1))}
}

// toSpatial treats each element as a channel where each had statistics of its own.
func toSpatial(e *edit) {
	if e.removeInt("spatial", 1) != 0 {
		return
	}
	for i := 1; i < len(e.Inputs); i++ {
		e.Inputs[i] = e.of("Reshape", e.Inputs[i], e.list(-1))
	}
	e.through(e.of("Flatten", e.Inputs[0]))
}

// toInstanceNormalization is for the definition with a scale and a bias for each group, not each channel.
func toInstanceNormalization(e *edit) {
	if groups := e.remove("num_groups", ir.KindInt); groups != nil {
		e.Op = "InstanceNormalization"
		e.through(e.of("Reshape", e.Inputs[0], e.list(0, groups.Ints[0], -1)))
	}
}

func toTrainingInput(e *edit) {
	if e.removeInt("is_test", 0) == 0 {
		e.setInput(2, e.add("Constant", nil, value(ir.IntTensor(ir.Bool, nil, 1))))
	}
}

func toTypeNumber(e *edit) {
	if i := e.index("to", ir.KindString); i >= 0 {
		if t, known := ir.TypeNamed(strings.ToUpper(e.Attributes[i].Strings[0])); known {
			e.Attributes[i] = ir.Int("to", int64(t))
		}
	}
}

// number removes an attribute, and returns it as a constant of the type of the first input.
func (e *edit) number(attribute string, absent float32) string {
	if a := e.remove(attribute, ir.KindFloat); a != nil {
		absent = a.Floats[0]
	}
	return e.of("CastLike", e.scalar(absent), e.Inputs[0])
}

// fromAffine spells alpha × x + beta.
func fromAffine(e *edit) {
	alpha, beta := e.number("alpha", 1), e.number("beta", 0)
	e.Op, e.Inputs = "Mul", append(e.Inputs, alpha)
	e.followWith("Add", beta)
}

// fromScaled spells alpha × op(beta × x).
func fromScaled(op string) func(*edit) {
	return func(e *edit) {
		alpha, beta := e.number("alpha", 1), e.number("beta", 1)
		e.Op, e.Inputs[0] = op, e.of("Mul", e.Inputs[0], beta)
		e.followWith("Mul", alpha)
	}
}

// toCategoryMapper is for the encoder between strings and their positions in a list, which went either way by the type of its input.
func toCategoryMapper(e *edit) {
	classes := e.remove("classes_strings", ir.KindStrings)
	if classes == nil {
		return
	}
	e.spend(len(classes.Strings))
	positions := ir.Ints("cats_int64s", make([]int64, len(classes.Strings))...)
	for i := range positions.Ints {
		positions.Ints[i] = int64(i)
	}
	e.Op, classes.Name = "CategoryMapper", "cats_strings"
	e.Attributes = append(e.Attributes, *classes, positions)
}
