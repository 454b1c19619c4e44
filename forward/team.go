package forward

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

const (
	// minSharedFLOPs is about 40 µs of batch work, the least for which waking a thread pays.
	minSharedFLOPs = 8 << 20
	// minTaskRows is the fewest rows worth reading all the weights for. Fewer
	// rows take about as long as this many, because they wait on memory.
	minTaskRows = 6
	// patience is how often a helper looks for the next layer before it leaves:
	// some tens of microseconds, which is what starting it again would cost.
	patience = 20000
)

func (p *plan[T]) worthSharing(rows int) bool { return threadsFor(p.flops, rows) > 1 }

func threadsFor(flopsPerRow int64, rows int) int {
	return int(min(flopsPerRow*int64(max(rows, minTaskRows))/minSharedFLOPs, 1<<16))
}

// A team shares one call of Run between goroutines. They take tasks from a
// counter, so one that starts late or runs slowly simply does less.
type team[T dot.Float] struct {
	network *Network[T]
	help    func() // t.runHelper, bound once so that starting a goroutine does not allocate
	helpers sync.WaitGroup
	present atomic.Int64 // helpers that have been started and have not left
	lastJob atomic.Bool

	// Tasks are numbered on from job to job. The job changes only while all of
	// them are done, and is read only by one who has taken a task.
	offered, taken, done atomic.Int64
	job                  job[T]
}

// A job is either rows of a whole plan or the outputs of one layer.
type job[T dot.Float] struct {
	plan        *plan[T]
	layer       *kernel.Dense[T]
	dst, src    []T
	rows        int
	total, task int // rows or outputs: in all, and in one task
	firstTask   int64
}

func (n *Network[T]) runShared(p *plan[T], out, in []T, rows int) {
	t, ok := n.teams.Get().(*team[T])
	if !ok {
		t = &team[T]{network: n}
		t.help = t.runHelper
	}
	w := n.worker()
	threads := min(n.threads, threadsFor(p.flops, rows))
	byRows := rows >= 8*minTaskRows*threads || rows >= 2*minTaskRows && !p.hasSharedLayer(rows)
	t.lastJob.Store(byRows)
	if byRows {
		rounds := (rows + p.blockRows*threads - 1) / (p.blockRows * threads)
		task := (rows + rounds*threads - 1) / (rounds * threads)
		t.offer(w, threads, job[T]{plan: p, dst: out, src: in, total: rows, task: task})
	} else {
		w.run(p, out, in, rows, t)
		t.lastJob.Store(true)
	}
	t.helpers.Wait()
	t.job = job[T]{} // do not keep the caller's slices alive
	n.workers.Put(w)
	n.teams.Put(t)
}

// shareLayer runs a dense step on the team, unless it is too small for that.
func (t *team[T]) shareLayer(w *worker[T], s *step[T], dst, src []T, rows int) bool {
	threads := min(t.network.threads, s.threads(rows))
	if threads < 2 {
		return false
	}
	t.offer(w, threads, job[T]{layer: s.dense, dst: dst, src: src, rows: rows, total: s.dst.width, task: kernel.ColumnGrain})
	for polls := 0; t.done.Load() < t.offered.Load(); polls++ {
		if polls > patience {
			runtime.Gosched()
		}
	}
	return true
}

// threads returns how many goroutines can usefully share the outputs of a dense step.
func (s *step[T]) threads(rows int) int {
	return min(s.dst.width/kernel.ColumnGrain, threadsFor(2*int64(s.dst.width)*int64(s.src[0].width), rows))
}

func (p *plan[T]) hasSharedLayer(rows int) bool {
	for i := range p.steps {
		if s := &p.steps[i]; s.kind == denseStep && s.threads(rows) > 1 {
			return true
		}
	}
	return false
}

// offer starts a job and returns when all its tasks are taken.
func (t *team[T]) offer(w *worker[T], threads int, j job[T]) {
	j.firstTask = t.offered.Load()
	t.job = j
	t.offered.Add(int64((j.total + j.task - 1) / j.task))
	if missing := threads - 1 - int(t.present.Load()); missing > 0 {
		t.present.Add(int64(missing))
		t.helpers.Add(missing)
		for range missing {
			go t.help()
		}
		// Idle threads leave the newest goroutine to this one for a while. Let
		// it run here, and be picked up at once by another.
		runtime.Gosched()
	}
	for t.doTask(w) {
	}
}

func (t *team[T]) runHelper() {
	w := t.network.worker()
	for polls := 0; polls < patience; polls++ {
		if t.doTask(w) {
			polls = 0
		} else if t.lastJob.Load() {
			break
		}
	}
	t.network.workers.Put(w)
	t.present.Add(-1)
	t.helpers.Done()
}

// doTask does one task, if any is left.
func (t *team[T]) doTask(w *worker[T]) bool {
	for task := t.taken.Load(); task < t.offered.Load(); task = t.taken.Load() {
		if t.taken.CompareAndSwap(task, task+1) {
			t.job.do(w, task)
			t.done.Add(1)
			return true
		}
	}
	return false
}

func (j *job[T]) do(w *worker[T], task int64) {
	from := int(task-j.firstTask) * j.task
	to := min(from+j.task, j.total)
	if j.layer != nil {
		j.layer.Run(j.dst, j.src, j.rows, from, to, &w.workspace)
		return
	}
	p := j.plan
	w.run(p, j.dst[from*p.outputs:to*p.outputs], j.src[from*p.inputs:to*p.inputs], to-from, nil)
}
