package forward

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

// The opaque types are defined as internal ones, so that the loaders and the trainer
// can convert them and users cannot. These names keep that out of the documentation.
type (
	opaqueNetwork[T dot.Float] = network.Network[T]
	opaqueGraph[T dot.Float]   = graph.Builder[T]
	opaqueValue                = graph.Value
	opaqueActivation           = graph.Activation
	opaqueData                 = network.Data
	settings                   = network.Settings
)

// Converting errors in Run instead would keep it from being inlined, which a tiny network would feel.
func init() {
	network.PublishRowError = func(e *network.RowError) error { return (*RowError)(e) }
}
