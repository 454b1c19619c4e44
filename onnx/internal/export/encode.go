package export

import (
	"bytes"
	"math"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func encodeKind[T dot.Float]() kind[T] {
	const codes = "codes = LabelEncoder(x, keys_tensor=@, values_tensor=@, default_tensor=@); "
	read := func(strict bool) func(c *call[T]) tensor {
		return func(c *call[T]) tensor {
			x, keys := c.in(0), c.attribute("keys_tensor", ir.KindTensor).Tensor
			categories := c.parameterOf(storedTensor(keys))
			for _, want := range encoding(keys)[1:] {
				got := c.attribute(want.Name, ir.KindTensor).Tensor
				require(got.Type == ir.Int64 && bytes.Equal(got.Data, want.Tensor.Data))
			}
			return c.result(x.frame, c.Encode(categories, x.value, strict), x.dims...)
		}
	}
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			keys := w.tensor(n.Parameter, w.g.Parameters[n.Parameter].Size())
			keys.Name = w.note(n.Parameter, w.unique("categories"))
			return in[0].sameShapeAs(w.callWith(either(n.Strict, "encode_strictly", "encode"), []string{in[0].name}, encoding(keys)...))
		},
		[]form[T]{
			{"encode(x) = " + codes + "Cast(codes, to=T)", read(false)},
			// ONNX cannot raise an error, but an index that lies outside is one.
			{"encode_strictly(x) = " + codes + "Cast(Add(codes, Gather([0], Mul(Min(codes, #0), #2))), to=T)", read(true)},
		},
	}
}

// encoding returns the attributes of the LabelEncoder that finds the position of a key, or -1.
func encoding(keys *ir.Tensor) []ir.Attribute {
	return []ir.Attribute{
		ir.TensorAttribute("keys_tensor", keys),
		ir.TensorAttribute("values_tensor", firstPositions(keys)),
		ir.TensorAttribute("default_tensor", ir.IntTensor(ir.Int64, int64s(1), -1)),
	}
}

// firstPositions returns where each key first occurs. In ONNX the last of equal keys would count.
func firstPositions(keys *ir.Tensor) *ir.Tensor {
	type category struct {
		float   float64
		isNaN   bool
		integer int64
		text    string
	}
	positions, first := make([]int, keys.Elements()), map[category]int{}
	for i := range positions {
		var c category
		switch {
		case keys.Type == ir.String:
			c.text = keys.Strings[i]
		case keys.Type == ir.Int64:
			c.integer = keys.Type.Int(keys.Data, i)
		case math.IsNaN(keys.Type.Float(keys.Data, i)):
			c.isNaN = true
		default:
			c.float = keys.Type.Float(keys.Data, i)
		}
		if _, seen := first[c]; !seen {
			first[c] = i
		}
		positions[i] = first[c]
	}
	return ir.IntTensor(ir.Int64, int64s(len(positions)), positions...)
}
