package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/schollz/progressbar/v3"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

// textsPerThread is the size of a batch: enough to fill a few of the model's own, and few enough to show progress.
const textsPerThread = 128

// A textJob takes all the texts of an input through a model.
type textJob struct {
	model  *text.Model
	info   text.Info
	reader *textReader
	keep   []string
	limit  int
	bar    *progressbar.ProgressBar // or nil

	texts, cut, firstCut int // the last is a line
}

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
	j := &textJob{model: model, info: model.Info(), keep: r.Keep, limit: textsPerThread * r.threads()}
	if j.reader, err = readTexts(in, r.textFlags, r.tableFlags, r.Keep); err != nil {
		return err
	}
	if r.showsProgress(in, c) {
		j.bar = progressbar.NewOptions(countLines(in),
			progressbar.OptionSetWriter(c.stderr), progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("lines"),
			progressbar.OptionFullWidth(), progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionThrottle(redrawInterval), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
	}
	err = r.deliver(c, j.write, j.writeArray)
	if j.bar != nil {
		_ = j.bar.Finish()
	}
	if err == nil && j.cut > 0 {
		in.warn([]string{fmt.Sprintf("%d of %d texts were cut at %d tokens, the first on line %d", j.cut, j.texts, j.info.MaxLength, j.firstCut)})
	}
	return err
}

// spareFolder keeps the output from replacing a part of the model.
func (r *runCommand) spareFolder(info text.Info) error {
	parts, _ := filepath.Glob(filepath.Join(r.Model, "*.json"))
	for _, name := range append(parts, filepath.Join(r.Model, info.File), filepath.Join(r.Model, "vocab.txt")) {
		if part, err := os.Stat(name); err == nil && isFile(r.Output, part) {
			return cli.Usagef("the output would replace %s, which this run reads", r.Output)
		}
	}
	return nil
}

func (j *textJob) run(w io.Writer, encode textEncoder) error {
	return j.reader.each(j.limit, func(b textBatch) error {
		results, err := predictTexts(j.model, b)
		if err != nil {
			return j.reader.locateText(err, b)
		}
		j.texts += len(b.pairs)
		for i, cut := range results.cut {
			if cut {
				j.cut, j.firstCut = j.cut+1, cmp.Or(j.firstCut, b.lines[i])
			}
		}
		encoded, err := encode(b, results)
		if err == nil {
			_, err = w.Write(encoded)
		}
		if j.bar != nil {
			_ = j.bar.Set(b.lines[len(b.pairs)-1]) // A bar that cannot be drawn must not fail the run.
		}
		return err
	})
}

// locateText names the lines that an error is about.
func (r *textReader) locateText(err error, b textBatch) error {
	return fmt.Errorf("%s to %d: %w", r.source.place(b.lines[0], wholeRow), b.lines[len(b.pairs)-1], err)
}

// countLines reads a regular file once more. For any other it returns -1, which makes a bar a spinner.
func countLines(in *input) int {
	file, ok := in.Reader.(io.ReaderAt)
	if !ok || in.stat == nil {
		return -1
	}
	count, buffer := 1, make([]byte, 1<<20)
	for at := int64(0); ; {
		n, err := file.ReadAt(buffer, at)
		if count, at = count+bytes.Count(buffer[:n], []byte("\n")), at+int64(n); err != nil {
			return count
		}
	}
}
