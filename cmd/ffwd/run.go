package main

import (
	"errors"
	"io"
	"os"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

type runCommand struct {
	Model  string `arg:"" help:"An ONNX or safetensors file, or a text model's folder."`
	Input  string `arg:"" optional:"" default:"-" help:"A CSV, TSV, JSON Lines or .npy file, or lines of text (default: standard input)."`
	Output string `short:"o" placeholder:"FILE" default:"-" help:"Write to this file: .csv, .tsv, .jsonl or .npy by its extension, else JSON Lines for JSON Lines and CSV for the rest (default: standard output)."`

	Keep []string `placeholder:"COLUMN" help:"Copy these columns, such as an id, in front of each prediction."`

	cpuFlags
	tableFlags
	modelFlags
}

func (*runCommand) Help() string {
	return `Each row of input gives one row of output. A classifier's table starts with the predicted label, followed by one column per class.

Examples:

	ffwd run model.onnx input.csv
	ffwd run model.onnx images.npy -o scores.npy
	ffwd run encoder.onnx tokens.jsonl
	ffwd run all-MiniLM-L6-v2 sentences.txt -o vectors.npy
	ffwd run model.onnx survey.csv --columns age,height,weight
	ffwd run model.onnx customers.csv --keep id --select score
	ffwd run model.safetensors --activations relu,softmax < input.csv`
}

func (r *runCommand) Validate() error {
	if r.Output == "" {
		return errors.New("--output needs a file name")
	}
	if len(r.Keep) > 0 && extension(r.Output) == ".npy" {
		return errors.New("--keep needs a table as the output, not a .npy array")
	}
	return r.validate()
}

func (r *runCommand) Run(c *console) error {
	if isFolder(r.Model) {
		return r.runText(c)
	}
	source, err := r.open(r.Model)
	if err != nil {
		return err
	}
	if source.isFloat64() {
		return run[float64](r, source, c)
	}
	return run[float32](r, source, c)
}

func run[T dot.Float](r *runCommand, source modelSource, c *console) error {
	path, err := r.path()
	if err != nil {
		return err
	}
	model, err := load[T](source, forward.WithPath(path))
	if err != nil {
		return err
	}
	in, err := openInput(r.Input, c)
	if err != nil {
		return err
	}
	defer in.close()
	if err := r.checkOutput(in); err != nil {
		return err
	}
	if r.showsProgress(in, c) {
		defer showProgress(in, c.stderr)()
	}
	p := &pipeline[T]{limit: batchRows(model), threads: r.threads(), newPredictor: func() predictor[T] { return newPredictor(model) }}
	if p.guard, err = newQuantizeGuard[T](source, forward.WithPath(path)); err != nil {
		return err
	}
	if p.source, err = openRows[T](in, inputOptions(r.tableFlags, model, r.Keep...)); err != nil {
		return err
	}
	w := rowWriter[T]{pipeline: p, signature: model.Signature()}
	for _, values := range batch.NewOutputs(model).Fields {
		w.outputs = append(w.outputs, values.Field)
	}
	return r.deliver(c, w, !p.source.isJSON())
}

// showsProgress spares rows that are typed or shown on the same terminal, which a bar would garble.
func (r *runCommand) showsProgress(in *input, c *console) bool {
	return cli.IsTerminal(c.stderr) && !cli.IsTerminal(in.Reader) && (r.Output != "-" || !cli.IsTerminal(c.stdout))
}

// deliver opens the output, and writes it in the format of its extension, if that has one.
func (r *runCommand) deliver(c *console, w writer, tableByDefault bool) error {
	kind := extension(r.Output)
	writeText := func(output io.Writer) error {
		switch {
		case kind == ".tsv":
			return w.writeTable(output, '\t')
		case kind == ".csv", tableByDefault && !isJSONLines(kind):
			return w.writeTable(output, ',')
		}
		return w.writeJSON(output)
	}
	// Replacing the file behind /dev/stdout would lose what ">>" meant to keep.
	if r.Output == "-" || isFile(r.Output, regularFile(c.stdout)) && kind == "" {
		return writeText(c.stdout)
	}
	return replaceFile(r.Output, func(file *os.File) error {
		if kind == ".npy" {
			return w.writeArray(file)
		}
		return writeText(file)
	})
}

// checkOutput keeps a slip of the hand from replacing the model or its input.
func (r *runCommand) checkOutput(in *input) error {
	model, err := os.Stat(r.Model)
	if err != nil || r.Output == "-" {
		return err
	}
	return spare(r.Output, model, in.stat)
}
