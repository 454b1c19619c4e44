package export

import (
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// parseCall takes "Gather(x, at, axis=-1)" apart. A name or a literal has no operands.
func parseCall(f graph.Formula) (op string, operands []graph.Formula, settings []setting) {
	op, arguments := f.Split()
	for _, argument := range arguments {
		if label, value, found := strings.Cut(string(argument), "="); found && !strings.Contains(label, "(") {
			settings = append(settings, setting{label, value})
		} else {
			operands = append(operands, argument)
		}
	}
	return op, operands, settings
}

// isML reports whether an operator that a formula uses is of the domain ai.onnx.ml.
func isML(op string) bool {
	return op == "LabelEncoder" || op == "ArrayFeatureExtractor" || op == "Binarizer"
}

// literal reads a float such as 0.5, an int64 such as #1, or a list of int64s such as [0 2 1]. For a name it returns nil.
func literal(source string, float ir.Type) *ir.Tensor {
	switch number, err := strconv.ParseFloat(source, 64); {
	case source[0] == '[':
		list := integersIn(source)
		return ir.IntTensor(ir.Int64, int64s(len(list)), list...)
	case source[0] == '#':
		return ir.IntTensor(ir.Int64, nil, integersIn(source)...)
	case err == nil:
		return ir.FloatTensor(float, nil, number)
	}
	return nil
}

// integersIn returns nil unless source is one integer or a list of them.
func integersIn(source string) (list []int64) {
	for word := range strings.FieldsSeq(strings.Trim(source, "#[]")) {
		n, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return nil
		}
		list = append(list, n)
	}
	return list
}

// A setting is an attribute as a formula has it: axis=-1, perm=[1 0], alpha=0.2,
// reduction=add, to=INT64, or to=T for the file's type of floats.
type setting struct{ label, value string }

// attributeKinds has the attributes whose value need not show their kind. Any other that a function passes on is a list of integers.
var attributeKinds = map[string]ir.Kind{
	"alpha": ir.KindFloat, "beta": ir.KindFloat, "threshold": ir.KindFloat, "body": ir.KindGraph, "num_scan_inputs": ir.KindInt, "axis": ir.KindInt,
	"keys_tensor": ir.KindTensor, "values_tensor": ir.KindTensor, "default_tensor": ir.KindTensor,
}

func (s setting) attribute(float ir.Type) ir.Attribute {
	switch t, isType := ir.TypeNamed(s.value); {
	case attributeKinds[s.label] == ir.KindFloat:
		number, _ := strconv.ParseFloat(s.value, 64)
		return ir.Float(s.label, float32(number))
	case s.value == "T":
		return ir.Int(s.label, int64(float))
	case isType:
		return ir.Int(s.label, int64(t))
	case strings.HasPrefix(s.value, "["):
		return ir.Ints(s.label, integersIn(s.value)...)
	case integersIn(s.value) != nil:
		return ir.Int(s.label, integersIn(s.value)[0])
	}
	return ir.Text(s.label, s.value)
}
