package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// HasOutline reports whether m may have come from [Model].
func HasOutline(m *ir.Model) bool { return m.Metadata[outlineKey] != "" }

// Restore returns the graph that [Model] made m from, in T, and the type that it
// was saved in. It returns nil if m is any other model, or must be lowered to
// suit T. The weights are those that m holds now, and its external data must have been read.
//
// The outline is not trusted. It counts only if the graph that it describes is
// spelled with the very operators and constants of m, so a file computes here
// what it computes anywhere.
func Restore[T dot.Float](m *ir.Model, fileBytes int64) (*graph.Graph[T], ir.Type) {
	text := m.Metadata[outlineKey]
	// Each object takes many times the memory of its braces.
	if text == "" || int64(strings.Count(text, "{"))*nodeBytes > allowance(fileBytes) {
		return nil, ir.Undefined
	}
	var o outline
	if json.Unmarshal([]byte(text), &o) != nil || o.Format != format {
		return nil, ir.Undefined
	}
	if o.Float64 {
		return restore[T, float64](m, &o, allowance(fileBytes)), ir.Float64
	}
	return restore[T, float32](m, &o, allowance(fileBytes)), ir.Float32
}

func restore[T, Saved dot.Float](m *ir.Model, o *outline, allowance int64) *graph.Graph[T] {
	saved, data := rebuild[Saved](m, o, allowance)
	if saved == nil || expansion(saved) > allowance {
		return nil
	}
	w := newWriter(saved)
	for i := range w.stored {
		w.stored[i].data = data[i] // spares a second copy of each weight
	}
	w.graph()
	file := ir.Model{Graph: m.Graph, Opsets: m.Opsets}
	if w.err != nil || !slices.EqualFunc(w.Parts(), file.Parts(), bytes.Equal) {
		return nil
	}
	if same, ok := any(saved).(*graph.Graph[T]); ok {
		return same
	}
	if slices.ContainsFunc(o.Nodes, func(n outlineNode) bool { return o.Float64 && (n.AsFloat || n.Kind == kindNames[graph.Convert]) }) {
		return nil // The lowering knows which integers float32 can stand in for.
	}
	g, _ := rebuild[T](m, o, allowance)
	return g
}

// allowance is the memory that a file may ask for beyond its weights. It is that of the lowering.
func allowance(fileBytes int64) int64 { return 64<<20 + 64*fileBytes }

const (
	nodeBytes    = 1024
	elementBytes = 8
)

var errExpands = errors.New("the network's rows are too wide for a file of its size: it could not be loaded again")

// expansion is the memory that g needs beyond one copy of its parameters.
func expansion[T dot.Float](g *graph.Graph[T]) (bytes int64) {
	for i := range g.Nodes {
		n := &g.Nodes[i]
		bytes += int64(n.Width) * elementBytes
		if n.Kind == graph.Encode || n.Kind == graph.Dense && n.IsInteger() {
			bytes += int64(g.Parameters[n.Parameter].Size()) * elementBytes
		}
	}
	return bytes
}
