package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/tabular"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/atomicfile"
	"github.com/fastforward/fastforward/onnx"
	"github.com/fastforward/fastforward/train"
)

type trainCommand struct {
	Data   string   `arg:"" help:"A CSV or TSV file, or - for standard input. With --from, also JSON Lines."`
	Target []string `required:"" placeholder:"COLUMN" help:"The column to predict. A regressor may have several."`
	Output string   `required:"" short:"o" placeholder:"FILE" help:"Write the model to this ONNX file."`
	Task   *string  `placeholder:"TASK" enum:"classify,regress" help:"Whether the target is classes (classify) or amounts (regress) (default: detect)."`
	SVG    *string  `placeholder:"FILE" help:"Also draw the loss curve in this .svg file."`
	Seed   uint64   `placeholder:"N" default:"1" help:"Chooses the first weights, the rows held out and their order (default: ${default})."`
	cpuFlags

	SkipMissingTarget bool `help:"Leave out the rows that have no target."`

	Hidden     []int           `group:"A new model" placeholder:"WIDTH" help:"The widths of the hidden layers, or 0 for none (default: 128,64)."`
	Activation *activationFlag `group:"A new model" placeholder:"NAME" help:"The activation of the hidden layers (default: relu)."`
	Ignore     []string        `group:"A new model" placeholder:"COLUMN" help:"Leave these columns out, such as an id."`
	Text       []string        `group:"A new model" placeholder:"COLUMN" help:"Take these columns as categories, even if they hold numbers, amounts or dates."`
	Numbers    []string        `group:"A new model" placeholder:"COLUMN" help:"Take these columns as numbers, even if they seem to count the rows."`

	From         *string    `group:"Fine-tuning" placeholder:"MODEL" help:"Go on from this ONNX or safetensors file."`
	FreezeBefore *layerFlag `group:"Fine-tuning" placeholder:"LAYER" help:"Leave all that comes before this layer as it is. The first is 0, and the last -1."`

	Epochs      int            `group:"Training" placeholder:"N" default:"1000" help:"The most passes over the rows (default: ${default})."`
	Patience    *int           `group:"Training" placeholder:"N" help:"Stop after this many epochs without a gain, or 0 for never (default: 8, and more for a small table)."`
	Batch       *int           `group:"Training" placeholder:"N" help:"The rows in a step (default: 32, and 128 from 10,000 rows)."`
	Rate        float64        `group:"Training" placeholder:"X" default:"0.001" help:"AdamW's first learning rate (default: ${default})."`
	WeightDecay *float64       `group:"Training" placeholder:"X" help:"AdamW's weight decay (default: up to 1 for a small table, and 0 with --from)."`
	Validation  validationFlag `group:"Training" placeholder:"SHARE|FILE" default:"0.1" help:"The share of rows held out to judge by, or a file of such rows (default: ${default})."`
	Balance     bool           `group:"Training" help:"Weigh the classes so that a rare one counts as much as a common one."`

	tableFlags
	stackFlags
}

func (*trainCommand) Help() string {
	return `A target of words gives a classifier, and one of numbers a regressor. Scaling, filling gaps and encoding text go into the model, so "ffwd run" takes the table as it is. Ctrl-C writes the best model so far, unless that would replace a file.

Examples:

	ffwd train flowers.csv --target species -o model.onnx
	ffwd train houses.csv --target price --ignore id -o model.onnx --svg loss.svg
	ffwd train digits.csv --target label --task classify --hidden 256,128 -o model.onnx
	ffwd train 2025.csv --target fraud --balance --validation 2026.csv -o model.onnx
	ffwd train recent.csv --target species --from model.onnx -o tuned.onnx`
}

func (t *trainCommand) Validate() error {
	isNew := len(t.Hidden)+len(t.Ignore)+len(t.Text)+len(t.Numbers) > 0 || t.Activation != nil
	for _, c := range []struct {
		wrong   bool
		problem string
	}{
		{t.From != nil && isNew, "--hidden, --activation, --ignore, --text and --numbers are for a new model, not one that --from gives"},
		{t.From != nil && isFolder(*t.From), "--from needs an ONNX or safetensors file, not a folder"},
		{t.From == nil && (t.FreezeBefore != nil || len(t.Activations)+len(t.Layers) > 0), "--freeze-before, --activations and --layers need --from"},
		{!slices.Equal(t.Hidden, []int{0}) && slices.ContainsFunc(t.Hidden, func(w int) bool { return w < 1 || w > maxHidden }), fmt.Sprint("--hidden needs widths from 1 to ", maxHidden, ", or a lone 0")},
		{t.Epochs < 1 || t.Batch != nil && *t.Batch < 1, "--epochs and --batch must be at least 1"},
		{t.Patience != nil && *t.Patience < 0, "--patience must be at least 0"},
		{!(t.Rate > 0), "--rate must be above 0"},
		{t.WeightDecay != nil && !(*t.WeightDecay >= 0), "--weight-decay must be at least 0"},
		// This keeps a slip from replacing a table. A pipe has no extension.
		{t.Output == "-" || !slices.Contains([]string{".onnx", ""}, extension(t.Output)), "--output needs a file name that ends in .onnx"},
		{t.SVG != nil && extension(*t.SVG) != ".svg", "--svg needs a file name that ends in .svg"},
	} {
		if c.wrong {
			return errors.New(c.problem)
		}
	}
	return t.validate()
}

func (t *trainCommand) Run(c *console) error {
	if t.Output == "" || len(t.Target) == 0 {
		return cli.Usagef("--output and --target must not be empty")
	}
	path, err := t.path()
	if err != nil {
		return err
	}
	in, err := openInput(t.Data, c)
	if err != nil {
		return err
	}
	defer in.close()
	if err := t.checkOutputs(in); err != nil {
		return err
	}
	opts := []forward.Option{forward.WithPath(path), forward.WithThreads(t.threads())}
	if t.From == nil {
		return fitAndSave(t, c, in, func() (*tabular.Job[float32], error) { return t.newJob(in, opts) })
	}
	source, err := t.open(*t.From)
	if err != nil {
		return err
	}
	if source.isFloat64() {
		return fitAndSave(t, c, in, func() (*tabular.Job[float64], error) { return fineTuningJob[float64](t, in, source, opts) })
	}
	return fitAndSave(t, c, in, func() (*tabular.Job[float32], error) { return fineTuningJob[float32](t, in, source, opts) })
}

func (t *trainCommand) outputs() []string {
	if t.SVG == nil {
		return []string{t.Output}
	}
	return []string{t.Output, *t.SVG}
}

// checkOutputs finds out before the work, not after it, that a file cannot be written.
func (t *trainCommand) checkOutputs(in *input) error {
	errTrial := errors.New("only a trial")
	for _, path := range t.outputs() {
		if err := spare(path, in.stat); err != nil {
			return err
		}
		if stat, err := os.Stat(path); err == nil && stat.Mode()&os.ModeNamedPipe != 0 {
			continue // its reader would take a trial for the end
		}
		if err := atomicfile.Replace(path, func(*os.File) error { return errTrial }); !errors.Is(err, errTrial) {
			return err
		}
	}
	return nil
}

// fitAndSave runs the job that read returns, and writes the results.
func fitAndSave[T dot.Float](t *trainCommand, c *console, in *input, read func() (*tabular.Job[T], error)) error {
	erase := func() {}
	if cli.IsTerminal(c.stderr) && !cli.IsTerminal(in.Reader) {
		erase = showProgress(in, c.stderr)
	}
	j, err := read()
	if erase(); err != nil {
		return err
	}
	if t.Validation.file != "" {
		if err := holdOut(t, c, j); err != nil {
			return err
		}
	}
	_ = j.Columns().Print(c.stdout) // if this fails, so will the report, which says so
	var progress func(train.Progress)
	if cli.IsTerminal(c.stderr) {
		progress, erase = showTraining(c.stderr)
	}

	ctx, stop := untilInterrupt()
	defer stop()
	history, err := j.Fit(ctx, progress)
	erase()
	interrupted := errors.Is(err, context.Canceled)
	if err != nil && !interrupted {
		return err
	}
	return conclude(t, c, j, history, interrupted)
}

func conclude[T dot.Float](t *trainCommand, c *console, j *tabular.Job[T], h train.History, interrupted bool) error {
	// Whoever gives up on a run does not expect it to cost them an earlier one's files.
	mayWrite := func(path string) bool {
		_, err := os.Stat(path)
		return !interrupted || errors.Is(err, os.ErrNotExist)
	}
	switch {
	case len(h.Epochs) == 0:
		return errInterrupted
	case !mayWrite(t.Output):
		return fmt.Errorf("%w: %s exists, and was left as it was", errInterrupted, t.Output)
	}
	summary, err := j.Summarize(h)
	if err == nil && t.SVG != nil && mayWrite(*t.SVG) {
		err = atomicfile.Replace(*t.SVG, func(f *os.File) error { return j.DrawLosses(f, h) })
	}
	if err == nil {
		err = onnx.Save(t.Output, j.Model()) // last, so that no failure has replaced a model
	}
	if err == nil {
		c.reportSaved(t.Output, &summary.Listing)
		for _, warning := range summary.Warnings {
			c.warn(warning)
		}
	}
	if err == nil && interrupted {
		return fmt.Errorf("%w: the best model so far is in %s", errInterrupted, t.Output)
	}
	return err
}
