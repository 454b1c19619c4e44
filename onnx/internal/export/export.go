// Package export writes a graph in standard ONNX operators, and reads such a
// file back to the same graph.
//
// Every value is a matrix with one row for each row of the batch, or a single
// row if it depends on no input. The file's metadata holds an outline of the
// graph, from which [Restore] builds it again.
package export

import (
	"encoding/json"
	"fmt"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

const (
	opset    = 20 // the first that has Gelu
	mlDomain = "ai.onnx.ml"
	mlOpset  = 4 // the first whose LabelEncoder takes float64 and NaN
)

// Model spells g, whose parameters must be filled in. It returns an error if
// the file would exceed a limit of the format or of the loader.
func Model[T dot.Float](g *graph.Graph[T]) (*ir.Model, error) {
	w := newWriter(g)
	w.graph()
	if w.err != nil {
		return nil, w.err
	}
	text, err := json.Marshal(w.outline())
	if err != nil {
		return nil, err
	}
	w.Metadata = map[string]string{outlineKey: string(text)}

	var size int64
	for _, part := range w.Parts() {
		size += int64(len(part))
	}
	switch {
	case size > ir.MaxFileBytes:
		return nil, fmt.Errorf("the network takes %d bytes, and an ONNX file cannot exceed 2 GiB", size)
	case max(len(w.Nodes), len(w.Initializers)) > ir.MaxNodes || entries(&w.Graph) > ir.MaxEntries:
		return nil, fmt.Errorf("the network exceeds what a file may hold: %d operators, and %d names and strings", ir.MaxNodes, ir.MaxEntries)
	case expansion(g) > allowance(size):
		return nil, errExpands
	}
	return &w.Model, nil
}

// entries is at least the number that the loader counts against ir.MaxEntries.
func entries(g *ir.Graph) int {
	const each = 8
	count := each * (len(g.Inputs) + len(g.Outputs))
	for _, n := range g.Nodes {
		count += each*(1+len(n.Attributes)) + len(n.Inputs)
	}
	for _, t := range g.Tensors() {
		count += each + len(t.Strings)
	}
	return count
}

func (w *writer[T]) graph() {
	w.nameFields()
	w.nameLayers()
	for i := range w.g.Nodes {
		n := &w.g.Nodes[i]
		operands := make([]value, len(n.Operands))
		for j, operand := range n.Operands {
			// ONNX Runtime cannot fold these two on constants alone. A product also needs equal batches.
			if operands[j] = w.values[operand]; n.Type == graph.Text || n.Kind == graph.MatMul {
				operands[j] = w.batched(operands[j])
			}
		}
		v := value{width: n.Width, elements: n.Type, batched: n.Kind == graph.Input || anyBatched(operands)}
		v.name, v.neverNaN = w.spell(i, n, operands), neverNaN(n, operands)
		w.values = append(w.values, v)
	}
	w.outputs()
}

func (w *writer[T]) spell(i int, n *graph.Node, in []value) string {
	switch n.Kind {
	case graph.Input:
		return w.input(i)
	case graph.Constant:
		return w.parameter(n.Parameter, 1, n.Width)
	case graph.Dense:
		return w.dense(n, in[0])
	case graph.Apply:
		return w.apply(n, in[0])
	case graph.Standardize:
		return w.standardize(n, in[0])
	case graph.Combine:
		return w.combine(n, in[0], in[1])
	case graph.Select:
		return w.choose(n, in[0], in[1], in[2])
	case graph.Reduce:
		return w.reduce(n, in[0])
	case graph.Gather:
		return w.gather(n, in)
	case graph.Convert:
		return w.cast(in[0].name, w.elementType(n.Type))
	case graph.Lookup:
		return w.lookUp(n, in[0])
	case graph.Encode:
		return w.encode(n, in[0])
	case graph.MatMul:
		return w.matMul(n, in[0].name, in[1].name)
	case graph.TopK:
		return w.topK(n, in[0])
	case graph.Pick:
		return w.pick(n, w.alike(in))
	case graph.Scatter:
		return w.scatter(n, w.alike(in))
	case graph.KeepWinner:
		return w.keepWinner(w.alike(in))
	}
	return w.fail(fmt.Errorf("a node of kind %d cannot be saved", n.Kind))
}
