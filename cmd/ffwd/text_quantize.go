package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/textfolder"
	"github.com/fastforward/fastforward/onnx"
	"github.com/fastforward/fastforward/text"
)

func textErrorMeaning(info text.Info) string {
	return map[text.Task]string{
		text.Embeds:     "1 less the lowest cosine",
		text.Classifies: "the largest change of a score, as a share of the largest score",
		text.Tags:       "the share of texts whose entities change",
	}[info.Task]
}

// textError tells how far some results are from the exact ones.
func textError(info text.Info, got, want textResults) float64 {
	var worst, scale float64
	switch info.Task {
	case text.Embeds:
		return 1 - lowestCosine(got.numbers, want.numbers)
	case text.Classifies:
		for i, x := range want.numbers.Floats {
			worst, scale = max(worst, math.Abs(float64(got.numbers.Floats[i]-x))), max(scale, math.Abs(float64(x)))
		}
	case text.Tags:
		for i, entities := range want.entities {
			if scale++; entitiesAsLabel(got.entities[i]) != entitiesAsLabel(entities) {
				worst++
			}
		}
	}
	if worst == 0 {
		return 0
	}
	return worst / scale
}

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
	var exact textResults
	var name string
	for i, arithmetic := range []forward.Quantization{0, forward.Int16, forward.Int8} {
		show(i, 3, arithmeticName(arithmetic))
		model, err := source.loadToRun(forward.WithQuantization(arithmetic))
		if err != nil {
			return nil, err
		}
		start := time.Now()
		results, err := predictTexts(model, samples)
		if err != nil {
			return nil, err
		}
		if arithmetic == 0 {
			exact = results
		}
		elapsed, difference := time.Since(start), textError(model.Info(), results, exact)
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
	reader, err := readTexts(in, q.textFlags, q.tableFlags, nil)
	if err != nil {
		return all, err
	}
	err = reader.each(textsPerThread, func(b textBatch) error {
		all.pairs, all.paired = append(all.pairs, b.pairs...), b.paired
		return nil
	})
	if err == nil && len(all.pairs) == 0 {
		err = in.named(errors.New("there are no texts to measure on"))
	}
	return all, err
}

// A recordingFS notes which files have been opened.
type recordingFS struct {
	fs.FS
	opened sync.Map
}

func (r *recordingFS) Open(name string) (fs.File, error) {
	file, err := r.FS.Open(name)
	if err == nil {
		r.opened.Store(name, true)
	}
	return file, err
}

// saveTextModel writes the network as model.onnx, among copies of the other files that loading has read.
func saveTextModel(folder string, model *text.Model, source *recordingFS) error {
	settings, err := textfolder.Describe(source)
	if err != nil {
		return err
	}
	for key := range source.opened.Range {
		name := key.(string)
		isModule := slices.ContainsFunc(settings.Modules, func(m textfolder.Module) bool { return m.Weights == name })
		if kind := path.Ext(name); !isModule && kind != ".json" && kind != ".txt" {
			continue
		}
		data, err := fs.ReadFile(source.FS, name)
		if err != nil {
			return err
		}
		copied := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(copied), 0o777), os.WriteFile(copied, data, 0o666)); err != nil {
			return err
		}
	}
	return onnx.Save(filepath.Join(folder, settings.Root, "model.onnx"), model.Network())
}
