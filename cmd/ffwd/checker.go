package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
)

// A trial is the model on one path, or without the quantisation that was asked for.
type trial[T dot.Float] struct {
	results[T]
	*predictor[T]
}

func newTrial[T dot.Float](name string, source modelSource, opts ...forward.Option) (*trial[T], error) {
	model, err := load[T](source, append(opts, forward.WithThreads(runtime.GOMAXPROCS(0)))...)
	if err != nil {
		return nil, err
	}
	return &trial[T]{results[T]{name: name}, newPredictor(model)}, nil
}

// A checker runs the same rows through every trial, and compares the results.
type checker[T dot.Float] struct {
	paths       []*trial[T]     // the best first, and generic last
	unquantized *trial[T]       // nil without --quantize
	expected    *expectation[T] // nil if there is no such file
	comparisons []*comparison[T]
	rows        int64
}

func newChecker[T dot.Float](source modelSource) (ch *checker[T], err error) {
	ch = &checker[T]{}
	for _, path := range dot.Paths() {
		t, err := newTrial[T](path.String(), source, forward.WithPath(path))
		if err != nil {
			return nil, err
		}
		ch.paths = append(ch.paths, t)
	}
	if source.quantization != 0 {
		ch.unquantized, err = newTrial[T]("float32", source, forward.WithQuantization(0))
	}
	return ch, err
}

func (ch *checker[T]) model() *forward.Network[T] { return ch.paths[0].model }

// planComparisons decides what is compared with what.
func (ch *checker[T]) planComparisons(allowed tolerances) {
	add := func(got, want *results[T], tolerance float64, labels labelRule) {
		ch.comparisons = append(ch.comparisons, &comparison[T]{got: got, want: want, tolerance: tolerance, labels: labels})
	}
	best, generic := ch.paths[0], ch.paths[len(ch.paths)-1]
	for _, t := range ch.paths {
		// Generic rounds differently, which quantisation magnifies. The SIMD paths have no such excuse.
		if t != best && t != generic && narrowestArithmetic(ch.model()) != 0 {
			add(&t.results, &best.results, 0, ignoreLabels)
		}
		if t != generic {
			add(&t.results, &generic.results, allowed.betweenPaths, ignoreLabels)
		}
		if ch.expected != nil && ch.unquantized == nil {
			add(&t.results, &ch.expected.results, allowed.fromExpected, judgeLabels)
		}
	}
	if ch.unquantized != nil {
		add(&best.results, &ch.unquantized.results, allowed.ofQuantization, showLabels)
	}
	if ch.unquantized != nil && ch.expected != nil {
		add(&best.results, &ch.expected.results, allowed.quantizedFromExpected, showLabels)
		add(&ch.unquantized.results, &ch.expected.results, allowed.fromExpected, judgeLabels)
	}
}

// compareAll also makes sure that there were rows, and that none is left unchecked.
func (ch *checker[T]) compareAll(in *rows[T]) error {
	for limit := batchRows(ch.model()); ; ch.rows += int64(in.Count) {
		// The model may object to a row before the one that cannot be read.
		readErr := in.readBatch(limit)
		if in.Count == 0 && readErr == nil {
			break
		}
		if err := cmp.Or(ch.compareBatch(in), readErr); err != nil {
			return err
		}
	}
	in.source.finish()
	if ch.rows == 0 {
		return errors.New("the input has no rows to check")
	}
	if ch.expected == nil {
		return nil
	}
	if more, err := ch.expected.read(1); err != nil {
		return err
	} else if more > 0 {
		return fmt.Errorf("the input ends after row %d, but the expected outputs have more rows", ch.rows)
	}
	ch.expected.rows.source.finish()
	return nil
}

func (ch *checker[T]) compareBatch(in *rows[T]) error {
	for _, t := range append(slices.Clip(ch.paths), ch.unquantized) {
		if t == nil {
			continue
		}
		if err := t.predict(in); err != nil {
			return err
		}
		t.fields, t.results.labels = t.out.Fields, t.label()
	}
	if ch.expected != nil {
		if n, err := ch.expected.read(in.Count); err != nil {
			return err
		} else if n < in.Count {
			return fmt.Errorf("the expected outputs end after row %d, but the input has more rows", ch.rows+int64(n))
		}
		if err := ch.expected.checkSizes(ch.paths[0].fields); err != nil {
			return err
		}
	}
	for _, c := range ch.comparisons {
		c.update(in.Count)
	}
	return nil
}

func (ch *checker[T]) report(w io.Writer) error {
	var l cli.Listing
	l.Addf("Rows: %d\n", ch.rows)
	if len(ch.comparisons) == 0 {
		l.Addf("The model runs. Only the generic path is usable here, so a comparison needs expected outputs.")
		return l.Print(w)
	}
	l.Addf("Path\tAgainst\tResult\tDifference\tTolerance\tWorst")
	var failure error
	for _, c := range ch.comparisons {
		failure = cmp.Or(failure, c.report(&l, outputNames(ch.model().Signature())))
	}
	return errors.Join(l.Print(w), failure)
}

// narrowestArithmetic returns that of the least exact layer, which is 0 for floats.
func narrowestArithmetic[T dot.Float](model *forward.Network[T]) (narrowest forward.Quantization) {
	for _, node := range structure(model).Nodes {
		if node.Scaling != nil || node.Quantization == graph.Quantization(forward.Int8) {
			return forward.Int8
		} else if node.Quantization != 0 {
			narrowest = forward.Int16
		}
	}
	return narrowest
}
