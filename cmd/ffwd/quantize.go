package main

import (
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

type quantizeCommand struct {
	Model   string `arg:"" help:"An ONNX or safetensors file, or a text model's folder."`
	Samples string `arg:"" help:"Typical rows of input: a CSV, TSV, JSON Lines or .npy file, or - for standard input."`
	Output  string `short:"o" required:"" placeholder:"FILE" help:"Write the quantised model to this .onnx file, or a text model to this new folder."`

	Tolerance float64  `placeholder:"X" default:"0.001" help:"How far any output may move, as a share of its largest value (default: ${default})."`
	Select    []string `group:"Model" placeholder:"OUTPUT" help:"Keep only these outputs, in this order."`

	lengthFlags
	tableFlags
	stackFlags
	textFlags
}

func (*quantizeCommand) Help() string {
	return `Each layer and each large table gets int8, int16 or float32: the narrowest that keeps the outputs for the samples within the tolerance. A few hundred rows will do.

Examples:

	ffwd quantize model.onnx samples.csv -o small.onnx
	ffwd quantize model.onnx images.npy -o small.onnx --tolerance 0.02
	ffwd quantize all-MiniLM-L6-v2 sentences.txt -o small-MiniLM --tolerance 0.01`
}

func (q *quantizeCommand) Validate() error {
	if math.IsNaN(q.Tolerance) || q.Tolerance < 0 {
		return errors.New("--tolerance must be a number from 0 up")
	}
	return nil
}

// modelFlags are those of the other commands, without --quantize.
func (q *quantizeCommand) modelFlags() modelFlags {
	return modelFlags{Select: q.Select, lengthFlags: q.lengthFlags, stackFlags: q.stackFlags, textFlags: q.textFlags}
}

func (q *quantizeCommand) Run(c *console) error {
	if isFolder(q.Model) {
		return q.quantizeText(c)
	}
	source, err := q.modelFlags().open(q.Model)
	if err != nil {
		return err
	}
	if extension(q.Output) != ".onnx" { // which also keeps it from replacing the samples
		return cli.Usagef("--output needs a file name that ends in .onnx")
	}
	if original, err := os.Stat(q.Model); err == nil && isFile(q.Output, original) {
		return cli.Usagef("--output is the model itself, whose exact weights would be lost")
	}
	model, err := load[float32](source)
	if err != nil {
		return err
	}
	var report forward.QuantizeReport
	// The file comes first, so that a bad path does not cost the whole search.
	err = replaceFile(q.Output, func(file *os.File) error {
		samples, err := q.readSamples(model, c)
		if err != nil {
			return err
		}
		var quantized *forward.Network[float32]
		if quantized, report, err = forward.Quantize(model, samples.Data(), q.Tolerance); err != nil {
			return samples.locate(err)
		}
		return onnx.Write(file, quantized)
	})
	if err != nil {
		return err
	}
	c.reportSaved(q.Output, q.list(report, model))
	return nil
}

func (q *quantizeCommand) readSamples(model *forward.Network[float32], c *console) (*rows[float32], error) {
	in, err := openInput(q.Samples, c)
	if err != nil {
		return nil, err
	}
	defer in.close()
	source, err := openRows[float32](in, inputOptions(q.tableFlags, model))
	if err != nil {
		return nil, err
	}
	samples, err := source.readAll(batchRows(model))
	if err == nil && samples.Count == 0 {
		err = in.named(errors.New("there are no rows to measure on"))
	}
	return samples, err
}

func (q *quantizeCommand) list(r forward.QuantizeReport, model *forward.Network[float32]) *cli.Listing {
	var l cli.Listing
	l.Addf("Layer\tIn\tOut\tArithmetic")
	for i, layer := range r.Layers {
		l.Addf("%d\t%d\t%d\t%s", i, layer.In, layer.Out, arithmeticName(layer.Quantization))
	}
	if len(r.Tables) > 0 {
		l.Addf("\nTable\tRows\tColumns\tFormat")
	}
	for i, table := range r.Tables {
		l.Addf("%d\t%d\t%d\t%s", i, table.Rows, table.Columns, table.Format)
	}
	l.Addf("\nLargest error\t%.2g in %d rows, with a tolerance of %g", r.Error, r.Rows, q.Tolerance)
	if _, isClassifier := model.ScoreField(); isClassifier || r.LabelsChanged > 0 {
		l.Addf("Labels changed\t%d of %d", r.LabelsChanged, r.Rows)
	}
	l.Addf("\n\tBefore\tAfter\tGain")
	l.Addf("Weights\t%s\t%s\t%s", kilobytes(r.BytesBefore), kilobytes(r.BytesAfter), gain(r.BytesBefore, r.BytesAfter))
	l.Addf("Time per row\t%s\t%s\t%s", bench.FormatTime(float64(r.TimeBefore)), bench.FormatTime(float64(r.TimeAfter)),
		gain(int64(r.TimeBefore), int64(r.TimeAfter)))
	return &l
}

func arithmeticName(q forward.Quantization) string {
	if q == 0 {
		return "float32"
	}
	return q.String()
}

func kilobytes(bytes int64) string { return fmt.Sprintf("%.1f kB", float64(bytes)/1000) }

func gain(before, after int64) string {
	return bench.FormatRatio(float64(max(before, 1)) / float64(max(after, 1)))
}
