// Package team shares numbered tasks between goroutines.
//
// The caller works too, and all take their tasks from one counter, so a helper
// that starts late or runs slowly simply does less. The caller waits only for
// tasks that are under way, never for a helper to start: in a busy process it
// does them all itself, and the helper later finds nothing and leaves.
package team

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// MaxThreads is the most goroutines in a team.
const MaxThreads = 256

// patience is how long a goroutine polls before it gives up its processor. It
// covers the wait for a typical task, and waking up again would cost a good part of it.
const patience = 300 * time.Microsecond

// loopGap is the longest pause after which a call counts as part of a loop. Only
// in a loop do helpers wait for the next call, and for that long: about what waking them takes.
const loopGap = 20 * time.Microsecond

// yieldPeriod is how often a helper in a loop gives way between two calls. The runtime
// would else preempt it every 10 ms, most likely with a task that the caller then waits for.
const yieldPeriod = 2 * time.Millisecond

// busyPolling is how long a poll keeps its core to itself. The system may have
// put the thread that it waits for on the same one.
const busyPolling = 10 * time.Microsecond

// quickestPoll is about the least that one poll takes. It turns patience into a
// count, which ends the wait where the clock ticks only every 15 ms, as on Windows.
const quickestPoll = 8 * time.Nanosecond

// A Job is tasks that are independent of each other.
type Job interface {
	// Do does one task. The caller is member 0 and helpers are members from 1
	// to the team's size less 1. No two calls with one member overlap.
	Do(member, task int)
}

// A Team serves one goroutine, the caller, for one job after another.
type Team struct {
	help     func()        // t.runHelper, bound once so that starting a goroutine does not allocate
	seats    []atomic.Bool // the member numbers that helpers hold
	wanted   int64         // helpers that the caller has asked for, while the team is in shortHanded
	starting atomic.Int64  // helpers that have been started but have not begun
	seated   atomic.Int64  // helpers that hold a seat

	patience, loopGap time.Duration
	inCall, inLoop    atomic.Bool
	lastEnd           time.Time // of a call

	// These counts are never reset, so a late helper cannot take a task twice. The
	// job needs no lock: it changes only while no task is open, and is read only
	// by a goroutine that has taken one.
	offered, taken, done atomic.Int64
	job                  Job
	firstTask            int64

	asleep atomic.Bool // the caller is waiting on wake
	wake   sync.Mutex  // locked, but for a signal on its way; a channel would be tied to a synctest bubble
}

// New returns a team of up to size goroutines, the caller included. None runs until there is a job.
func New(size int) *Team {
	t := &Team{seats: make([]atomic.Bool, min(size, MaxThreads)), patience: patience, loopGap: loopGap}
	t.wake.Lock()
	t.help = t.runHelper
	return t
}

// Size returns the number of members.
func (t *Team) Size() int { return len(t.seats) }

// Begin starts a call of several jobs, between which helpers wait.
func (t *Team) Begin() {
	t.inLoop.Store(time.Since(t.lastEnd) < t.loopGap)
	t.inCall.Store(true)
}

// End ends a call, and lets the helpers go.
func (t *Team) End() {
	t.inCall.Store(false)
	t.lastEnd = time.Now()
}

// Share does the tasks 0 to tasks-1 of a job, on about the given number of goroutines.
func (t *Team) Share(job Job, tasks, threads int) {
	t.job, t.firstTask = job, t.offered.Load()
	t.offered.Add(int64(tasks))
	t.recruit(min(threads, tasks, t.Size()) - 1)
	for t.doTask(0) {
	}
	t.awaitTasks()
	t.job = nil
}

func (t *Team) runHelper() {
	t.starting.Add(-1)
	// A job that came just as this helper was leaving has counted on it, so it looks once more.
	for t.takeSeat() && t.hasTask() {
	}
}

// takeSeat does tasks as a member of the team, unless the team is full.
func (t *Team) takeSeat() bool {
	for member := 1; member < len(t.seats); member++ {
		if t.seats[member].CompareAndSwap(false, true) {
			t.seated.Add(1)
			for yielded := time.Now(); t.doTask(member) || t.awaitJob() || t.awaitCall(&yielded); {
			}
			t.seats[member].Store(false)
			t.seated.Add(-1)
			return true
		}
	}
	return false
}

// awaitJob reports whether more tasks have come within the call.
func (t *Team) awaitJob() bool {
	poll(t.patience, func() bool { return t.hasTask() || !t.inCall.Load() })
	return t.hasTask()
}

// awaitCall reports whether the next call of a loop has brought more tasks.
func (t *Team) awaitCall(yielded *time.Time) bool {
	if !t.inLoop.Load() {
		return false
	}
	if time.Since(*yielded) > yieldPeriod {
		runtime.Gosched()
		*yielded = time.Now()
	}
	return poll(t.loopGap, t.hasTask)
}

func (t *Team) hasTask() bool { return t.taken.Load() < t.offered.Load() }

func (t *Team) allDone() bool { return t.done.Load() == t.offered.Load() }

// doTask does one task, if any is left.
func (t *Team) doTask(member int) bool {
	for task := t.taken.Load(); task < t.offered.Load(); task = t.taken.Load() {
		if t.taken.CompareAndSwap(task, task+1) {
			t.job.Do(member, int(task-t.firstTask))
			if t.done.Add(1) == t.offered.Load() && member != 0 && t.asleep.Swap(false) {
				t.wake.Unlock()
			}
			return true
		}
	}
	return false
}

// awaitTasks sleeps rather than yields: a goroutine that yields goes behind
// every busy one, and one that is woken goes ahead of them.
func (t *Team) awaitTasks() {
	for !poll(t.patience, t.allDone) {
		t.asleep.Store(true)
		// If a helper has cleared the flag, its signal is on the way and must be taken.
		if !t.allDone() || !t.asleep.Swap(false) {
			t.wake.Lock()
		}
	}
}

// poll reports whether the condition came true in time.
func poll(patience time.Duration, condition func() bool) bool {
	if condition() {
		return true
	}
	for start, left := time.Now(), patience; left > 0; left -= quickestPoll {
		switch waited := time.Since(start); {
		case condition():
			return true
		case waited >= patience:
			return false
		case waited > busyPolling:
			yieldThread()
		}
	}
	return false
}
