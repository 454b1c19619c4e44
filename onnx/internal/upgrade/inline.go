package upgrade

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

type functionKey struct{ domain, name, overload string }

// A scope is the model itself, or one call of a function.
type scope struct {
	opsets map[string]int64
	// names leads from the function's names to the model's. It is nil outside functions.
	names map[string]string
	// arguments are the attributes of the call, and then the function's defaults.
	arguments []ir.Attribute
}

func (r *rewriter) rename(name string, s *scope) string {
	r.spend(textCost(name))
	if s.names == nil || name == "" {
		return name
	}
	if _, known := s.names[name]; !known {
		s.names[name] = r.fresh(name)
	}
	return s.names[name]
}

func (r *rewriter) renameAll(names []string, s *scope) []string {
	renamed := make([]string, len(names))
	for i, name := range names {
		renamed[i] = r.rename(name, s)
	}
	return renamed
}

// attributes copies a node's attributes. One that refers to an argument takes
// its value, or is left out if the call gives none.
func (r *rewriter) attributes(list []ir.Attribute, s *scope) []ir.Attribute {
	var copied []ir.Attribute
	for _, a := range list {
		r.spend(attributeCost + textCost(a.Reference))
		switch {
		case a.Reference != "" && s.names == nil:
			r.fail(fmt.Errorf("attribute %.80q refers to an argument, outside any function", a.Name))
		case a.Reference != "":
			i := slices.IndexFunc(s.arguments, func(argument ir.Attribute) bool { return argument.Name == a.Reference })
			if i < 0 {
				continue
			}
			name := a.Name
			if a = s.arguments[i]; a.Graph != nil || a.Reference != "" {
				r.fail(ir.Unsupported("argument %.80q of a function is a graph or a reference, which is not supported", a.Name))
			}
			a.Name = name
		case a.Graph != nil:
			a.Graph = new(r.graph(a.Graph, s))
		}
		copied = append(copied, a)
	}
	return copied
}

// inline adds the body of f in place of a call, which is already in the model's names.
func (r *rewriter) inline(f *ir.Function, call *ir.Node, caller *scope) {
	if len(call.Inputs) > len(f.Inputs) || len(call.Outputs) > len(f.Outputs) {
		r.fail(fmt.Errorf("a call of function %.80q has %d inputs and %d outputs", f.Name, len(call.Inputs), len(call.Outputs)))
		return
	}
	r.spend(len(f.Defaults))
	s := &scope{opsets: f.Opsets, names: map[string]string{}, arguments: slices.Concat(call.Attributes, f.Defaults)}
	if len(f.Opsets) == 0 {
		s.opsets = caller.opsets
	}
	for i, name := range f.Inputs {
		r.spend(textCost(name))
		if s.names[name] = ""; i < len(call.Inputs) {
			s.names[name] = call.Inputs[i]
		}
	}
	var copies []ir.Node // for an output that is also an input or an earlier output
	for i, name := range call.Outputs {
		r.spend(textCost(f.Outputs[i]))
		switch earlier, known := s.names[f.Outputs[i]]; {
		case name == "":
		case known:
			r.spend(nodeCost)
			copies = append(copies, ir.Node{Op: "Identity", Inputs: []string{earlier}, Outputs: []string{name}})
		default:
			s.names[f.Outputs[i]] = name
		}
	}
	r.nodes(f.Nodes, s)
	r.out = append(r.out, copies...)
}
