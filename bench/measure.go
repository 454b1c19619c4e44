package bench

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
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
	// Quantized lists what to time of each float32 network, beside its own arithmetic on every path.
	Quantized []Variant
	// Shared names inputs to give once for all rows of a call, besides those that a model's file declares so.
	Shared []string
	// Progress, when set, is called before each case.
	Progress func(done, total int, name string)
}

// A Variant is one way to run a network.
type Variant struct {
	Path         dot.Path
	Quantization forward.Quantization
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
	return measure(trials, o, nil)
}

// Model times one network on every usable path. Its floats are standard normal,
// and its ids and categories are drawn evenly from those that it knows. A row has
// from 8 to 64 steps along an open axis, if the network allows that.
//
// It also times each step on the best path. The steps are quantised if Options.Quantized has exactly one variant for that path.
func Model[T dot.Float](name string, build Builder[T], o Options) (*Report, error) {
	profiled := Variant{Path: dot.Paths()[0]}
	if onBest := slices.DeleteFunc(slices.Clone(o.Quantized), func(v Variant) bool { return v.Path != profiled.Path }); len(onBest) == 1 {
		profiled = onBest[0]
	}
	return measure(networkTrials(name, build, 0, o), o, &profiled)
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

func measure[T dot.Float](trials []trial[T], o Options, profiled *Variant) (*Report, error) {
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
	report := &Report{cpu: CPU(), precision: precision[T](), threads: o.Threads, paths: paths()}
	for i, t := range trials {
		if o.Progress != nil {
			o.Progress(i, len(trials), t.String())
		}
		c, err := t.run(o.Budget, profiled)
		if err != nil {
			return nil, err
		}
		report.cases = append(report.cases, c)
	}
	return report, nil
}
