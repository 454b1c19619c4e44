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
	next    atomic.Int64 // the first row or output that no one has taken
	job     job[T]
}

// A job is either rows of a whole plan or the outputs of one layer.
type job[T dot.Float] struct {
	plan        *plan[T]
	layer       *kernel.Dense[T]
	dst, src    []T
	rows        int
	total, task int // rows or outputs: in all, and in one task
}

func (n *Network[T]) runShared(p *plan[T], out, in []T, rows int) {
	t, ok := n.teams.Get().(*team[T])
	if !ok {
		t = &team[T]{network: n}
		t.help = t.runHelper
	}
	w := n.worker()
	threads := min(n.threads, threadsFor(p.flops, rows))
	if rows >= 8*minTaskRows*threads {
		rounds := (rows + p.blockRows*threads - 1) / (p.blockRows * threads)
		task := (rows + rounds*threads - 1) / (rounds * threads)
		t.share(w, threads, job[T]{plan: p, dst: out, src: in, rows: rows, total: rows, task: task})
	} else {
		w.run(p, out, in, rows, t)
	}
	n.workers.Put(w)
	n.teams.Put(t)
}

// shareLayer runs a dense step on the team, unless it is too small for that.
func (t *team[T]) shareLayer(w *worker[T], s *step[T], dst, src []T, rows int) bool {
	outputs := s.dst.width
	threads := min(t.network.threads, outputs/kernel.ColumnGrain, threadsFor(2*int64(outputs)*int64(s.src[0].width), rows))
	if threads < 2 {
		return false
	}
	t.share(w, threads, job[T]{layer: s.dense, dst: dst, src: src, rows: rows, total: outputs, task: kernel.ColumnGrain})
	return true
}

func (t *team[T]) share(w *worker[T], threads int, j job[T]) {
	t.job = j
	t.next.Store(0)
	t.helpers.Add(threads - 1)
	for range threads - 1 {
		go t.help()
	}
	// Idle threads leave the newest goroutine to this one for a while. Let it
	// run here, and be picked up at once by another.
	runtime.Gosched()
	t.work(w)
	t.helpers.Wait()
	t.job = job[T]{} // do not keep the caller's slices alive
}

func (t *team[T]) runHelper() {
	w := t.network.worker()
	t.work(w)
	t.network.workers.Put(w)
	t.helpers.Done()
}

func (t *team[T]) work(w *worker[T]) {
	j := &t.job
	for {
		from := int(t.next.Add(int64(j.task))) - j.task
		if from >= j.total {
			return
		}
		to := min(from+j.task, j.total)
		if j.layer != nil {
			j.layer.Run(j.dst, j.src, j.rows, from, to, &w.workspace)
		} else {
			w.run(j.plan, j.dst[from*j.plan.outputs:to*j.plan.outputs], j.src[from*j.plan.inputs:to*j.plan.inputs], to-from, nil)
		}
	}
}
