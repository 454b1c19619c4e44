package main

import (
	"errors"
	"math"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

type checkCommand struct {
	Model    string `arg:"" help:"An ONNX or safetensors file, or a text model's folder."`
	Input    string `arg:"" optional:"" help:"A CSV, TSV, JSON Lines or .npy file, or - for standard input (default: random rows)."`
	Expected string `arg:"" optional:"" help:"The outputs for those inputs, a classifier's labels, or both, saved from Python in the same formats."`

	Tolerance *float64 `placeholder:"SHARE" help:"The difference allowed, as a share of the largest value of each output (default: 1e-5; 1e-12 for float64; more for 16-bit and quantised models)."`

	tableFlags
	modelFlags
}

func (*checkCommand) Help() string {
	return `Every usable CPU path is compared with the generic one, and with the expected outputs if there are any. Each output is judged on its own scale, and integers, text and labels must be equal. With --quantize, the error against float32 is shown too, and fails beyond 10%.

Examples:

	ffwd check model.onnx
	ffwd check model.onnx input.npy expected.npy
	ffwd check model.onnx input.csv expected.csv --tolerance 1e-4
	ffwd check model.onnx input.csv --quantize int8`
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
	if isFolder(k.Model) {
		return k.checkText(c)
	}
	source, err := k.open(k.Model)
	if err != nil {
		return err
	}
	if source.isFloat64() {
		return check[float64](k, source, c)
	}
	return check[float32](k, source, c)
}

// Tolerances are differences allowed, as shares of the largest value of an output.
type tolerances struct{ betweenPaths, fromExpected, ofQuantization, quantizedFromExpected float64 }

// quantizedTolerances allow for a value near a tie, which may round either way to an integer.
var quantizedTolerances = map[forward.Quantization]float64{forward.Int16: 1e-3, forward.Int8: 5e-2}

func (k *checkCommand) tolerances(source modelSource, narrowest forward.Quantization) tolerances {
	if k.Tolerance != nil {
		return tolerances{*k.Tolerance, *k.Tolerance, *k.Tolerance, *k.Tolerance}
	}
	allowed := tolerances{1e-5, 1e-5, notGross, notJudged}
	if source.isFloat64() {
		allowed.betweenPaths, allowed.fromExpected = 1e-12, 1e-12
	} else if source.precision == onnx.Float16 || source.precision == onnx.BFloat16 {
		allowed.fromExpected = 5e-3 // Python rounds every step to 16 bits, while the paths use float32.
	}
	allowed.betweenPaths = max(allowed.betweenPaths, quantizedTolerances[narrowest])
	if source.quantization == 0 { // so the file itself has any integer layers
		allowed.fromExpected = max(allowed.fromExpected, allowed.betweenPaths)
	}
	return allowed
}

func check[T dot.Float](k *checkCommand, source modelSource, c *console) error {
	ch, err := newChecker[T](source)
	if err != nil {
		return err
	}
	opts := inputOptions(k.tableFlags, ch.model())
	var rows rowSource[T] = &randomSource[T]{model: ch.model()}
	if k.Input != "" {
		in, err := openInput(k.Input, c)
		if err != nil {
			return err
		}
		defer in.close()
		if rows, err = readRows[T](in, opts); err != nil {
			return err
		}
	}
	if k.Expected != "" {
		in, err := openInput(k.Expected, c)
		if err != nil {
			return err
		}
		defer in.close()
		if ch.expected, err = readExpected[T](in, k.tableFlags, ch.model()); err != nil {
			return err
		}
	}
	ch.planComparisons(k.tolerances(source, narrowestArithmetic(ch.model())))
	if err := ch.compareAll(newRows(rows, opts)); err != nil {
		return err
	}
	return ch.report(c.stdout)
}
