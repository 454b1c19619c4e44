package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

type checkCommand struct {
	Model    string `arg:"" help:"An ONNX or safetensors file."`
	Input    string `arg:"" optional:"" help:"A CSV, TSV or .npy file, or - for standard input (default: 1000 random rows)."`
	Expected string `arg:"" optional:"" help:"The outputs for those inputs, saved from Python in the same formats."`

	Tolerance *float64 `placeholder:"SHARE" help:"The difference allowed, as a share of the largest output (default: 1e-5; 1e-12 for float64; 5e-3 between a 16-bit model and the expected outputs)."`

	tableFlags
	modelFlags
}

func (*checkCommand) Help() string {
	return `Every usable CPU path is compared with the generic one, and with the expected outputs if there are any. A difference beyond the tolerance is a failure.

Examples:

	ffwd check model.onnx
	ffwd check model.onnx input.npy expected.npy
	ffwd check model.onnx input.csv expected.csv --tolerance 1e-4`
}

func (k *checkCommand) Validate() error {
	if k.Tolerance != nil && !(*k.Tolerance >= 0 && *k.Tolerance < math.Inf(1)) {
		return errors.New("--tolerance must be a finite number, 0 or more")
	}
	if k.Input == "-" && k.Expected == "-" {
		return errors.New("only one of the files can be standard input")
	}
	return nil
}

func (k *checkCommand) Run(c *console) error {
	source, err := k.open(k.Model)
	if err != nil {
		return err
	}
	if source.isFloat64() {
		return check[float64](k, source, c)
	}
	return check[float32](k, source, c)
}

// tolerances returns the difference allowed between paths and from Python.
func (k *checkCommand) tolerances(precision onnx.Precision) (paths, expected float64) {
	switch {
	case k.Tolerance != nil:
		return *k.Tolerance, *k.Tolerance
	case precision == onnx.Float64:
		return 1e-12, 1e-12
	case precision == onnx.Float32:
		return 1e-5, 1e-5
	default: // Python rounds every step to 16 bits, while the paths use float32.
		return 1e-5, 5e-3
	}
}

// A trial is the model on one path.
type trial[T dot.Float] struct {
	*onnx.Model[T]
	withGeneric, withExpected comparison
}

// A checker runs the same rows through every trial.
type checker[T dot.Float] struct {
	trials   []*trial[T]  // the generic path comes first
	expected rowReader[T] // nil if there is no such file
	rows     int64
	generic  []T
	want     []T
}

func newChecker[T dot.Float](k *checkCommand, source modelSource) (*checker[T], error) {
	var ch checker[T]
	betweenPaths, fromExpected := k.tolerances(source.precision)
	for _, path := range slices.Backward(dot.Paths()) {
		model, err := load[T](source, forward.WithPath(path), forward.WithThreads(runtime.GOMAXPROCS(0)))
		if err != nil {
			return nil, err
		}
		ch.trials = append(ch.trials, &trial[T]{
			Model:        model,
			withGeneric:  comparison{path: path, against: "generic", tolerance: betweenPaths},
			withExpected: comparison{path: path, against: "expected", tolerance: fromExpected},
		})
	}
	return &ch, nil
}

func check[T dot.Float](k *checkCommand, source modelSource, c *console) error {
	ch, err := newChecker[T](k, source)
	if err != nil {
		return err
	}
	model := ch.trials[0].Model
	var rows rowReader[T] = &randomRows[T]{rand.New(rand.NewPCG(1, 1)), 1000 * int64(model.Inputs())}
	if k.Input != "" {
		in, err := openInput(k.Input, c)
		if err != nil {
			return err
		}
		defer in.close()
		if rows, err = readRows[T](in, k.options(inputNames(model.Info))); err != nil {
			return err
		}
	}
	if k.Expected != "" {
		in, err := openInput(k.Expected, c)
		if err != nil {
			return err
		}
		defer in.close()
		opts := k.options(outputNames(model.Info))
		opts.Columns = nil // those are the input's
		if ch.expected, err = readRows[T](in, opts); err != nil {
			return err
		}
	}
	if err := forEachBatch(rows, model.Inputs(), model.Outputs(), ch.compareBatch); err != nil {
		return err
	}
	if err := ch.finish(); err != nil {
		return err
	}
	return ch.report(c.stdout)
}

func (ch *checker[T]) compareBatch(out, in []T) error {
	width := ch.trials[0].Outputs()
	if ch.expected != nil {
		ch.want = slices.Grow(ch.want[:0], len(out))[:len(out)]
		if n, err := ch.expected.Read(ch.want); err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if n < len(out) {
			return fmt.Errorf("the expected outputs end after row %d, but the input has more rows", ch.rows+int64(n/width))
		}
	}
	for _, t := range ch.trials {
		if err := t.Run(out, in); err != nil {
			return err
		}
		if t.Path() == dot.Generic {
			ch.generic = append(ch.generic[:0], out...)
		} else {
			compare(&t.withGeneric, out, ch.generic)
		}
		if ch.expected != nil {
			compare(&t.withExpected, out, ch.want)
		}
	}
	ch.rows += int64(len(out) / width)
	return nil
}

// finish makes sure that there were rows, and that none is left unchecked.
func (ch *checker[T]) finish() error {
	if ch.rows == 0 {
		return errors.New("the input has no rows to check")
	}
	if ch.expected == nil {
		return nil
	}
	if _, err := ch.expected.Read(ch.want); err == nil {
		return fmt.Errorf("the input ends after row %d, but the expected outputs have more rows", ch.rows)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (ch *checker[T]) report(w io.Writer) error {
	var comparisons []*comparison
	for _, t := range slices.Backward(ch.trials) {
		comparisons = append(comparisons, &t.withGeneric, &t.withExpected)
	}
	comparisons = slices.DeleteFunc(comparisons, func(c *comparison) bool { return c.count == 0 })
	var l listing
	l.addf("Rows: %d\n", ch.rows)
	if len(comparisons) == 0 {
		l.addf("The model runs. Only the generic path is usable here, so a comparison needs expected outputs.")
		return l.print(w)
	}
	names := outputNames(ch.trials[0].Info)
	l.addf("Path\tAgainst\tResult\tDifference\tTolerance\tWorst")
	var failure error
	for _, c := range comparisons {
		result, worst := "ok", "all equal"
		if !c.passes() {
			result, failure = "FAIL", errors.New("the outputs differ by more than the tolerance")
		}
		if c.worst > 0 {
			row, column := c.worstAt/int64(len(names)), c.worstAt%int64(len(names))
			worst = fmt.Sprintf("row %d, column %d (%s): %v instead of %v", row+1, column+1, names[column], T(c.got), T(c.want))
		}
		l.addf("%v\t%s\t%s\t%.2g\t%g\t%s", c.path, c.against, result, c.difference(), c.tolerance, worst)
	}
	return errors.Join(l.print(w), failure)
}

// randomRows yields normally distributed values, like standardised features.
type randomRows[T dot.Float] struct {
	random *rand.Rand
	left   int64 // values
}

func (r *randomRows[T]) Read(values []T) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	values = values[:min(int64(len(values)), r.left)]
	for i := range values {
		values[i] = T(r.random.NormFloat64())
	}
	r.left -= int64(len(values))
	return len(values), nil
}
