package bench

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/profile"
)

// A trial is a case yet to be measured.
type trial[T dot.Float] struct {
	subject
	setUp func() (lineup[T], error)
}

// A lineup is the contenders of one race, one for each variant. The first is the reference.
type lineup[T dot.Float] struct {
	variants   []Variant
	contenders []contender[T]
	networks   []*forward.Network[T] // nil for products
	batches    int                   // over which their results are compared
	flops      float64
	arithmetic string // of the variants that are not quantised
}

// paths returns the usable paths, the generic one first.
func paths() []dot.Path {
	usable := slices.Clone(dot.Paths())
	slices.Reverse(usable)
	return usable
}

func plainVariants() []Variant {
	var variants []Variant
	for _, p := range paths() {
		variants = append(variants, Variant{Path: p})
	}
	return variants
}

func precision[T dot.Float]() string { return fmt.Sprintf("%T", T(0)) }

func productTrial[T dot.Float](n int) trial[T] {
	return trial[T]{subject{name: "product", size: n, product: true}, func() (lineup[T], error) {
		a, b := Vectors[T](n)
		f := lineup[T]{variants: plainVariants(), batches: 1, flops: 2 * float64(n), arithmetic: precision[T]()}
		for _, v := range f.variants {
			f.contenders = append(f.contenders, contender[T]{Entry: ProductEntry(v.Path.String(), v.Path, a, b)})
		}
		return f, nil
	}}
}

func networkTrials[T dot.Float](name string, build Builder[T], zeros float64, o Options) []trial[T] {
	variants := append(plainVariants(), o.Quantized...)
	networks := sync.OnceValues(func() ([]*forward.Network[T], error) {
		var nets []*forward.Network[T]
		for _, v := range variants {
			opts := []forward.Option{forward.WithPath(v.Path), forward.WithThreads(o.Threads)}
			if v.Quantization != 0 {
				opts = append(opts, forward.WithQuantization(v.Quantization))
			}
			net, err := build(opts...)
			if err != nil {
				return nil, err
			}
			nets = append(nets, net)
		}
		return nets, nil
	})
	var trials []trial[T]
	for _, rows := range o.Rows {
		trials = append(trials, trial[T]{subject{name: name, size: rows}, func() (lineup[T], error) {
			nets, err := networks()
			if err != nil {
				return lineup[T]{}, err
			}
			f, err := networkLineup(nets, rows, zeros, o.Shared)
			f.variants, f.networks = variants, nets
			return f, err
		}})
	}
	return trials
}

func networkLineup[T dot.Float](nets []*forward.Network[T], rows int, zeros float64, shared []string) (lineup[T], error) {
	first := nets[0]
	if most := maxBatchValues / (first.Inputs() + first.Outputs()); rows > most {
		return lineup[T]{}, fmt.Errorf("a batch of %d rows is too large: at most %d for this network", rows, most)
	}
	f, g := lineup[T]{arithmetic: precision[T]()}, structure(first)
	shared, err := sharedInputs(g, shared)
	if err != nil {
		return lineup[T]{}, err
	}
	if slices.ContainsFunc(g.Nodes, func(n graph.Node) bool { return n.IsInteger() }) {
		f.arithmetic = "stored"
	}
	var enter func(*forward.Network[T]) contender[T]
	var firstBatch []forward.Data
	if takesAnyFloats(g) && shared == nil {
		feed := NewFeed[T](rows, first.Inputs(), zeros)
		f.batches = feed.Len()
		enter = func(net *forward.Network[T]) contender[T] { return contender[T]{Entry: NetworkEntry("", net, feed)} }
	} else {
		batches, err := typedBatches(nets[len(nets)-1], rows, shared) // on the fastest
		if err != nil {
			return lineup[T]{}, err
		}
		firstBatch = batches[0]
		sizes, err := outputSizes(first, firstBatch, rows)
		if err != nil {
			return lineup[T]{}, err
		}
		f.batches = min(len(batches), max(distinctRows/rows, 1))
		enter = func(net *forward.Network[T]) contender[T] { return typedContender(net, batches, sizes) }
	}
	for _, net := range nets {
		c := enter(net)
		c.Name = net.Path().String()
		f.contenders = append(f.contenders, c)
	}
	f.flops, err = callFLOPs(first, firstBatch, rows, shared)
	return f, err
}

// run races the paths' peaks along with the entries, so that a share of the
// peak holds even when the clock rate changes from one case to the next.
func (t trial[T]) run(budget time.Duration, profiled *Variant) (measured, error) {
	f, err := t.setUp()
	if err != nil {
		return measured{}, err
	}
	errs, err := inaccuracies(f.contenders, f.batches)
	if err != nil {
		return measured{}, err
	}
	var competitors []Competitor
	for _, c := range f.contenders {
		competitors = append(competitors, c.Competitor)
	}
	var burstFlops []float64
	for _, p := range paths() {
		c, flops := peakCompetitor[T](p)
		competitors, burstFlops = append(competitors, c), append(burstFlops, flops)
	}
	timings, err := Race(competitors, budget)
	if err != nil {
		return measured{}, err
	}
	m := measured{subject: t.subject, flops: f.flops}
	for i, v := range f.variants {
		r := result{Variant: v, arithmetic: f.arithmetic, timing: timings[i], inaccuracy: errs[i]}
		if v.Quantization != 0 {
			r.arithmetic = v.Quantization.String()
		}
		m.results = append(m.results, r)
	}
	for i, burst := range timings[len(f.variants):] {
		m.peaks = append(m.peaks, burstFlops[i]/burst.Median())
	}
	if profiled != nil {
		i := slices.Index(f.variants, *profiled)
		m.profiled = profiled.Path.String() + " " + m.results[i].arithmetic
		m.profile, err = profile.Measure(fmt.Sprint("rows: ", t.size), (*network.Network[T])(f.networks[i]), f.contenders[i].Loop, budget)
	}
	return m, err
}
