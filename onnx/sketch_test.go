package onnx

import (
	"math"
	"strings"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A sketch is a model being written for a test. Its input is x, and its output
// is that of the last node unless returning says otherwise.
type sketch struct{ ir.Model }

// A file declares both the batch and an open axis as dynamic.
const batch, open = ir.Dynamic, ir.Dynamic

var nan, inf = math.NaN(), math.Inf(1)

type (
	dims = []int64
	row  = []float64
)

func model(opset int64, input ...int64) *sketch {
	s := &sketch{ir.Model{Opsets: map[string]int64{"": opset, ir.MLDomain: 1}}}
	return s.input("x", ir.Float32, input...)
}

// typed starts a model whose input x has the given type.
func typed(elem ir.Type, d ...int64) *sketch {
	s := model(22, d...)
	s.Inputs[0].Type = elem
	return s
}

// body starts a subgraph with the given inputs.
func body(inputs ...string) *sketch {
	s := new(sketch)
	for _, name := range inputs {
		s.input(name, ir.Undefined)
	}
	return s
}

func (s *sketch) as(name string) ir.Attribute {
	return ir.Attribute{Name: name, Kind: ir.KindGraph, Graph: &s.Graph}
}

func (s *sketch) input(name string, elem ir.Type, d ...int64) *sketch {
	s.Inputs = append(s.Inputs, ir.ValueInfo{Name: name, Type: elem, Dims: d})
	return s
}

// named names the axes of the last input.
func (s *sketch) named(axes ...string) *sketch {
	s.Inputs[len(s.Inputs)-1].DimNames = axes
	return s
}

func stored(name string, elem ir.Type, d dims, values ...float64) ir.Tensor {
	t := ir.Tensor{Name: name, Type: elem, Dims: d}
	for _, v := range values {
		if elem.IsFloat() {
			t.Data = elem.AppendFloat(t.Data, v)
		} else {
			t.Data = elem.AppendInt(t.Data, int64(v))
		}
	}
	return t
}

func (s *sketch) tensor(t ir.Tensor) *sketch {
	s.Initializers = append(s.Initializers, t)
	return s
}

func (s *sketch) floats(name string, d dims, values ...float64) *sketch {
	return s.tensor(stored(name, ir.Float32, d, values...))
}

func (s *sketch) scalar(name string, v float64) *sketch { return s.floats(name, nil, v) }

func (s *sketch) vector(name string, values ...float64) *sketch {
	return s.floats(name, dims{int64(len(values))}, values...)
}

func (s *sketch) ints(name string, values ...float64) *sketch {
	return s.tensor(stored(name, ir.Int64, dims{int64(len(values))}, values...))
}

// exact adds a vector of integers that a float64 need not hold.
func (s *sketch) exact(name string, elem ir.Type, values ...int64) *sketch {
	t := ir.IntTensor(elem, dims{int64(len(values))}, values...)
	t.Name = name
	return s.tensor(*t)
}

func (s *sketch) index(name string, v float64) *sketch {
	return s.tensor(stored(name, ir.Int64, nil, v))
}

func (s *sketch) flag(name string, v float64) *sketch { return s.tensor(stored(name, ir.Bool, nil, v)) }

// op adds a node written as "outputs = Op inputs". An input "-" is omitted, and "ml." is the domain ai.onnx.ml.
func (s *sketch) op(text string, attributes ...ir.Attribute) *sketch {
	outputs, call, _ := strings.Cut(text, "=")
	words := strings.Fields(call)
	n := ir.Node{Op: words[0], Outputs: strings.Fields(outputs), Attributes: attributes}
	if op, ok := strings.CutPrefix(n.Op, "ml."); ok {
		n.Domain, n.Op = ir.MLDomain, op
	} else if op, ok := strings.CutPrefix(n.Op, ir.RuntimeDomain+"."); ok {
		n.Domain, n.Op = ir.RuntimeDomain, op
	}
	for _, name := range words[1:] {
		n.Inputs = append(n.Inputs, strings.TrimPrefix(name, "-"))
	}
	s.Nodes = append(s.Nodes, n)
	return s.returning(n.Outputs...)
}

func (s *sketch) returning(names ...string) *sketch {
	s.Outputs = nil
	for _, name := range names {
		s.Outputs = append(s.Outputs, ir.ValueInfo{Name: name, Type: ir.Float32})
	}
	return s
}

func axis(a int64) ir.Attribute { return ir.Int("axis", a) }

func to(elem ir.Type) ir.Attribute { return ir.Int("to", int64(elem)) }

func floatList(name string, values ...float32) ir.Attribute {
	return ir.Attribute{Name: name, Kind: ir.KindFloats, Floats: values}
}

func textList(name string, values ...string) ir.Attribute {
	return ir.Attribute{Name: name, Kind: ir.KindStrings, Strings: values}
}
