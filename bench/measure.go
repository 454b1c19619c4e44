package bench

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// maxBatchValues bounds a batch's input and output together, so that a
// mistyped row count is an error and not the end of the machine's memory.
const maxBatchValues = 1 << 27

// productLengths reach from a few registers to main memory.
var productLengths = []int{16, 100, 1 << 10, 1 << 16, 1 << 22}

// Options say what [Standard] and [Model] time, and for how long.
type Options struct {
	Rows    []int          // the batch sizes
	Threads int            // for each network; at least 1
	Budget  time.Duration  // for each path in each case, as in [Race]
	Filter  *regexp.Regexp // when set, selects cases by name: "image/16", "product/1024"
	// Progress, when set, is called before each case.
	Progress func(done, total int, name string)
}

// A Builder makes one network with the given options.
type Builder[T dot.Float] func(...forward.Option) (*forward.Network[T], error)

// Standard times dot products and the standard workloads on every usable path.
func Standard[T dot.Float](o Options) (*Report, error) {
	var trials []trial[T]
	for _, n := range productLengths {
		trials = append(trials, productTrial[T](n))
	}
	for _, w := range Workloads() {
		build := func(opts ...forward.Option) (*forward.Network[T], error) {
			return forward.New(Layers[T](w), opts...)
		}
		trials = append(trials, networkTrials(w.Name, build, w.Zeros, o)...)
	}
	return measure(trials, o)
}

// Model times one network, on standard normal inputs, on every usable path.
func Model[T dot.Float](name string, build Builder[T], o Options) (*Report, error) {
	return measure(networkTrials(name, build, 0, o), o)
}

// A trial is a case yet to be measured.
type trial[T dot.Float] struct {
	subject
	setUp func() (field[T], error)
}

// A field is the entries of one race: one for each of paths, in that order.
type field[T dot.Float] struct {
	entries []Entry[T]
	batches int // different inputs that the entries rotate through
	flops   float64
}

// paths returns the usable paths, the generic one first.
func paths() []dot.Path {
	usable := slices.Clone(dot.Paths())
	slices.Reverse(usable)
	return usable
}

func productTrial[T dot.Float](n int) trial[T] {
	return trial[T]{subject{name: "product", size: n, product: true}, func() (field[T], error) {
		a, b := Vectors[T](n)
		f := field[T]{batches: 1, flops: 2 * float64(n)}
		for _, p := range paths() {
			f.entries = append(f.entries, ProductEntry(p.String(), p, a, b))
		}
		return f, nil
	}}
}

func networkTrials[T dot.Float](name string, build Builder[T], zeros float64, o Options) []trial[T] {
	networks := sync.OnceValues(func() ([]*forward.Network[T], error) {
		var nets []*forward.Network[T]
		for _, p := range paths() {
			net, err := build(forward.WithPath(p), forward.WithThreads(o.Threads))
			if err != nil {
				return nil, err
			}
			nets = append(nets, net)
		}
		return nets, nil
	})
	var trials []trial[T]
	for _, rows := range o.Rows {
		trials = append(trials, trial[T]{subject{name: name, size: rows}, func() (field[T], error) {
			nets, err := networks()
			if err != nil {
				return field[T]{}, err
			}
			return networkField(nets, rows, zeros)
		}})
	}
	return trials
}

func networkField[T dot.Float](nets []*forward.Network[T], rows int, zeros float64) (field[T], error) {
	first := nets[0]
	if most := maxBatchValues / (first.Inputs() + first.Outputs()); rows > most {
		return field[T]{}, fmt.Errorf("a batch of %d rows is too large: at most %d for this network", rows, most)
	}
	feed := NewFeed[T](rows, first.Inputs(), zeros)
	f := field[T]{batches: feed.Len()}
	for _, op := range first.Operations() {
		f.flops += float64(op.FLOPs) * float64(rows)
	}
	for _, net := range nets {
		f.entries = append(f.entries, NetworkEntry(net.Path().String(), net, feed))
	}
	return f, nil
}

// Check returns an error for options with which nothing can be timed.
func (o Options) Check() error {
	switch {
	case len(o.Rows) == 0:
		return errors.New("no batch size is given")
	case slices.Min(o.Rows) < 1:
		return fmt.Errorf("a batch needs at least 1 row, not %d", slices.Min(o.Rows))
	case o.Threads < 1:
		return fmt.Errorf("a network needs at least 1 thread, not %d", o.Threads)
	case o.Budget <= 0:
		return fmt.Errorf("the time to measure for must be positive, not %v", o.Budget)
	}
	return nil
}

func measure[T dot.Float](trials []trial[T], o Options) (*Report, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	if o.Filter != nil {
		example := trials[len(trials)-1].String()
		trials = slices.DeleteFunc(trials, func(t trial[T]) bool { return !o.Filter.MatchString(t.String()) })
		if len(trials) == 0 {
			return nil, fmt.Errorf("no case matches %q: names look like %q", o.Filter, example)
		}
	}
	report := &Report{cpu: CPU(), precision: fmt.Sprintf("%T", T(0)), threads: o.Threads, paths: paths()}
	for i, t := range trials {
		if o.Progress != nil {
			o.Progress(i, len(trials), t.String())
		}
		c, err := t.run(o.Budget)
		if err != nil {
			return nil, err
		}
		report.cases = append(report.cases, c)
	}
	return report, nil
}

// run races the paths' peaks along with the entries, so that a share of the
// peak holds even when the clock rate changes from one case to the next.
func (t trial[T]) run(budget time.Duration) (measured, error) {
	f, err := t.setUp()
	if err != nil {
		return measured{}, err
	}
	m := measured{subject: t.subject, flops: f.flops}
	if m.differences, err = Compare(f.entries, f.batches); err != nil {
		return measured{}, err
	}
	competitors := Competitors(f.entries)
	var burstFlops []float64
	for _, p := range paths() {
		c, flops := peakCompetitor[T](p)
		competitors, burstFlops = append(competitors, c), append(burstFlops, flops)
	}
	timings, err := Race(competitors, budget)
	if err != nil {
		return measured{}, err
	}
	m.timings = timings[:len(f.entries)]
	for i, burst := range timings[len(f.entries):] {
		m.peaks = append(m.peaks, burstFlops[i]/burst.Median())
	}
	return m, nil
}
