package export

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// compile turns a definition into a function on floats of a type. For example:
//
//	centered(x, axes) = mean = ReduceMean(x, axes); Sub(x, mean)
//
// The last statement is the result. An input is a name, a call, a float such as
// 0.5, an int64 such as #1, or a list of int64s such as [0 2 1]. An attribute is
// an integer, a list, a word, a type such as INT64 or T, or @ for the caller's
// attribute of the same name. A name in the header that is an attribute's value means @.
func compile(definition string, float ir.Type) *ir.Function {
	header, statements, _ := strings.Cut(definition, " = ")
	name, parameters := graph.Formula(header).Split()
	b := &body{Function: ir.Function{Domain: ownDomain, Name: name, Opsets: map[string]int64{"": opset}}, float: float}
	names := map[string]string{}
	for _, p := range parameters {
		b.Inputs, names[string(p)] = append(b.Inputs, string(p)), string(p)
	}
	b.Outputs = []string{b.statements(statements, names)}
	return &b.Function
}

// isPlain reports whether a function is one operator on its inputs, and is
// written as that. A form whose name starts with a capital is always a call:
// its operator alone would not tell it from another form.
func isPlain(f *ir.Function) bool {
	return len(f.Nodes) == 1 && slices.Equal(f.Nodes[0].Inputs, f.Inputs) && f.Name[0] >= 'a'
}

type body struct {
	ir.Function
	float     ir.Type
	replacing []string // the operators whose float64 spellings are being added
}

// statements returns the tensor of the last. Names leads from a name, or from an expression that has been added, to its tensor.
func (b *body) statements(source string, names map[string]string) (result string) {
	for statement := range strings.SplitSeq(source, ";") {
		targets, expression, isAssignment := strings.Cut(strings.TrimSpace(statement), " = ")
		if !isAssignment {
			return b.expression(graph.Formula(targets), names)
		}
		for i, target := range strings.Split(targets, ", ") {
			if i == 0 {
				names[target] = b.expression(graph.Formula(expression), names)
				continue
			}
			last := &b.Nodes[len(b.Nodes)-1]
			names[target] = fmt.Sprint(last.Outputs[0], "_", i)
			last.Outputs = append(last.Outputs, names[target])
		}
	}
	panic("export: a body has no result: " + source)
}

func (b *body) expression(f graph.Formula, names map[string]string) string {
	if names[string(f)] == "" {
		if op, arguments := f.Split(); arguments == nil {
			names[string(f)] = b.add("Constant", nil, ir.TensorAttribute("value", b.literal(op)))
		} else {
			names[string(f)] = b.operator(op, arguments, names)
		}
	}
	return names[string(f)]
}

func (b *body) operator(op string, arguments []graph.Formula, names map[string]string) string {
	var inputs []string
	var labelled [][2]string
	for _, argument := range arguments {
		if label, setting, found := strings.Cut(string(argument), "="); found && !strings.Contains(label, "(") {
			labelled = append(labelled, [2]string{label, setting})
		} else {
			inputs = append(inputs, b.expression(argument, names))
		}
	}
	if result, ok := b.inFloat64(op, inputs, labelled, names); ok {
		return result
	}
	var attributes []ir.Attribute
	for _, a := range labelled {
		attributes = append(attributes, b.attribute(a[0], a[1]))
	}
	return b.add(op, inputs, attributes...)
}

func (b *body) add(op string, inputs []string, attributes ...ir.Attribute) string {
	n := ir.Node{Op: op, Inputs: inputs, Outputs: []string{fmt.Sprint("t", len(b.Nodes))}, Attributes: attributes}
	if op == "LabelEncoder" || op == "ArrayFeatureExtractor" || op == "Binarizer" {
		n.Domain, b.Opsets[mlDomain] = mlDomain, mlOpset
	}
	b.Nodes = append(b.Nodes, n)
	return n.Outputs[0]
}

func (b *body) literal(source string) *ir.Tensor {
	switch source[0] {
	case '[':
		list := integersIn(source)
		return ir.IntTensor(ir.Int64, int64s(len(list)), list...)
	case '#':
		return ir.IntTensor(ir.Int64, nil, integersIn(source)...)
	}
	number, err := strconv.ParseFloat(source, 64)
	if err != nil {
		panic("export: a body uses the unknown name " + source)
	}
	return ir.FloatTensor(b.float, nil, number)
}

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

// referenceKinds are the kinds of the attributes that a body may take from its caller, unless they are lists of integers.
var referenceKinds = map[string]ir.Kind{
	"alpha": ir.KindFloat, "beta": ir.KindFloat, "threshold": ir.KindFloat, "body": ir.KindGraph, "num_scan_inputs": ir.KindInt, "axis": ir.KindInt,
	"keys_tensor": ir.KindTensor, "values_tensor": ir.KindTensor, "default_tensor": ir.KindTensor,
}

func (b *body) attribute(label, setting string) ir.Attribute {
	if i := slices.Index(b.Inputs, setting); i >= 0 {
		b.Inputs, setting = slices.Delete(b.Inputs, i, i+1), "@"
	}
	switch t, isType := ir.TypeNamed(setting); {
	case setting == "@":
		b.Attributes = append(b.Attributes, label)
		return ir.Attribute{Name: label, Kind: cmp.Or(referenceKinds[label], ir.KindInts), Reference: label}
	case setting == "T":
		return ir.Int(label, int64(b.float))
	case isType:
		return ir.Int(label, int64(t))
	case setting[0] == '[':
		return ir.Ints(label, integersIn(setting)...)
	case integersIn(setting) != nil:
		return ir.Int(label, integersIn(setting)[0])
	}
	return ir.Text(label, setting)
}
