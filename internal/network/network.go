// Package network is what stands behind forward.Network: it makes a graph ready
// to run, checks each call, and keeps the memory that calls need.
package network

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/fuse"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/plan"
)

// A Network is safe for concurrent use. Package forward defines its Network as
// this type, so that the loaders can convert one to the other. No field may be exported.
type Network[T dot.Float] struct {
	settings Settings
	graph    *graph.Graph[T] // without the numbers, which weights holds
	program  *plan.Program[T]
	weights  atomic.Pointer[plan.Weights[T]]
	callers  pool[T]

	in, out         fieldSet
	inputs, outputs int // the widths of a row

	// Run has two shortcuts for networks whose fields are all floats.
	tiny        *kernel.TinyStack[T]
	confirmTiny func(out []T) bool // see [plan.Program.TinyStack]
	plainRows   int                // the most rows for [plan.Worker.RunFloats]
	hasText     bool

	axes      []graph.Axis // those whose lengths a call needs
	openField *graph.Port  // the first field with an open axis, if there is one
	stepLimit int

	starts     []int // of each parameter among the weights, or -1
	numWeights int
}

var errUnbuilt = errors.New("the network was neither built nor loaded")

// New fuses, plans and packs a graph, which it takes over. It copies the floats of the parameters.
func New[T dot.Float](g *graph.Graph[T], s Settings) (*Network[T], error) {
	if s.Outputs != nil {
		if err := g.KeepOutputs(s.Outputs); err != nil {
			return nil, err
		}
	}
	fuse.Formulas(g)
	g.MarkGapFillers()
	if err := g.FixLengths(s.Lengths); err != nil {
		return nil, err
	}
	if s.Quantization != 0 {
		if unsafe.Sizeof(T(0)) != 4 {
			return nil, fmt.Errorf("%v needs a float32 network, not a %T one", s.Quantization, T(0))
		}
		fuse.Quantize(g, s.Quantization)
	}
	return Compile(g, s)
}

// Compile is [New] for a graph that is to run just as it is: without fusing
// formulas or choosing outputs, and with its parameters at their indices.
func Compile[T dot.Float](g *graph.Graph[T], s Settings) (*Network[T], error) {
	program, err := plan.Compile(g, s.Path)
	if err != nil {
		return nil, err
	}
	weights, err := program.Pack()
	if err != nil {
		return nil, err
	}
	program.DropNumbers()
	n := &Network[T]{settings: s, graph: g, program: program, callers: newPool[T](), inputs: graph.RowWidth(g.Inputs), outputs: graph.RowWidth(g.Outputs)}
	n.weights.Store(weights)
	n.indexFields()
	n.indexWeights()
	return n, nil
}

func (n *Network[T]) indexFields() {
	g, uses := n.graph, n.graph.Uses()
	n.in, n.out = newFieldSet[T]("input", g.Inputs, uses), newFieldSet[T]("output", g.Outputs, uses)
	ports := slices.Concat(g.Inputs, g.Outputs)
	n.hasText = slices.ContainsFunc(ports, func(p graph.Port) bool { return p.Type == graph.Text && uses[p.Node] > 0 })
	if i := slices.IndexFunc(ports, func(p graph.Port) bool { return p.Axis != "" }); i >= 0 {
		n.openField = new(ports[i])
	}
	n.axes, n.stepLimit = g.NeededAxes(), n.program.StepLimit()
	n.tiny, n.confirmTiny = n.program.TinyStack()
	n.plainRows = n.program.RowsPlan.PlainRows(n.settings.Threads)
}

// Check returns an error for a network that [New] did not make. The methods
// that return no error give zero values for one.
func (n *Network[T]) Check() error {
	if n == nil || n.program == nil {
		return errUnbuilt
	}
	return nil
}

func (n *Network[T]) orZero() *Network[T] {
	if n == nil {
		return new(Network[T])
	}
	return n
}

// Inputs returns the number of elements in a row of input.
func (n *Network[T]) Inputs() int { return n.orZero().inputs }

// Outputs returns the number of elements in a row of output.
func (n *Network[T]) Outputs() int { return n.orZero().outputs }

// Settings returns the path and the threads. The chosen outputs, the lengths and the
// quantization are left out, because [Network.Graph] has them built in.
func (n *Network[T]) Settings() Settings {
	s := &n.orZero().settings
	return Settings{Path: s.Path, Threads: s.Threads}
}

// Structure returns the kept graph without the floats of its parameters. It must not be changed.
func (n *Network[T]) Structure() *graph.Graph[T] {
	if n.Check() != nil {
		return new(graph.Graph[T])
	}
	return n.graph
}

// Graph returns a copy of the kept graph, with the present numbers in its
// parameters. A quantised matrix has them as Integer. It is nil for an unbuilt network.
func (n *Network[T]) Graph() *graph.Graph[T] {
	if n.Check() != nil {
		return nil
	}
	g := n.NarrowGraph()
	for i := range g.Parameters {
		g.Parameters[i].Widen()
	}
	return g
}

// NarrowGraph is [Network.Graph] of a built network, with narrow tables left as they are.
func (n *Network[T]) NarrowGraph() *graph.Graph[T] {
	g := n.graph.Clone()
	g.Parameters = n.program.Unpack(n.weights.Load())
	return g
}

// Packed returns the program and its present weights. They may be changed in
// place only where no other goroutine uses the network, as in a trainer.
func (n *Network[T]) Packed() (*plan.Program[T], *plan.Weights[T]) {
	return n.program, n.weights.Load()
}

// Operations returns what the network does to a row.
func (n *Network[T]) Operations() []plan.Operation {
	if n.Check() != nil {
		return nil
	}
	return n.program.Operations()
}

// OperationsSharing is [plan.Program.OperationsSharing].
func OperationsSharing[T dot.Float](n *Network[T], shared []string) (each, once []plan.Operation) {
	return n.program.OperationsSharing(shared)
}
