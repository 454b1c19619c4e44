package main

import (
	"errors"
	"fmt"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/jsonl"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/tabular"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// newJob reads a table, and makes an untrained model to suit it.
func (t *trainCommand) newJob(in *input, opts []forward.Option) (*tabular.Job[float32], error) {
	text, err := readColumns(in, t.tableFlags, t.Target...)
	if err != nil {
		return nil, err
	}
	j, err := tabular.New(text, t.jobOptions(), in.warn, opts...)
	return j, in.named(err)
}

func fineTuningJob[T dot.Float](t *trainCommand, in *input, source modelSource, opts []forward.Option) (*tabular.Job[T], error) {
	model, err := load[T](source, opts...)
	if err != nil {
		return nil, err
	}
	examples, err := readExamples(in, t.tableFlags, model, t.Target)
	if err != nil {
		return nil, err
	}
	j, err := tabular.NewFineTuning(model, examples, t.jobOptions())
	return j, in.named(err)
}

// holdOut reads the file of --validation.
func holdOut[T dot.Float](t *trainCommand, c *console, j *tabular.Job[T]) error {
	in, err := openInput(t.Validation.file, c)
	if err != nil {
		return fmt.Errorf("--validation is neither a share nor a file: %w", err)
	}
	defer in.close()
	if err := t.checkOutputs(in); err != nil {
		return err
	}
	flags := t.tableFlags
	if t.From == nil {
		flags.Columns = nil // a new model finds its inputs by their names
	}
	examples, err := readExamples(in, flags, j.Model(), t.Target)
	if err != nil {
		return err
	}
	return in.named(j.HoldOut(examples))
}

// readExamples reads the inputs as "ffwd run" would, and the targets as text.
func readExamples[T dot.Float](in *input, flags tableFlags, model *forward.Network[T], targets []string) (e tabular.Examples[T], err error) {
	opts := inputOptions(flags, model, targets...)
	source, err := openRows[T](in, opts)
	if err != nil {
		return e, err
	}
	if t, isTable := source.rowSource.(tableSource[T]); isTable {
		e.Columns = t.reader.Picked()
		if e.Text, err = t.reader.KeepText(opts); err != nil {
			return e, in.named(err)
		}
	}
	all, err := source.readAll(batchRows(model))
	if err != nil {
		return e, err
	}
	if e.Targets, e.Inputs, e.Explain = targets, all.Rows, all.explain; !source.isJSON() {
		return e, nil
	}
	for _, field := range all.Fields {
		e.Columns = append(e.Columns, field.Name)
	}
	if e.Text, err = jsonl.KeptColumns(all.Rows, targets, flags.Missing); err == nil {
		e.Targets = e.Text.Names
	}
	return e, in.named(err)
}

// readColumns reads a whole table whose types are not known. Its header must have the wanted names.
func readColumns(in *input, flags tableFlags, wanted ...string) (*table.Text, error) {
	found, err := in.recognize()
	if err != nil {
		return nil, err
	}
	if found.json != nil {
		return nil, in.named(errors.New("a new model needs a table: save the rows as CSV with a header"))
	}
	if found.text == nil {
		return nil, in.named(errors.New("a .npy array has no named columns: save it as CSV with a header"))
	}
	opts := flags.options()
	opts.Find = wanted
	text, err := table.ReadText(found.text, opts)
	if err != nil {
		return nil, in.named(err)
	}
	in.warn(text.Warnings())
	return text, nil
}
