package bench

import (
	"fmt"
	"runtime"
	"slices"
	"time"
)

const (
	// Turns are short so that a change in the machine's speed meets every
	// competitor alike.
	turnLength = 3 * time.Millisecond
	// Windows' clock may advance only every half millisecond.
	windowsTurnLength = 20 * time.Millisecond
	// A call this long hardly notices that it started on cold caches.
	coldStartNegligible = 50 * time.Millisecond
	// benchstat gives no confidence interval for fewer samples.
	minTurns = 6
)

// A Competitor is one way to do the work of a race.
type Competitor struct {
	Name string
	// Loop does the work n times. The competitor owns the loop because an
	// indirect call costs as much as the shortest work that is timed.
	Loop func(n int) error
	// Before and After, when set, run untimed around each turn.
	Before, After func()
}

// A Timing is what a race measured of one competitor.
type Timing struct {
	Calls   int       // in each turn
	Samples []float64 // nanoseconds per call, turn by turn
}

// Median returns the median time of a call in nanoseconds.
func (t Timing) Median() float64 { return median(t.Samples) }

// Race times the competitors in alternating turns, each for about budget in
// all, and returns their timings in the same order. Warming up takes as long
// again. A slow competitor sits out some rounds, but gets at least six turns.
func Race(competitors []Competitor, budget time.Duration) ([]Timing, error) {
	runtime.GC() // or the garbage of setting up is collected during someone's turn
	paces := make([]pace, len(competitors))
	timings := make([]Timing, len(competitors))
	rounds := 0
	for i, c := range competitors {
		p, err := c.findPace(budget)
		if err != nil {
			return nil, err
		}
		paces[i], timings[i].Calls = p, p.calls
		rounds = max(rounds, p.turns)
	}
	for round := 1; round <= rounds; round++ {
		for i, c := range competitors {
			p, t := paces[i], &timings[i]
			if len(t.Samples)*rounds >= round*p.turns {
				continue // spreads fewer turns evenly over the rounds
			}
			elapsed, err := c.turn(p.warmUp, p.calls)
			if err != nil {
				return nil, err
			}
			t.Samples = append(t.Samples, float64(elapsed)/float64(p.calls))
		}
	}
	return timings, nil
}

// A pace says how a competitor spends its budget.
type pace struct {
	turns         int
	warmUp, calls int // untimed and timed calls in each turn
}

// findPace raises the number of calls until they fill a turn.
func (c Competitor) findPace(budget time.Duration) (pace, error) {
	length := turnLength
	if runtime.GOOS == "windows" {
		length = windowsTurnLength
	}
	for calls := 1; ; {
		// The faster of two tries: the first may be cold, and either interrupted.
		first, err := c.turn(0, calls)
		if err != nil {
			return pace{}, err
		}
		second, err := c.turn(0, calls)
		if err != nil {
			return pace{}, err
		}
		elapsed := min(first, second)
		if elapsed >= length {
			p := pace{turns: max(minTurns, int(budget/elapsed)), calls: calls}
			if elapsed < coldStartNegligible {
				p.warmUp = calls
			}
			return p, nil
		}
		// Aim a little past the mark, and distrust a very short measurement.
		growth := min(1.1*float64(length)/float64(elapsed+1), 100)
		calls = int(float64(calls)*growth) + 1
	}
}

// turn times calls, after warmUp untimed ones that win the caches back from
// the competitor before.
func (c Competitor) turn(warmUp, calls int) (time.Duration, error) {
	if c.Before != nil {
		c.Before()
	}
	if c.After != nil {
		defer c.After()
	}
	var elapsed time.Duration
	for _, n := range [...]int{warmUp, calls} {
		start := time.Now()
		if err := c.Loop(n); err != nil {
			return 0, fmt.Errorf("%s: %w", c.Name, err)
		}
		elapsed = time.Since(start)
	}
	return elapsed, nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
