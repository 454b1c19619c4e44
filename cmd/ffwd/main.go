// Ffwd runs, checks, inspects, times, quantises and trains neural networks of dense layers.
//
//	ffwd run model.onnx input.csv -o output.csv
//	ffwd check model.onnx input.csv expected.csv
//	ffwd inspect model.onnx
//	ffwd bench model.onnx
//	ffwd quantize model.onnx samples.csv -o small.onnx
//	ffwd train data.csv --target price -o model.onnx
//	ffwd pull sentence-transformers/all-MiniLM-L6-v2
//	ffwd cpu
//
// Results go to standard output and all else to standard error. The exit
// status is 0, 1 for a failure, or 2 for wrong usage. Run "ffwd --help" for more.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/alecthomas/kong"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
)

type commandLine struct {
	Run      runCommand      `cmd:"" help:"Run a model on rows of inputs, or on texts."`
	Check    checkCommand    `cmd:"" help:"Compare the CPU paths with each other and with outputs saved from Python."`
	Inspect  inspectCommand  `cmd:"" help:"Show a model's inputs, outputs and steps."`
	Bench    benchCommand    `cmd:"" help:"Time standard networks, or a model, on every CPU path."`
	Quantize quantizeCommand `cmd:"" help:"Give each layer the fastest arithmetic that stays accurate on your rows."`
	Train    trainCommand    `cmd:"" help:"Train a network on a table, or fine-tune a model."`
	Pull     pullCommand     `cmd:"" help:"Fetch a text model from Hugging Face."`
	CPU      cpuCommand      `cmd:"" help:"Show the processor and the paths it can use."`

	Version kong.VersionFlag `help:"Show the version."`
}

const description = `Run neural networks from ONNX and safetensors files, and text models from their folders.

Examples:

	ffwd run model.onnx input.csv -o output.csv
	ffwd check model.onnx input.csv expected.csv
	ffwd inspect model.onnx
	ffwd bench model.onnx --rows 1,64
	ffwd pull sentence-transformers/all-MiniLM-L6-v2
	ffwd run all-MiniLM-L6-v2 sentences.txt`

// A console is the standard streams. Each command's Run method receives it.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

func (c *console) warn(message string) {
	if cli.IsTerminal(c.stderr) {
		_, _ = fmt.Fprint(c.stderr, "\r") // over any progress bar
	}
	_, _ = fmt.Fprintln(c.stderr, "ffwd: warning:", cli.Printable(message))
}

const (
	exitSuccess = 0
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	os.Exit(execute(os.Args[1:], &console{os.Stdin, os.Stdout, os.Stderr}))
}

// execute runs one command line and returns the exit status.
func execute(args []string, c *console) int {
	answered := false // by --help or --version
	parser := kong.Must(&commandLine{},
		kong.Name("ffwd"),
		kong.Description(description),
		kong.Vars{"version": version()},
		kong.Writers(c.stdout, c.stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Exit(func(int) { answered = true }),
	)
	command, err := parser.Parse(args)
	if answered {
		return exitSuccess
	}
	if err != nil {
		err = cli.Usagef("%w", err)
	} else if err = command.Run(c); err == nil {
		return exitSuccess
	}
	// Errors quote names from models and tables.
	_, _ = fmt.Fprintln(c.stderr, "ffwd:", cli.Printable(err.Error()))
	if errors.As(err, new(cli.UsageError)) {
		_, _ = fmt.Fprintln(c.stderr, `Run "ffwd --help" for usage.`)
		return exitUsage
	}
	return exitFailure
}

func version() string {
	module := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		module = build.Main.Version
	}
	return fmt.Sprintf("ffwd %s %s %s/%s", module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
