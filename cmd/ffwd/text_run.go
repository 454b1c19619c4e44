package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

// textsPerThread is the size of a batch: enough to fill a few of the model's own, and few enough to show progress.
const textsPerThread = 128

func (r *runCommand) runText(c *console) error {
	source, err := r.openText(r.Model)
	if err != nil {
		return err
	}
	path, err := r.path()
	if err != nil {
		return err
	}
	in, err := openInput(r.Input, c)
	if err != nil {
		return err
	}
	defer in.close()
	model, err := source.loadToRun(forward.WithPath(path), forward.WithThreads(r.threads()))
	if err != nil {
		return err
	}
	if err := cmp.Or(r.checkOutput(in), r.spareFolder(model.Info())); err != nil {
		return err
	}
	texts, err := openTexts(in, r.textFlags, r.tableFlags, r.Keep)
	if err != nil {
		return err
	}
	advance, erase := func(int) {}, func() {}
	if r.showsProgress(in, c) {
		advance, erase = showLines(in, c.stderr)
	}
	t := &textPredictor{model: model, pairing: texts.pairing}
	predict := func(in *rows[float32]) (results[float32], error) {
		out, err := t.predict(in)
		if out.count > 0 {
			advance(in.Lines[out.count-1])
		}
		return out, err
	}
	// The model shares each batch between its own threads.
	p := &pipeline[float32]{source: texts.stream, limit: textsPerThread * r.threads(), threads: 1, newPredictor: func() predictor[float32] { return predict }}
	signature := textSignature(model.Info())
	var w writer = rowWriter[float32]{p, signature, signature.Outputs}
	if model.Info().Task == text.Tags {
		w = entityWriter{p}
	}
	err = r.deliver(c, w, texts.isTable)
	if erase(); err == nil && t.cut > 0 {
		in.warn([]string{fmt.Sprintf("%d of %d texts were cut at %d tokens, the first on line %d", t.cut, t.texts, model.Info().MaxLength, t.firstCut)})
	}
	return err
}

// spareFolder keeps the output from replacing a part of the model.
func (r *runCommand) spareFolder(info text.Info) error {
	names, _ := filepath.Glob(filepath.Join(r.Model, "*.json"))
	var parts []os.FileInfo
	for _, name := range append(names, filepath.Join(r.Model, info.File), filepath.Join(r.Model, "vocab.txt")) {
		if part, err := os.Stat(name); err == nil {
			parts = append(parts, part)
		}
	}
	return spare(r.Output, parts...)
}
