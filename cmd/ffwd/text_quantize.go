package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

// quantizeText gives all the layers one arithmetic. An encoder's error is spread
// over dozens of them, so a search layer by layer would take minutes and gain little.
func (q *quantizeCommand) quantizeText(c *console) error {
	source, err := q.modelFlags().openText(q.Model)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(q.Output); !errors.Is(err, fs.ErrNotExist) {
		return cli.Usagef("--output must name a new folder, but %s is there already", q.Output)
	}
	// The folder comes first, so that a bad path does not cost the whole search.
	staging, err := os.MkdirTemp(filepath.Dir(filepath.Clean(q.Output)), ".ffwd-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", q.Output, errors.Unwrap(err))
	}
	defer func() { _ = os.RemoveAll(staging) }()
	var report cli.Listing
	written := filepath.Join(staging, "model")
	if err := interruptible(func() error {
		recorder := &recordingFS{FS: source.files}
		source.files = recorder
		model, err := q.chooseArithmetic(source, &report, c)
		if err != nil {
			return err
		}
		return saveTextModel(written, model, recorder)
	}); err != nil {
		return err
	}
	if err := os.Rename(written, filepath.Clean(q.Output)); err != nil {
		return err
	}
	c.reportSaved(q.Output, &report)
	return nil
}

func (q *quantizeCommand) chooseArithmetic(source textSource, report *cli.Listing, c *console) (chosen *text.Model, err error) {
	samples, err := q.readSampleTexts(c)
	if err != nil {
		return nil, err
	}
	show, erase := caseProgress(c.stderr)
	defer erase()
	report.Addf("Arithmetic\tError\tTime per text")
	var exact results[float32]
	var name string
	for i, arithmetic := range []forward.Quantization{0, forward.Int16, forward.Int8} {
		show(i, 3, arithmeticName(arithmetic))
		model, err := source.loadToRun(forward.WithQuantization(arithmetic))
		if err != nil {
			return nil, err
		}
		start := time.Now()
		got, _, err := predictTexts(model, samples)
		if err != nil {
			return nil, err
		}
		if arithmetic == 0 {
			exact = got
		}
		elapsed, difference := time.Since(start), textError(model.Info(), got, exact)
		report.Addf("%s\t%.2g\t%s", arithmeticName(arithmetic), difference, bench.FormatTime(float64(elapsed)/float64(len(samples.pairs))))
		if arithmetic == 0 || difference <= q.Tolerance {
			chosen, name = model, arithmeticName(arithmetic)
		}
	}
	report.Addf("\nChose %s from %d texts, with a tolerance of %g.\nThe error is %s.", name, len(samples.pairs), q.Tolerance, textErrorMeaning(chosen.Info()))
	return chosen, nil
}

func (q *quantizeCommand) readSampleTexts(c *console) (all textBatch, err error) {
	in, err := openInput(q.Samples, c)
	if err != nil {
		return all, err
	}
	defer in.close()
	texts, err := openTexts(in, q.textFlags, q.tableFlags, nil)
	if err != nil {
		return all, err
	}
	if all, err = texts.readBatch(); err == nil && len(all.pairs) == 0 {
		err = in.named(errors.New("there are no texts to measure on"))
	}
	return all, err
}
