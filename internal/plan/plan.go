// Package plan turns a graph into kernel calls, and runs them.
//
// A [Program] is all that follows from a graph's structure: where the numbers
// lie in memory, and a [Plan] of steps. [Weights] are the numbers themselves, so
// they can be replaced without planning again. A [Worker] is the memory with
// which one goroutine runs a plan.
package plan

import (
	"fmt"
	"maps"
	"sync/atomic"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/fuse"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A Program is a graph made ready for one path. Any number of goroutines may use it.
type Program[T dot.Float] struct {
	// Graph is the graph that is run: the given one after [fuse.Steps].
	Graph *graph.Graph[T]
	// Plan is for calls that give every input for every row.
	Plan *Plan[T]
	// RowsPlan is for [Worker.RunFloats]. It is nil if some field is not held as floats.
	RowsPlan *Plan[T]

	path    dot.Path
	kernels *kernel.Set[T]
	movers  *kernel.Set[float64] // for moving integers, as bits
	layout  layout[T]
	// tables[i] finds the categories of parameter i.
	tables map[int]*categories[T]
	// sharing holds the plans for calls that give some inputs once. It is replaced, never changed.
	sharing atomic.Pointer[map[string]*Plan[T]]
	timings []Timing // of a program from [Program.Timed]
}

// A Plan is the steps that compute a graph. It never changes.
type Plan[T dot.Float] struct {
	once  []step[T] // compute what is the same for all rows
	steps []step[T] // compute a block of rows
	// places are what steps refer to by index: the inputs, the outputs, and then the rest.
	places []place[T]
	layout *layout[T]

	onceWords, rowWords int   // scratch: in all, and for each row
	blockRows           int   // rows that go through all the steps together
	flops               int64 // the [cost] of each row
	weightUses          int64 // about how often a row multiplies each weight: once, or for each of its tokens
	sharedFLOPs         int64 // the most in one step that threads can split by outputs

	// These are for a graph with axes.
	regions    []*region
	workloads  []workload
	blockWords int64 // of scratch, for the steps of the rows in a block
	hasLoop    bool
}

// A step computes one place from others, for some rows. If a row is at fault, it says so to the worker.
type step[T dot.Float] func(w *Worker[T], rows int)

// Compile plans g, which must be compact and is kept. It does not read the
// floats of g's parameters: [Program.Pack] does.
func Compile[T dot.Float](g *graph.Graph[T], path dot.Path) (*Program[T], error) {
	p := &Program[T]{
		Graph: fuse.Steps(g), path: path, kernels: kernel.For[T](path), movers: kernel.For[float64](path),
		tables: map[int]*categories[T]{},
	}
	for _, n := range g.Nodes {
		switch {
		case n.IsInteger() && words[T](graph.Int) == 1:
			return nil, fmt.Errorf("integer layers need a float32 network, not a %T one", T(0))
		case n.Kind == graph.Encode && p.tables[n.Parameter] == nil:
			p.tables[n.Parameter] = newCategories(g, &g.Parameters[n.Parameter])
		}
	}
	p.layout.placeNarrowTables(g)
	p.sharing.Store(new(map[string]*Plan[T]{}))
	p.Plan = p.newPlan(p.Graph, make([]byte, len(g.Inputs)))
	p.RowsPlan = p.planRows(g)
	p.finishLayout()
	if p.Plan.isTooLarge() || p.RowsPlan != nil && p.RowsPlan.isTooLarge() {
		return nil, fmt.Errorf("the network needs more than the %d elements of memory that this system can address", maxWords)
	}
	return p, nil
}

func (p *Plan[T]) isTooLarge() bool { return max(p.rowWords, p.onceWords, p.layout.size) > maxWords }

// PlanSharing returns the plan for calls that give input i once where shared[i]
// is not zero. Only the first request for a pattern allocates.
func (p *Program[T]) PlanSharing(shared []byte) *Plan[T] {
	for {
		known := p.sharing.Load()
		if plan := (*known)[string(shared)]; plan != nil {
			return plan
		}
		more := maps.Clone(*known)
		if len(more) >= maxSharingPlans {
			clear(more)
		}
		more[string(shared)] = p.newPlan(p.Graph, shared)
		p.sharing.CompareAndSwap(known, &more)
	}
}

// maxSharingPlans bounds the memory of a caller that keeps inventing patterns.
const maxSharingPlans = 64
