package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

type benchCommand struct {
	Model *string `arg:"" optional:"" help:"An ONNX or safetensors file, or a text model's folder (default: dot products and five standard networks)."`

	Rows    []int          `placeholder:"N" help:"The batch sizes (default: 1,16,256, and 1,16 with open axes)."`
	Shared  []string       `placeholder:"INPUT" help:"Give these inputs once for all rows of a call, besides those that the file declares so."`
	Threads int            `placeholder:"N" default:"1" help:"Let each network use this many threads (default: ${default})."`
	Float64 bool           `name:"float64" help:"Compute in float64 (default: float32, unless the model is float64)."`
	Filter  *regexp.Regexp `placeholder:"REGEXP" help:"Time only the cases whose name matches, such as image/16 or product/1024."`
	Time    time.Duration  `placeholder:"DURATION" default:"40ms" help:"How long to time each path in each case (default: ${default})."`
	Format  string         `placeholder:"NAME" enum:"text,go" default:"text" help:"Print a table (text) or Go's benchmark format (go)."`
	SVG     *string        `placeholder:"FILE" help:"Also write a chart of the speed-ups to this .svg file."`

	modelFlags
}

func (*benchCommand) Help() string {
	return `Every path that this CPU can use is timed beside the generic one, in alternating turns, and int16 and int8 on the best path, each with its error. --quantize times one of those on every path. A model gets standard normal numbers, and ids and categories that it knows, and from 8 to 64 steps along an open axis.

Examples:

	ffwd bench
	ffwd bench --filter image --threads 2 --time 200ms
	ffwd bench model.onnx --quantize int8
	ffwd bench model.onnx --rows 1,64 --svg chart.svg
	ffwd bench --format go > new.txt && benchstat -ignore cpu old.txt new.txt`
}

func (b *benchCommand) Validate() error {
	// This also keeps "--svg model.onnx" from replacing the model.
	if b.SVG != nil && extension(*b.SVG) != ".svg" {
		return errors.New("--svg needs a file name that ends in .svg")
	}
	if b.Model == nil && len(b.Activations)+len(b.Layers) > 0 {
		return errors.New("--activations and --layers need a safetensors model")
	}
	if b.Model == nil && b.textFlags != (textFlags{}) {
		return errNeedsFolder
	}
	if b.Model == nil && len(b.Select)+len(b.Length)+len(b.Shared) > 0 {
		return errors.New("each of --select, --length and --shared needs a model")
	}
	if b.Float64 && b.Quantize != nil {
		return errors.New("--quantize needs float32, not --float64")
	}
	return b.options(false).Check()
}

func (b *benchCommand) options(hasOpenAxes bool) bench.Options {
	o := bench.Options{Rows: b.Rows, Threads: b.Threads, Budget: b.Time, Filter: b.Filter, Shared: b.Shared}
	if b.Rows == nil && hasOpenAxes {
		o.Rows = []int{1, 16} // each is dozens of steps
	} else if b.Rows == nil {
		o.Rows = []int{1, 16, 256}
	}
	return o
}

func (b *benchCommand) Run(c *console) error {
	if b.Model != nil && isFolder(*b.Model) {
		return b.benchText(c)
	}
	if b.SVG == nil {
		return b.report(c, io.Discard)
	}
	// The file comes first, so that a bad path does not cost a whole run.
	return replaceFile(*b.SVG, func(chart *os.File) error { return b.report(c, chart) })
}

func (b *benchCommand) report(c *console, chart io.Writer) error {
	report, err := b.measure(c.stderr)
	if err != nil {
		return err
	}
	write := report.WriteText
	if b.Format == "go" {
		write = report.WriteGo
	}
	return errors.Join(write(c.stdout), report.WriteSVG(chart))
}

func (b *benchCommand) measure(progress io.Writer) (*bench.Report, error) {
	var source *modelSource
	if b.Model != nil {
		opened, err := b.open(*b.Model)
		if err != nil {
			return nil, err
		}
		source = &opened
	}
	options := b.options(source != nil && source.isOpen)
	var erase func()
	options.Progress, erase = caseProgress(progress)
	defer erase()
	if b.Float64 || source != nil && source.isFloat64() {
		return measureAs[float64](source, options)
	}
	options.Quantized = b.quantized()
	if source != nil {
		source.quantization = 0 // the reference stays as the file has it
	}
	return measureAs[float32](source, options)
}

func (b *benchCommand) quantized() (variants []bench.Variant) {
	for _, q := range []forward.Quantization{forward.Int16, forward.Int8} {
		if b.Quantize == nil {
			variants = append(variants, bench.Variant{Path: dot.Paths()[0], Quantization: q})
		} else if *b.Quantize == q.String() {
			for _, p := range slices.Backward(dot.Paths()) {
				variants = append(variants, bench.Variant{Path: p, Quantization: q})
			}
		}
	}
	return variants
}

// measureAs times source or, if that is nil, the standard cases.
func measureAs[T dot.Float](source *modelSource, options bench.Options) (*bench.Report, error) {
	if source == nil {
		return bench.Standard[T](options)
	}
	return bench.Model(filepath.Base(source.path), func(opts ...forward.Option) (*forward.Network[T], error) {
		return load[T](*source, opts...)
	}, options)
}
