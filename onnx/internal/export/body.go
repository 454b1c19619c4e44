package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// compile turns a definition into a function on floats of a type. For example:
//
//	centered(x, axes) = mean = ReduceMean(x, axes); Sub(x, mean)
//
// The last statement is the result. An input is a name, a call or a [literal]. An attribute is
// a [setting], whose value may also be @ for the caller's attribute of the same name. In
// "elu(x, a) = Elu(x, alpha=a)", a is no input either, and stands for the caller's alpha.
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

// A body is a function that is being compiled.
type body struct {
	ir.Function
	float     ir.Type
	replacing []string // the operators whose float64 spellings are being added
}

// statements adds them, and returns the tensor of the last. Names has the tensor of each name and of each expression so far.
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
	if names[string(f)] != "" {
		return names[string(f)]
	}
	op, operands, settings := parseCall(f)
	if operands != nil {
		names[string(f)] = b.operator(op, operands, settings, names)
	} else if t := literal(op, b.float); t != nil {
		names[string(f)] = b.add("Constant", nil, ir.TensorAttribute("value", t))
	} else {
		panic("export: a body uses the unknown name " + op)
	}
	return names[string(f)]
}

func (b *body) operator(op string, operands []graph.Formula, settings []setting, names map[string]string) string {
	var inputs []string
	for _, operand := range operands {
		inputs = append(inputs, b.expression(operand, names))
	}
	if result, ok := b.inFloat64(op, inputs, settings, names); ok {
		return result
	}
	var attributes []ir.Attribute
	for _, s := range settings {
		attributes = append(attributes, b.attribute(s))
	}
	return b.add(op, inputs, attributes...)
}

func (b *body) add(op string, inputs []string, attributes ...ir.Attribute) string {
	n := ir.Node{Op: op, Inputs: inputs, Outputs: []string{fmt.Sprint("t", len(b.Nodes))}, Attributes: attributes}
	if isML(op) {
		n.Domain, b.Opsets[mlDomain] = mlDomain, mlOpset
	}
	b.Nodes = append(b.Nodes, n)
	return n.Outputs[0]
}

func (b *body) attribute(s setting) ir.Attribute {
	if i := slices.Index(b.Inputs, s.value); i >= 0 {
		b.Inputs = slices.Delete(b.Inputs, i, i+1)
	} else if s.value != "@" {
		return s.attribute(b.float)
	}
	b.Attributes = append(b.Attributes, s.label)
	return ir.Attribute{Name: s.label, Kind: cmp.Or(attributeKinds[s.label], ir.KindInts), Reference: s.label}
}
