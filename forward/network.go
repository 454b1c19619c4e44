// Package forward runs fully connected neural networks.
//
// Describe a stack of layers to [New] or [FromFlat], or anything else to a
// [Graph], and call [Network.Run] on any number of rows. A network promises:
//
//   - Same bits. A row's result depends on the network and the row alone: not
//     on the batch, the threads, alignment, or which of AVX2, AVX-512 and NEON
//     ran it (all NaNs count as one). The generic path differs from those three
//     by rounding.
//   - Accuracy. Sigmoid, tanh and exp are within 4 ULP for every input.
//   - NaN is never hidden and never spreads to another row.
//   - It is safe to share between goroutines, and Run does not allocate in
//     steady use. Its scratch is pooled, and a network that sits idle gives it back.
//   - It never delays the garbage collector by much more than 100 µs.
package forward

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/race"
)

// A Network is ready to run. Any number of goroutines may use it at once.
type Network[T dot.Float] struct {
	settings
	inputs, outputs int
	plan            atomic.Pointer[plan[T]] // replaced only by one with the same steps
	workers         sync.Pool               // of *worker[T]
	teams           sync.Pool               // of *team[T]
}

func newNetwork[T dot.Float](p *plan[T], s settings) *Network[T] {
	n := &Network[T]{settings: s, inputs: p.inputs, outputs: p.outputs}
	n.plan.Store(p)
	return n
}

// Inputs returns the number of elements in a row of input.
func (n *Network[T]) Inputs() int { return n.inputs }

// Outputs returns the number of elements in a row of output.
func (n *Network[T]) Outputs() int { return n.outputs }

// Path returns the path that the network runs on.
func (n *Network[T]) Path() dot.Path { return n.path }

// Run computes a row of out for each row of in. Both hold their rows one after
// the other. If their lengths do not fit the network and each other, or if they
// overlap, Run returns an error and leaves out as it was.
func (n *Network[T]) Run(out, in []T) error {
	rows := 1
	if len(in) != n.inputs || len(out) != n.outputs {
		rows = len(in) / n.inputs
		if err := n.checkLengths(len(out), len(in), rows); err != nil || rows == 0 {
			return err
		}
	}
	if overlap(out, in) {
		return errors.New("the output overlaps the input")
	}
	race.Read(in)
	race.Write(out)
	p := n.plan.Load()
	if p.chain != nil && rows <= kernel.MaxChainRows {
		p.chain.Run(out, in, rows)
		return nil
	}
	if n.threads > 1 && p.worthSharing(rows) {
		n.runShared(p, out, in, rows)
		return nil
	}
	w := n.worker()
	w.run(p, out, in, rows, nil)
	n.workers.Put(w)
	return nil
}

func (n *Network[T]) checkLengths(out, in, rows int) error {
	if in != rows*n.inputs {
		return fmt.Errorf("the input has %d elements, which is not a number of rows of %d", in, n.inputs)
	}
	if want := int64(rows) * int64(n.outputs); int64(out) != want {
		return fmt.Errorf("the output has %d elements, but %d rows of %d need %d", out, rows, n.outputs, want)
	}
	return nil
}

func (n *Network[T]) worker() *worker[T] {
	if w, ok := n.workers.Get().(*worker[T]); ok {
		return w
	}
	return new(worker[T])
}

// overlap reports whether two slices that are not empty share an element.
func overlap[T dot.Float](a, b []T) bool {
	return uintptr(unsafe.Pointer(&a[0])) <= uintptr(unsafe.Pointer(&b[len(b)-1])) &&
		uintptr(unsafe.Pointer(&b[0])) <= uintptr(unsafe.Pointer(&a[len(a)-1]))
}
