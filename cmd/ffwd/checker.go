package main

import (
	"cmp"
	"errors"
	"runtime"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// A trial is one source of results: the model on a path, the model without --quantize, or the expected outputs.
type trial[T dot.Float] struct {
	name    string
	network *forward.Network[T] // nil for the expected outputs
	predict predictor[T]
	latest  results[T]
}

// A checker runs the same rows through every trial, and compares the results.
type checker[T dot.Float] struct {
	paths       []*trial[T]     // the best first, and generic last
	unquantized *trial[T]       // nil without --quantize
	expected    *expectation[T] // nil if there is no such file
	comparisons []*comparison[T]
	rows        int64
}

// newChecker loads the model for each trial.
func newChecker[T dot.Float](quantized bool, load func(...forward.Option) (*forward.Network[T], predictor[T], error)) (ch *checker[T], err error) {
	newTrial := func(name string, opt forward.Option) (*trial[T], error) {
		network, predict, err := load(opt, forward.WithThreads(runtime.GOMAXPROCS(0)))
		return &trial[T]{name: name, network: network, predict: predict}, err
	}
	ch = &checker[T]{}
	for _, path := range dot.Paths() {
		t, err := newTrial(path.String(), forward.WithPath(path))
		if err != nil {
			return nil, err
		}
		ch.paths = append(ch.paths, t)
	}
	if quantized {
		ch.unquantized, err = newTrial("float32", forward.WithQuantization(0))
	}
	return ch, err
}

// Tolerances are differences allowed, as shares of the largest value of an output.
type tolerances struct{ betweenPaths, fromExpected, ofQuantization, quantizedFromExpected float64 }

// Rules say how strictly a model is checked.
type rules struct {
	tolerances
	sameBits   bool // the SIMD paths are compared with each other too, exactly
	onlyLabels bool // there are no numbers, so the paths are compared by their labels
}

// plan decides what is compared with what.
func (ch *checker[T]) plan(r rules) {
	add := func(got, want *trial[T], tolerance float64, labels labelRule) {
		ch.comparisons = append(ch.comparisons, &comparison[T]{got: got, want: want, tolerance: tolerance, labels: labels})
	}
	amongSIMD, withGeneric := ignoreLabels, ignoreLabels
	if r.onlyLabels {
		amongSIMD, withGeneric = judgeLabels, showLabels
	}
	best, generic := ch.paths[0], ch.paths[len(ch.paths)-1]
	for _, t := range ch.paths {
		if t != best && t != generic && r.sameBits {
			add(t, best, 0, amongSIMD)
		}
		if t != generic {
			add(t, generic, r.betweenPaths, withGeneric)
		}
		if ch.expected != nil && ch.unquantized == nil {
			add(t, &ch.expected.trial, r.fromExpected, judgeLabels)
		}
	}
	if ch.unquantized != nil {
		add(best, ch.unquantized, r.ofQuantization, showLabels)
	}
	if ch.unquantized != nil && ch.expected != nil {
		add(best, &ch.expected.trial, r.quantizedFromExpected, showLabels)
		add(ch.unquantized, &ch.expected.trial, r.fromExpected, judgeLabels)
	}
}

// compareAll also makes sure that there were rows, and that none is left unchecked.
func (ch *checker[T]) compareAll(source *stream[T], limit int, afterBatch func()) error {
	for in := source.newRows(); ; ch.rows += int64(in.Count) {
		// The model may object to a row before the one that cannot be read.
		readErr := in.readBatch(limit)
		if in.Count == 0 && readErr == nil {
			break
		}
		if err := cmp.Or(ch.compareBatch(in), readErr); err != nil {
			return err
		}
		afterBatch()
	}
	source.finish()
	if ch.rows == 0 {
		return errors.New("the input has no rows to check")
	}
	if ch.expected == nil {
		return nil
	}
	return ch.expected.finish()
}

func (ch *checker[T]) compareBatch(in *rows[T]) (err error) {
	for _, t := range append(slices.Clip(ch.paths), ch.unquantized) {
		if t == nil {
			continue
		}
		if t.latest, err = t.predict(in); err != nil {
			return err
		}
	}
	if ch.expected != nil {
		if err := ch.expected.read(ch.paths[0].latest); err != nil {
			return err
		}
	}
	for _, c := range ch.comparisons {
		c.update(c.got.latest, c.want.latest)
	}
	return nil
}

// report lists the comparisons, given the names of the outputs' columns. It returns the first failure.
func (ch *checker[T]) report(l *cli.Listing, names []string) (failure error) {
	if len(ch.comparisons) == 0 {
		l.Addf("\nThe model runs. Only the generic path is usable here, so a comparison needs expected outputs.")
		return nil
	}
	l.Addf("\nPath\tAgainst\tResult\tDifference\tTolerance\tWorst")
	for _, c := range ch.comparisons {
		failure = cmp.Or(failure, c.report(l, names))
	}
	return failure
}
