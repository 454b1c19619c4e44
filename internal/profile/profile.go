// Package profile tells where the time of a network's calls goes.
package profile

import (
	"slices"
	"time"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/plan"
)

// A Profile is the cost of one kind of call, step by step.
type Profile struct {
	Title string  // such as "16 rows"
	Steps []Step  // the last is the rest of the call
	Peak  float64 // in GFLOP/s
}

// A Step has the nanoseconds and the FLOPs of one call.
type Step struct {
	Name, Node  string
	Time, FLOPs float64
}

// rounds is how many times everything is measured. The quickest counts, since an interruption
// would be charged to whichever step it hit.
const rounds = 15

// Measure profiles what loop does with n for about the given time. Only loop may use n meanwhile.
func Measure[T dot.Float](title string, n *network.Network[T], loop func(calls int) error, budget time.Duration) (Profile, error) {
	timings, stop := n.TimeSteps()
	defer stop()
	calls := 1
	for ; ; calls *= 2 { // which also warms up
		start := time.Now()
		if err := loop(calls); err != nil {
			return Profile{}, err
		}
		if time.Since(start) > budget/(2*rounds) {
			break
		}
	}
	p, times, clock := Profile{Title: title}, make([][]float64, len(timings)+1), clockCost()
	var peaks []float64
	for start := time.Now(); len(peaks) < rounds/3 || len(peaks) < rounds && time.Since(start) < budget; {
		for i := range timings {
			timings[i].Time, timings[i].FLOPs, timings[i].Runs = 0, 0, 0
		}
		begin := time.Now()
		if err := loop(calls); err != nil {
			return Profile{}, err
		}
		for i, spent := range netTimes(timings, time.Since(begin), clock) {
			times[i] = append(times[i], spent/float64(calls))
		}
		peaks = append(peaks, peak[T](n.Settings().Path))
	}
	for i, t := range timings {
		if t.Name != "" {
			p.Steps = append(p.Steps, Step{t.Name, t.Node, slices.Min(times[i]), t.FLOPs / float64(calls)})
		}
	}
	p.Steps, p.Peak = append(p.Steps, Step{Name: "the rest", Time: slices.Min(times[len(timings)])}), slices.Max(peaks)
	return p, nil
}

// netTimes returns the nanoseconds of each node and then of the rest, without those of the clock.
// Of a step's two readings, about one falls within its time, and one outside.
func netTimes(timings []plan.Timing, total time.Duration, clock float64) (times []float64) {
	rest := float64(total)
	for _, t := range timings {
		readings := float64(t.Runs) * clock
		times, rest = append(times, max(float64(t.Time)-readings, 0)), rest-float64(t.Time)-readings
	}
	return append(times, max(rest, 0))
}

// clockCost returns the nanoseconds that it takes to read the clock.
func clockCost() float64 {
	const readings = 200
	costs := make([]float64, rounds)
	for i := range costs {
		start := time.Now()
		for range readings {
			costs[i] = float64(time.Since(start)) / readings
		}
	}
	return slices.Min(costs)
}

// peak returns the GFLOP/s of multiply-adds that never leave the registers.
func peak[T dot.Float](p dot.Path) float64 {
	kernels := kernel.For[T](p)
	for flops, start := 0.0, time.Now(); ; {
		flops += float64(kernels.Peak())
		if elapsed := time.Since(start); elapsed > 100*time.Microsecond {
			return flops / float64(elapsed)
		}
	}
}
