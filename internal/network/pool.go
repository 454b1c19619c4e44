package network

import (
	"runtime"
	"sync/atomic"
	_ "unsafe" // for go:linkname

	"github.com/fastforward/fastforward/dot"
)

// A pool keeps callers for reuse, at most one for each processor, for as long as
// its owner lives. A sync.Pool does the opposite: it drops the callers of a live
// owner when the collector runs twice, and keeps those of a dead one until then.
//
// A caller stays in its slot while it is in use, and a flag says who may touch it.
// A call therefore costs one atomic operation, on a cache line that is its own.
type pool[T dot.Float] []atomic.Pointer[caller[T]]

// A lease is what a pool keeps in each caller.
type lease struct {
	idle uint32
	slot int // where it was last put
}

func newPool[T dot.Float]() pool[T] {
	return make(pool[T], max(runtime.GOMAXPROCS(0), runtime.NumCPU()))
}

func (c *caller[T]) take() bool { return c != nil && atomic.CompareAndSwapUint32(&c.idle, 1, 0) }

func (c *caller[T]) isIdle() bool { return c != nil && atomic.LoadUint32(&c.idle) == 1 }

// get returns an idle caller, or else a zero one.
func (p pool[T]) get() *caller[T] {
	if i := processor(); i < len(p) {
		if c := p[i].Load(); c.take() {
			return c
		}
	}
	for i := range p {
		if c := p[i].Load(); c.isIdle() && c.take() {
			p[i].CompareAndSwap(c, nil) // put moves it to this processor's slot
			return c
		}
	}
	return new(caller[T])
}

// put gives back what get has returned.
func (p pool[T]) put(c *caller[T]) {
	if p[c.slot].Load() != c {
		p.place(c)
	}
	storeRelease(&c.idle, 1)
}

// place puts c in the nearest slot that has no idle caller. If all have one, c is dropped.
func (p pool[T]) place(c *caller[T]) {
	first := processor()
	for i := range p {
		slot := (first + i) % len(p)
		if other := p[slot].Load(); !other.isIdle() && p[slot].CompareAndSwap(other, c) {
			c.slot = slot
			return
		}
	}
}

// update calls f on each idle caller.
func (p pool[T]) update(f func(*caller[T])) {
	for i := range p {
		if c := p[i].Load(); c.take() {
			f(c)
			p.put(c)
		}
	}
}

// processor returns the number of the scheduler's processor that runs this
// goroutine. It is only a hint, which keeps parallel calls off each other's cache lines.
func processor() int {
	id := procPin()
	procUnpin()
	return id
}

// The runtime keeps these two for use outside it: go.dev/issue/67401.

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()
