package export

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// IsSaved reports whether m may have come from [Model], of this release or an earlier one.
func IsSaved(m *ir.Model) bool { return m.Metadata[metadataKey] != "" }

// Restore returns the graph that m was saved from, in T, and the type that it was
// saved in. It returns nil if m holds anything that it does not know, or must be
// lowered to suit T. The model must be as it was decoded, with its external data read.
func Restore[T dot.Float](m *ir.Model, fileBytes int64) (g *graph.Graph[T], float ir.Type) {
	defer func() {
		if failure := recover(); failure != nil && failure != (foreign{}) {
			panic(failure)
		}
	}()
	b := &builder[T]{Builder: graph.NewBuilder[T](), float: ir.Float32, allowance: ir.MaxDerivedBytes(fileBytes)}
	encoded := []byte(m.Metadata[metadataKey])
	const objectElements = 128 // An object takes many times the memory of its braces.
	b.spend(int64(bytes.Count(encoded, []byte("{"))) * objectElements)
	var h header
	require(json.Unmarshal(encoded, &h) == nil)
	if h.Float64 {
		b.float = ir.Float64
	}
	var restored *graph.Graph[T]
	switch h.Format {
	case 2:
		restored = readOutline(b, m, encoded)
	case format:
		restored = readForms(b, m, encoded)
	}
	require(restored != nil && expansion(restored) <= ir.MaxDerivedBytes(fileBytes))
	restored.Fused = true
	return restored, b.float
}

// foreign is the panic that ends [Restore]. It is no error: the file is then lowered like any other.
type foreign struct{}

func require(condition bool) {
	if !condition {
		panic(foreign{})
	}
}

// indexOf requires a name to be in a list.
func indexOf(names []string, name string) int {
	i := slices.Index(names, name)
	require(i >= 0)
	return i
}
