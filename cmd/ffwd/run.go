package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/npy"
	"github.com/fastforward/fastforward/internal/table"
	"github.com/fastforward/fastforward/onnx"
)

type runCommand struct {
	Model  string `arg:"" help:"An ONNX or safetensors file."`
	Input  string `arg:"" optional:"" default:"-" help:"A CSV, TSV or .npy file (default: standard input)."`
	Output string `short:"o" placeholder:"FILE" default:"-" help:"Write to this file: .npy or .tsv by its extension, else CSV (default: standard output)."`

	Path    *string `placeholder:"NAME" enum:"avx512,avx2,neon,generic" help:"Run on this CPU path: ${enum} (default: the best)."`
	Threads *int    `placeholder:"N" help:"Use at most this many threads (default: all cores)."`

	tableFlags
	modelFlags
}

func (*runCommand) Help() string {
	return `Each row of input gives one row of output. A classifier's table starts with the predicted label, followed by one column per class.

Examples:

	ffwd run model.onnx input.csv
	ffwd run model.onnx images.npy -o scores.npy
	ffwd run model.onnx survey.csv --columns age,height,weight
	ffwd run model.safetensors --activations relu,softmax < input.csv`
}

func (r *runCommand) Validate() error {
	if r.Threads != nil && *r.Threads < 1 {
		return errors.New("--threads must be at least 1")
	}
	if r.Output == "" {
		return errors.New("--output needs a file name")
	}
	return nil
}

func (r *runCommand) Run(c *console) error {
	source, err := r.open(r.Model)
	if err != nil {
		return err
	}
	if source.isFloat64() {
		return run[float64](r, source, c)
	}
	return run[float32](r, source, c)
}

func (r *runCommand) networkOptions() ([]forward.Option, error) {
	threads := runtime.GOMAXPROCS(0)
	if r.Threads != nil {
		threads = *r.Threads
	}
	if r.Path == nil {
		return []forward.Option{forward.WithThreads(threads)}, nil
	}
	path, err := dot.ParsePath(*r.Path)
	if err != nil {
		return nil, err
	}
	return []forward.Option{forward.WithThreads(threads), forward.WithPath(path)}, path.Check()
}

func run[T dot.Float](r *runCommand, source modelSource, c *console) error {
	opts, err := r.networkOptions()
	if err != nil {
		return err
	}
	model, err := load[T](source, opts...)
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
	// A bar would garble rows that are typed or shown on the same terminal.
	if isTerminal(c.stderr) && !isTerminal(in.Reader) && (r.Output != "-" || !isTerminal(c.stdout)) {
		defer showProgress(in, c.stderr)()
	}
	rows, err := readRows[T](in, r.options(inputNames(model.Info)))
	if err != nil {
		return err
	}
	// Replacing the file behind /dev/stdout would lose what ">>" meant to keep.
	if r.Output == "-" || isFile(r.Output, regularFile(c.stdout)) && extension(r.Output) == "" {
		return predictTable(model, rows, c.stdout, ',')
	}
	return replaceFile(r.Output, func(file *os.File) error {
		switch extension(r.Output) {
		case ".npy":
			return predict(model, rows, npy.NewWriter[T](file, model.Outputs()))
		case ".tsv":
			return predictTable(model, rows, file, '\t')
		default:
			return predictTable(model, rows, file, ',')
		}
	})
}

// checkOutput keeps a slip of the hand from replacing the model or its input.
func (r *runCommand) checkOutput(in *input) error {
	model, err := os.Stat(r.Model)
	if r.Output != "-" && (isFile(r.Output, model) || isFile(r.Output, in.stat)) {
		return usageError{fmt.Errorf("the output would replace %s, which this run reads", r.Output)}
	}
	return err
}

func isFile(path string, file os.FileInfo) bool {
	stat, err := os.Stat(path)
	return err == nil && os.SameFile(stat, file)
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

type rowWriter[T dot.Float] interface {
	Write(rows []T) error
	Finish() error
}

func predictTable[T dot.Float](model *onnx.Model[T], rows rowReader[T], w io.Writer, delimiter rune) error {
	var label func([]T) string
	if model.IsClassifier() {
		label = func(row []T) string { return printable(model.Label(row)) }
	}
	results, err := table.NewWriter(w, delimiter, outputNames(model.Info), label)
	if err != nil {
		return err
	}
	return predict(model, rows, results)
}

func predict[T dot.Float](model *onnx.Model[T], rows rowReader[T], results rowWriter[T]) error {
	if err := forEachBatch(rows, model.Inputs(), model.Outputs(), func(out, in []T) error {
		if err := model.Run(out, in); err != nil {
			return err
		}
		return results.Write(out)
	}); err != nil {
		return err
	}
	return results.Finish()
}
