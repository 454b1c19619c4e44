package export

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// variables are what the names in a formula stand for.
type variables struct {
	tensors map[string]string
	numbers map[string]float32
	width   int // of x
}

// of spells a formula in the tensors x and z.
func (w *writer[T]) of(f graph.Formula, x, z string) string {
	return w.formula(f, variables{tensors: map[string]string{"x": x, "z": z}})
}

func (w *writer[T]) formula(f graph.Formula, v variables) string {
	name, arguments := f.Split()
	if arguments == nil {
		return w.variable(name, v)
	}
	var inputs []string
	var attributes []ir.Attribute
	for _, argument := range arguments {
		if label, text, found := strings.Cut(string(argument), "="); found && !strings.Contains(label, "(") {
			attributes = append(attributes, w.attribute(label, text, v))
		} else {
			inputs = append(inputs, w.formula(argument, v))
		}
	}
	if w.float == ir.Float64 {
		if result, ok := w.inFloat64(name, inputs, attributes, v.width); ok {
			return result
		}
	}
	return w.node(name, inputs, attributes...)
}

func (w *writer[T]) variable(name string, v variables) string {
	if tensor, ok := v.tensors[name]; ok {
		return tensor
	}
	if number, ok := v.numbers[name]; ok {
		return w.number(float64(number))
	}
	number, err := strconv.ParseFloat(name, 64)
	if err != nil {
		return w.fail(fmt.Errorf("an operation has no ONNX form: %q is unknown", name))
	}
	return w.number(number)
}

func (w *writer[T]) attribute(label, text string, v variables) ir.Attribute {
	if number, ok := v.numbers[text]; ok {
		return ir.Float(label, number)
	}
	if text == "T" {
		return ir.Int(label, int64(w.float))
	}
	if t, ok := ir.TypeNamed(text); ok {
		return ir.Int(label, int64(t))
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return ir.Int(label, n)
	}
	return ir.Text(label, text)
}
