package export

import (
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func (w *writer[T]) encode(n *graph.Node, x value) string {
	p := &w.g.Parameters[n.Parameter]
	size, unknown := p.Size(), int64(-1)
	if n.Strict {
		unknown = int64(size)
	}
	codes := w.mlNode("LabelEncoder", []string{x.name},
		ir.TensorAttribute("keys_tensor", w.categories(n.Parameter)),
		ir.TensorAttribute("values_tensor", ir.IntTensor(ir.Int64, int64s(size), w.firstPositions(p)...)),
		ir.TensorAttribute("default_tensor", ir.IntTensor(ir.Int64, int64s(1), unknown)))
	if n.Strict {
		// ONNX cannot raise an error, but an index that lies outside is one.
		codes = w.op("Gather", w.upTo(size), codes)
	}
	return w.cast(codes, w.float)
}

// firstPositions returns where each category first occurs. In ONNX the last of equal keys would count.
func (w *writer[T]) firstPositions(p *graph.Parameter[T]) []int64 {
	type category struct {
		float   T
		isNaN   bool
		integer int64
		text    string
	}
	positions, first := make([]int64, p.Size()), map[category]int64{}
	for i := range positions {
		var c category
		switch {
		case p.Type == graph.Text:
			c.text = w.g.Texts[p.Ints[i]]
		case p.Type == graph.Int:
			c.integer = p.Ints[i]
		case math.IsNaN(float64(p.Floats[i])):
			c.isNaN = true
		default:
			c.float = p.Floats[i]
		}
		if _, seen := first[c]; !seen {
			first[c] = int64(i)
		}
		positions[i] = first[c]
	}
	return positions
}
