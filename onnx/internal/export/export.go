// Package export writes a graph as standard ONNX, and reads such a file back to the same graph.
//
// Each node of a file is a [form], which has a definition such as
//
//	matmul(x, z) = MatMul(x, z)
//	linear_with_bias(x, weights, bias) = Add(MatMul(x, Transpose(weights, perm=[1 0])), bias)
//
// The first is written as the standard operator, and the second as a call of a local
// function. [Restore] knows a form by its operator or by the digest of its body, and
// builds what that computes. It never runs the writer, and the file's metadata adds
// only what cannot change a result. Where a file has anything else, [require] ends the
// attempt, and the file is lowered like any other.
//
// The files named format2 read what an earlier release wrote.
package export

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

const (
	opset     = 20 // the first that has Gelu
	mlDomain  = "ai.onnx.ml"
	mlOpset   = 4 // the first whose LabelEncoder takes float64 and NaN
	ownDomain = "fastforward"
)

// Model writes g, whose parameters must be as a network unpacks them: filled in, and
// row after row. It returns an error if the file would exceed a limit of the format or of the loader.
func Model[T dot.Float](g *graph.Graph[T]) (*ir.Model, error) {
	w := newWriter(g)
	if w.writeGraph(); w.err != nil {
		return nil, w.err
	}
	encoded, err := json.Marshal(w.notes)
	if err != nil {
		return nil, err
	}
	w.Metadata = map[string]string{metadataKey: string(encoded)}

	var size int64
	for _, part := range w.Parts() {
		size += int64(len(part))
	}
	switch {
	case size > ir.MaxFileBytes:
		return nil, fmt.Errorf("the network takes %d bytes, and an ONNX file cannot exceed 2 GiB", size)
	case max(w.operators, len(w.Initializers)) > ir.MaxNodes || w.countEntries() > ir.MaxEntries:
		return nil, fmt.Errorf("the network exceeds what a file may hold: %d operators, and %d names and strings", ir.MaxNodes, ir.MaxEntries)
	case expansion(g) > ir.MaxDerivedBytes(size):
		return nil, errors.New("the network's rows are too wide for a file of its size: it could not be loaded again")
	}
	return &w.Model, nil
}

// entriesEach is what the loader counts at most for a node, an attribute or a tensor, beside its lists.
const entriesEach = 8

// countEntries is at least the number that the loader counts against ir.MaxEntries.
func (w *writer[T]) countEntries() int {
	count := w.entries + entriesEach*(len(w.Inputs)+len(w.Outputs))
	for _, t := range w.Tensors() {
		count += entriesEach + len(t.Strings)
	}
	return count
}

const elementBytes = 8

// expansion is the memory that g needs beyond one copy of its parameters.
func expansion[T dot.Float](g *graph.Graph[T]) (total int64) {
	for i := range g.Nodes {
		n := &g.Nodes[i]
		total += int64(n.Width) * elementBytes
		if n.Kind == graph.Encode || n.Kind == graph.Dense && n.IsInteger() {
			total += int64(g.Parameters[n.Parameter].Size()) * elementBytes
		}
	}
	return total
}
