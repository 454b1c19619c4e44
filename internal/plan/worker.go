package plan

import (
	"math/bits"
	"slices"
	"sort"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A Call is one run of a plan over a caller's data.
type Call[T dot.Float] struct {
	Program *Program[T]
	Plan    *Plan[T]
	Weights *Weights[T]
	In, Out []Column // one for each field
	// Starts[a][r] is how many steps of axis a there are before row r, or would be if no input were shared.
	Starts [][]int
}

// A Worker is the memory with which one goroutine runs plans. The zero value is ready.
type Worker[T dot.Float] struct {
	// places are those of plan as slices, for a block of rows and one set of
	// weights. Cutting them anew for every call would add 5% to a small network.
	places  [][]T
	plan    *Plan[T]
	weights *Weights[T]
	layers  []kernel.Dense[T] // the float layers, on those weights
	rows    int
	// firstRow is where the block begins in the call.
	firstRow int

	call  *Call[T]
	group *WorkerGroup[T] // if not nil, shares the large layers
	fault Fault

	// All of these grow with the rows that are really run, up to a block.
	rowScratch, onceScratch, scores []T
	stages                          [][]T // for the fields that are not used where the caller has them
	workspace                       kernel.Workspace[T]

	// These are for a graph with axes.
	regions []regionMemory[T]
	strip   strip // at hand
	head    headMemory[T]
	active  []activeRow
}

// PlainRows returns the most rows that [Worker.RunFloats] takes, and that are not worth some threads.
func (p *Plan[T]) PlainRows(threads int) int {
	if p == nil || p.once != nil {
		return 0
	}
	return sort.Search(p.blockRows, func(rows int) bool { return threads > 1 && p.WorthSharing(rows+1) })
}

// RunFloats is a shortcut for a few whole rows of floats, on a program's
// RowsPlan. It reports false if a row is at fault: [Worker.Run] finds the first.
func (w *Worker[T]) RunFloats(p *Plan[T], weights *Weights[T], out, in []T, rows int) bool {
	if rows != w.rows || p != w.plan || weights != w.weights {
		w.prepare(p, weights, rows)
	}
	fields := w.places[:2]
	fields[0], fields[1] = in, out
	ok := w.runSteps(p.steps, rows)
	fields[0], fields[1] = nil, nil
	return ok
}

// Run computes the rows from ≤ r < to of a call. If one is at fault it returns
// the first, and has computed those before it.
func (w *Worker[T]) Run(c *Call[T], from, to int) Fault {
	w.call = c
	fault := w.runBlocks(c, from, to)
	clear(w.places[:len(c.In)+len(c.Out)]) // do not keep the caller's slices alive
	w.call, w.fault = nil, Fault{}
	return fault
}

func (w *Worker[T]) runBlocks(c *Call[T], from, to int) (fault Fault) {
	for once := c.Plan.once; from < to; {
		rows := to - from
		if rows > c.Plan.blockRows {
			rows = min(c.Plan.blockRows, (rows+1)/2) // the last two blocks are of one size
		}
		if c.Plan.regions != nil {
			rows = c.rowsInBlock(from, rows)
		}
		if rows != w.rows || c.Plan != w.plan || c.Weights != w.weights {
			w.prepare(c.Plan, c.Weights, rows)
		}
		w.firstRow = from
		w.cutAxes()
		if w.readInputs() && w.runSteps(once, 1) && w.runSteps(c.Plan.steps, rows) && w.writeOutputs() {
			from, once = from+rows, nil
			continue
		}
		// A later step may yet fail on an earlier row, so go on with those before this one.
		fault = w.fault
		fault.Row += from
		to = fault.Row
	}
	return fault
}

func (w *Worker[T]) runSteps(steps []step[T], rows int) bool {
	w.fault.Problem = 0
	for _, s := range steps {
		if s(w, rows); w.fault.Problem != 0 {
			return false
		}
	}
	return true
}

// fail ends the block after the step at hand. The row counts from the start of the block.
func (w *Worker[T]) fail(f Fault) { w.fault = f }

func (w *Worker[T]) prepare(p *Plan[T], weights *Weights[T], rows int) {
	if len(w.rowScratch) < p.rowWords*rows {
		w.rowScratch = kernel.Aligned[T](p.rowWords * min(1<<bits.Len(uint(rows-1)), p.blockRows))
	}
	if len(w.onceScratch) < p.onceWords {
		w.onceScratch = kernel.Aligned[T](p.onceWords)
	}
	w.use(p.layout, weights)
	w.plan, w.rows = p, rows
	for len(w.regions) < len(p.regions) {
		w.regions = append(w.regions, regionMemory[T]{})
	}
	for i := range w.regions {
		w.regions[i].rows = -1
	}
	w.places = slices.Grow(w.places[:0], len(p.places))[:len(p.places)]
	for i := range p.places {
		switch at := &p.places[i]; at.buffer {
		case rowBuffer:
			w.places[i] = w.rowScratch[at.offset*rows:][:at.words*rows]
		case onceBuffer:
			w.places[i] = w.onceScratch[at.offset:][:at.words]
		case weightsBuffer:
			w.places[i] = weights.Slab[at.offset:][:at.words]
		case fixedBuffer:
			w.places[i] = at.fixed
		}
	}
}

// use points the worker's layers at a set of weights.
func (w *Worker[T]) use(l *layout[T], weights *Weights[T]) {
	if w.weights == weights {
		return
	}
	w.ForgetWeights()
	w.weights, w.layers = weights, slices.Grow(w.layers[:0], len(l.layers))
	for _, at := range l.layers {
		w.layers = append(w.layers, at.shape.With(weights.Slab[at.weights:], weights.Slab[at.bias:], at.relu))
	}
}

// ForgetWeights drops every pointer into the weights, also those that a longer plan has left behind.
func (w *Worker[T]) ForgetWeights() {
	clear(w.places[:cap(w.places)])
	clear(w.layers)
	w.weights, w.plan = nil, nil
}

// grown returns s if it has n elements, and else new memory with room to spare.
func grown[T dot.Float](s []T, n int) []T {
	if len(s) < n {
		return kernel.Aligned[T](max(n, 2*len(s)))
	}
	return s
}

func (w *Worker[T]) ints(at int) []int64 { return as[int64](w.places[at]) }

// integerWorkspace is the workspace of a worker whose T is float32, as it is wherever layers are integer.
func (w *Worker[T]) integerWorkspace() *kernel.Workspace[float32] {
	return (*kernel.Workspace[float32])(unsafe.Pointer(&w.workspace))
}
