package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fastforward/fastforward/bench"
)

const (
	// Outputs are of the order of one. Other orders of summation and other
	// polynomials stay well within this; another function does not.
	tolerance = 1e-4
	// The relative error of a quantised competitor is reported. This only catches another function.
	quantizedTolerance = 0.2
	// Results are compared on about this many rows, and at least one batch.
	comparedRows = 256
)

// A heat is one race: a model at one batch size, as every library gets it.
type heat struct {
	model
	rows, threads int
	batches       [][]tensor
	cleanUps      []func() error
}

func (h *heat) onClose(cleanUp func() error) { h.cleanUps = append(h.cleanUps, cleanUp) }

func (h *heat) close() error {
	var err error
	for _, cleanUp := range slices.Backward(h.cleanUps) {
		err = errors.Join(err, cleanUp())
	}
	return err
}

var errCannotRun = errors.New("cannot run this model")

// A peer enters a heat, or returns errCannotRun.
type peer struct {
	name  string
	enter func(*heat) (entry, error)
}

// An entry is a competitor whose results can be checked.
type entry struct {
	bench.Competitor
	results   []tensor // of Loop's last call
	quantized bool
}

func newEntry(results []tensor, loop func(n int) error) entry {
	return entry{Competitor: bench.Competitor{Loop: loop}, results: results}
}

// A result is what a race found of one competitor.
type result struct {
	time      float64         // the median, in nanoseconds
	deviation bench.Deviation // from the first competitor
	missed    float64         // the share of the first competitor's ids that this one did not return
}

// An outcome holds the result of each competitor who could take part, by name.
type outcome map[string]result

// runHeat races the first peer, against which the results are checked, and those others that s selects. It closes h.
func (s settings) runHeat(h *heat, peers ...peer) (_ outcome, err error) {
	defer func() { err = errors.Join(err, h.close()) }()
	var entries []entry
	for i, p := range peers {
		if i > 0 && !s.peers.MatchString(p.name) {
			continue
		}
		e, err := p.enter(h)
		if errors.Is(err, errCannotRun) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
		e.Name = p.name
		entries = append(entries, e)
	}
	results, err := compare(entries, min(len(h.batches), max(comparedRows/h.rows, 1)))
	if err != nil {
		return nil, err
	}
	var competitors []bench.Competitor
	for i, e := range entries {
		r, first := results[i], entries[0].Name
		switch {
		case e.quantized && r.deviation.Relative() > quantizedTolerance:
			return nil, fmt.Errorf("%s differs from %s by %.2g of the output", e.Name, first, r.deviation.Relative())
		case !e.quantized && r.deviation.Largest() > tolerance:
			return nil, fmt.Errorf("%s differs from %s by %.2g, more than %g", e.Name, first, r.deviation.Largest(), tolerance)
		case !e.quantized && r.missed > 0:
			return nil, fmt.Errorf("%s lacks %.2g of the ids that %s returns", e.Name, r.missed, first)
		}
		competitors = append(competitors, e.Competitor)
	}
	return timed(competitors, results, s.budget)
}

// compare calls the entries in step, and measures each against the first.
func compare(entries []entry, calls int) ([]result, error) {
	results, want := make([]result, len(entries)), entries[0].results
	for range calls {
		for i, e := range entries {
			if err := e.Loop(1); err != nil {
				return nil, fmt.Errorf("%s: %w", e.Name, err)
			}
			for j, got := range e.results[0].floats {
				results[i].deviation.Add(float64(got), float64(want[0].floats[j]))
			}
			for j, t := range want[1:] {
				results[i].missed += shareMissed(e.results[1+j].ids, t.ids, t.width) / float64(calls)
			}
		}
	}
	return results, nil
}

// shareMissed ignores the order within a row, which rounding may change.
func shareMissed(got, want []int64, width int) float64 {
	missed := 0
	for i, id := range want {
		if !slices.Contains(got[i/width*width:][:width], id) {
			missed++
		}
	}
	return float64(missed) / float64(len(want))
}

// timed races the competitors and adds their times to their results.
func timed(competitors []bench.Competitor, results []result, budget time.Duration) (outcome, error) {
	timings, err := bench.Race(competitors, budget)
	o := outcome{}
	for i, t := range timings {
		results[i].time = t.Median()
		o[competitors[i].Name] = results[i]
	}
	return o, err
}
