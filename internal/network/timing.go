package network

import "github.com/fastforward/fastforward/internal/plan"

// TimeSteps makes calls of n add the cost of each node to timings, and run on one thread,
// until stop is called. Only the calling goroutine may use n meanwhile.
func (n *Network[T]) TimeSteps() (timings []plan.Timing, stop func()) {
	program, tiny, plainRows, threads := n.program, n.tiny, n.plainRows, n.settings.Threads
	n.program, timings = program.Timed()
	n.tiny, n.plainRows, n.settings.Threads = nil, 0, 1
	return timings, func() { n.program, n.tiny, n.plainRows, n.settings.Threads = program, tiny, plainRows, threads }
}
