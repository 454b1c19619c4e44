package main

import (
	"errors"
	"math"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx"
)

type checkCommand struct {
	Model    string `arg:"" help:"An ONNX or safetensors file, or a text model's folder."`
	Input    string `arg:"" optional:"" help:"A CSV, TSV, JSON Lines or .npy file, or - for standard input (default: random rows)."`
	Expected string `arg:"" optional:"" help:"The outputs for those inputs, a classifier's labels, or both, saved from Python in the same formats."`

	Tolerance *float64 `placeholder:"SHARE" help:"The difference allowed, as a share of the largest value of each output (default: 1e-5; 1e-12 for float64; more for 16-bit and quantised models)."`

	tableFlags
	modelFlags

	input, expected *input // nil if there is no such file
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

func (k *checkCommand) Run(c *console) (err error) {
	if k.Input != "" {
		if k.input, err = openInput(k.Input, c); err != nil {
			return err
		}
		defer k.input.close()
	}
	if k.Expected != "" {
		if k.expected, err = openInput(k.Expected, c); err != nil {
			return err
		}
		defer k.expected.close()
	}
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

// quantizedTolerances allow for a value near a tie, which may round either way to an integer.
var quantizedTolerances = map[forward.Quantization]float64{forward.Int16: 1e-3, forward.Int8: 5e-2}

func (k *checkCommand) rules(source modelSource, narrowest forward.Quantization) rules {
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
	// Generic rounds differently, which integer layers magnify. That must not hide a difference between SIMD paths.
	return rules{tolerances: k.orGiven(allowed), sameBits: narrowest != 0}
}

// orGiven lets --tolerance replace the defaults.
func (k *checkCommand) orGiven(defaults tolerances) tolerances {
	if t := k.Tolerance; t != nil {
		return tolerances{*t, *t, *t, *t}
	}
	return defaults
}

func check[T dot.Float](k *checkCommand, source modelSource, c *console) error {
	ch, err := newChecker(source.quantization != 0, func(opts ...forward.Option) (*forward.Network[T], predictor[T], error) {
		model, err := load[T](source, opts...)
		if err != nil {
			return nil, nil, err
		}
		return model, newPredictor(model), nil
	})
	if err != nil {
		return err
	}
	model := ch.paths[0].network
	rows := randomRows(model)
	if k.input != nil {
		rows, err = openRows[T](k.input, inputOptions(k.tableFlags, model))
	}
	if err == nil && k.expected != nil {
		ch.expected, err = openExpected[T](k.expected, k.tableFlags, model.Signature(), structure(model).Classifier)
	}
	if err != nil {
		return err
	}
	ch.plan(k.rules(source, narrowestArithmetic(model)))
	if err := ch.compareAll(rows, batchRows(model), func() {}); err != nil {
		return err
	}
	var l cli.Listing
	l.Addf("Rows: %d", ch.rows)
	failure := ch.report(&l, outputNames(model.Signature()))
	return errors.Join(l.Print(c.stdout), failure)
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
