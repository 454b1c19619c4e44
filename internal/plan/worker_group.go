package plan

import (
	"runtime"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/team"
)

const (
	// minSharedFLOPs is about 40 µs of batch work, the least for which waking a thread pays.
	minSharedFLOPs = 8 << 20
	// minSharedStepFLOPs is the same for one step of a call that is shared, whose helpers are awake.
	minSharedStepFLOPs = 1 << 20
	// minTaskRows is the fewest rows worth reading all the weights for. Fewer
	// rows take about as long as this many, because they wait on memory.
	minTaskRows = 6
	// manyRows fully repay reading the weights.
	manyRows = 8 * minTaskRows
)

// threadsFor returns how many goroutines have enough to do.
func threadsFor(flopsPerRow int64, rows int) int {
	return int(min(float64(flopsPerRow)*float64(max(rows, minTaskRows))/minSharedFLOPs, team.MaxThreads))
}

// threadsForStep is threadsFor within a call that is shared.
func threadsForStep(flopsPerRow int64, rows int) int {
	return threadsFor(flopsPerRow*(minSharedFLOPs/minSharedStepFLOPs), rows)
}

// WorthSharing reports whether a [WorkerGroup] would use more than one goroutine for some rows.
func (p *Plan[T]) WorthSharing(rows int) bool { return threadsFor(p.flops, rows) > 1 }

// A WorkerGroup shares one call between goroutines: by blocks of rows when there are
// many, and else by runs of the outputs of each large layer.
type WorkerGroup[T dot.Float] struct {
	team    *team.Team
	workers []*Worker[T] // for each member of the team; the first is the caller's
	threads int          // the most for the call at hand

	rows   rowsJob[T]
	layer  layerJob[T]
	search searchJob[T]
	heads  headsJob[T]
}

// NewWorkerGroup returns a group of up to size goroutines, in which the caller uses w.
func NewWorkerGroup[T dot.Float](w *Worker[T], size int) *WorkerGroup[T] {
	g := &WorkerGroup[T]{team: team.New(size), workers: []*Worker[T]{w}}
	for len(g.workers) < g.team.Size() {
		g.workers = append(g.workers, new(Worker[T]))
	}
	g.rows = rowsJob[T]{workers: g.workers, faults: make([]Fault, len(g.workers))}
	return g
}

// Run is [Worker.Run] for all the rows of a call.
func (g *WorkerGroup[T]) Run(call *Call[T], rows int) Fault {
	g.team.Begin()
	defer g.dismiss()
	p := call.Plan
	g.threads = min(len(g.workers), runtime.GOMAXPROCS(0)) // any more would poll while others wait to work
	threads := min(g.threads, threadsFor(p.flops, rows))
	// Threads that share rows never wait for each other, but each reads all the
	// weights. That pays for many rows, or where no layer is large enough to split.
	switch {
	case p.workloads != nil:
		if tasks, isEven := call.splitBySteps(rows, g.threads); isEven {
			return g.shareRows(call, tasks, g.threads)
		}
	case p.hasManyRows(rows, threads) || rows >= 2*minTaskRows && threadsFor(p.sharedFLOPs, rows) < 2:
		return g.shareRows(call, p.splitRows(rows, threads), threads)
	}
	w := g.workers[0]
	w.group = g
	fault := w.Run(call, 0, rows)
	w.group = nil
	return fault
}

// dismiss lets the helpers go, and makes them let go of the weights. Later calls may
// be too small to need them, and would then keep weights alive that have been replaced.
func (g *WorkerGroup[T]) dismiss() {
	g.team.End()
	for _, w := range g.workers[1:] {
		if w.weights != nil {
			w.ForgetWeights()
		}
	}
}

type rowsJob[T dot.Float] struct {
	workers []*Worker[T]
	faults  []Fault // the first of each member
	call    *Call[T]
	rows    split
}

func (g *WorkerGroup[T]) shareRows(call *Call[T], rows split, threads int) (first Fault) {
	j := &g.rows
	j.call, j.rows = call, rows
	g.team.Share(j, rows.tasks, threads)
	for _, f := range j.faults {
		if f.Problem != 0 && (first.Problem == 0 || f.Row < first.Row) {
			first = f
		}
	}
	clear(j.faults)
	return first
}

func (j *rowsJob[T]) Do(member, task int) {
	if j.faults[member].Problem == 0 { // tasks are taken in order, so any other fault would be later
		from, to := j.rows.task(task)
		j.faults[member] = j.workers[member].Run(j.call, from, to)
	}
}

// operands are what the members of a job that is part of a step have in common.
type operands[T dot.Float] struct {
	workers []*Worker[T]
	dst, x  []T
	rows    int
}

// worker returns a member's worker, ready to compute with the caller's weights.
func (o *operands[T]) worker(member int) *Worker[T] {
	w, caller := o.workers[member], o.workers[0]
	w.use(caller.plan.layout, caller.weights)
	return w
}

type layerJob[T dot.Float] struct {
	operands[T]
	layer  *product
	ending *ending[T]
	split  split // of the outputs, or of the rows if byRows
	byRows bool
}

// shareLayer computes a layer on the team, unless it is too small for that.
func (g *WorkerGroup[T]) shareLayer(l *product, f *ending[T], dst, x []T, rows int) bool {
	threads := min(g.threads, max(l.out/kernel.ColumnGrain, rows/manyRows), threadsForStep(l.flops(), rows))
	if threads < 2 {
		return false
	}
	// A task prefetches only its own weights, so tasks are as long as leaves a few for each thread.
	tasks, byRows := newSplit(l.out, kernel.ColumnGrain, 4*threads), rows >= manyRows*threads
	if byRows {
		tasks = newSplit(rows, minTaskRows, threads*min(rows/(manyRows*threads), 2))
	}
	g.layer = layerJob[T]{operands[T]{g.workers, dst, x, rows}, l, f, tasks, byRows}
	g.team.Share(&g.layer, tasks.tasks, threads)
	g.layer = layerJob[T]{} // do not keep the caller's slices alive
	return true
}

func (j *layerJob[T]) Do(member, task int) {
	from, to := j.split.task(task)
	if l, rows := j.layer, to-from; j.byRows {
		dst := j.dst[from*l.out:][:rows*l.out]
		j.worker(member).multiply(l, dst, j.x[from*l.in:], rows, 0, l.out)
		j.ending.apply(dst)
		return
	}
	j.worker(member).multiply(j.layer, j.dst, j.x, j.rows, from, to)
	for r := range j.rows {
		j.ending.apply(j.dst[r*j.layer.out:][from:to])
	}
}

type headsJob[T dot.Float] struct {
	workers   []*Worker[T]
	attention *attention[T]
	strip     strip
}

// shareHeads computes the heads of a strip on the team, unless they are too small for that.
func (g *WorkerGroup[T]) shareHeads(a *attention[T], s strip) bool {
	threads := int(min(int64(min(g.threads, a.heads)), a.flops(s)/minSharedStepFLOPs))
	if threads < 2 {
		return false
	}
	g.heads = headsJob[T]{g.workers, a, s}
	g.team.Share(&g.heads, a.heads, threads)
	return true
}

func (j *headsJob[T]) Do(member, head int) {
	j.attention.runHead(j.workers[0], &j.workers[member].head, j.strip, head)
}

type searchJob[T dot.Float] struct {
	operands[T] // dst has the best of each part
	search      *search[T]
	parts, size int
}

// shareSearch searches parts of the outputs on the team, unless there are too few for that.
func (g *WorkerGroup[T]) shareSearch(s *search[T], best, x []T, rows int) bool {
	threads := min(g.threads, threadsFor(s.flops(), rows))
	if threads < 2 {
		return false
	}
	// A part is slow until it has good scores to compare with, so each thread gets only about four.
	size := roundUp(max(s.out/(4*threads)-kernel.ColumnGrain, s.k), kernel.ColumnGrain)
	parts, width := max(s.out/size, 1), 2*s.k
	j := &g.search
	*j = searchJob[T]{operands[T]{g.workers, grown(j.dst, parts*rows*width), x, rows}, s, parts, size}
	g.team.Share(j, parts, threads)
	j.x = nil // do not keep the caller's slice alive
	for r := range rows {
		s.merge(g.workers[0], best[r*width:][:width], parts, size, func(part int) []T { return j.dst[(part*rows+r)*width:] })
	}
	return true
}

func (j *searchJob[T]) Do(member, part int) {
	to := (part + 1) * j.size
	if part == j.parts-1 {
		to = j.search.out
	}
	j.search.run(j.worker(member), j.dst[part*j.rows*2*j.search.k:], j.x, j.rows, part*j.size, to)
}
