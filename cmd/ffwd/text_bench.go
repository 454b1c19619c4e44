package main

import (
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/profile"
	"github.com/fastforward/fastforward/text"
)

// A timedModel is a text model in one arithmetic.
type timedModel struct {
	*text.Model
	arithmetic string
	loading    time.Duration
}

// benchText times the whole way from sample texts to results, on the best path.
func (b *benchCommand) benchText(c *console) error {
	if b.Float64 || b.SVG != nil || b.Filter != nil || b.Query != nil || b.Shared != nil {
		return cli.Usagef("--float64, --svg, --filter, --query and --shared are not for timing a text model")
	}
	sizes := b.options(true).Rows
	if slices.Max(sizes) > 1<<16 {
		return cli.Usagef("--rows can be at most %d for a text model", 1<<16)
	}
	models, err := b.loadArithmetics()
	if err != nil {
		return err
	}
	var l cli.Listing
	if b.Format == "go" {
		l.Addf("goos: %s\ngoarch: %s\ncpu: %s", runtime.GOOS, runtime.GOARCH, bench.CPU())
	} else {
		l.Addf("CPU: %s\nPath: %v, threads: %d\n", bench.CPU(), dot.Paths()[0], b.Threads)
		l.Addf("texts\ttokens\tarithmetic\tload\ttime/call\ttexts/s\ttokens/s\tspeed-up\terror")
	}
	show, erase := caseProgress(c.stderr)
	defer erase()
	batches := make([]textBatch, len(sizes))
	for i, rows := range sizes {
		show(i, len(sizes), fmt.Sprint("texts: ", rows))
		texts, err := openSampleTexts(models[0].Info(), rows)
		if err == nil {
			batches[i], err = texts.readBatch()
		}
		if err == nil {
			err = b.raceTexts(&l, models, batches[i])
		}
		if err != nil {
			return err
		}
	}
	erase()
	if b.Format == "go" {
		return l.Print(c.stdout)
	}
	steps, err := b.profileTexts(models, batches)
	if err != nil {
		return err
	}
	l.Addf("\nTimes are medians, from texts to results. Speed-up and error are against float32.\nThe error is %s.", textErrorMeaning(models[0].Info()))
	l.Addf("\n%s", strings.TrimSpace(steps))
	return l.Print(c.stdout)
}

// profileTexts profiles the arithmetic that was asked for, and else float32. The rest of a call is the tokenizer and the pooling.
func (b *benchCommand) profileTexts(models []timedModel, batches []textBatch) (string, error) {
	m, profiles := models[0], make([]profile.Profile, len(batches))
	if b.Quantize != nil {
		m = models[1]
	}
	for i, texts := range batches {
		var err error
		loop := textLoop(m.Model, texts, new(results[float32]))
		if profiles[i], err = profile.Measure(fmt.Sprint("texts: ", len(texts.pairs)), (*network.Network[float32])(m.Network()), loop, b.Time); err != nil {
			return "", err
		}
	}
	return profile.Table(fmt.Sprint(dot.Paths()[0], " ", m.arithmetic), profiles), nil
}

func textLoop(m *text.Model, texts textBatch, last *results[float32]) func(calls int) error {
	return func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			*last, _, err = predictTexts(m, texts)
		}
		return err
	}
}

func (b *benchCommand) loadArithmetics() (models []timedModel, err error) {
	source, err := b.openText(*b.Model)
	if err != nil {
		return nil, err
	}
	for _, q := range []forward.Quantization{0, forward.Int16, forward.Int8} {
		if q != 0 && source.quantization != 0 && q != source.quantization {
			continue
		}
		start := time.Now()
		model, err := source.loadToRun(forward.WithQuantization(q), forward.WithThreads(b.Threads))
		if err != nil {
			return nil, err
		}
		models = append(models, timedModel{model, arithmeticName(q), time.Since(start)})
	}
	return models, nil
}

func (b *benchCommand) raceTexts(l *cli.Listing, models []timedModel, texts textBatch) error {
	competitors, last := make([]bench.Competitor, len(models)), make([]results[float32], len(models))
	for i, m := range models {
		competitors[i] = bench.Competitor{Name: m.arithmetic, Loop: textLoop(m.Model, texts, &last[i])}
	}
	timings, err := bench.Race(competitors, b.Time)
	if err != nil {
		return err
	}
	rows, tokens, tokenizer, prompt := len(texts.pairs), 0, models[0].Tokenizer(), models[0].Info().Prompt
	for _, p := range texts.pairs {
		if p.Second == "" {
			tokens += len(tokenizer.Encode(prompt + p.First).IDs)
		} else {
			tokens += len(tokenizer.EncodePair(prompt+p.First, p.Second).IDs)
		}
	}
	for i, m := range models {
		ns := timings[i].Median()
		if b.Format != "go" {
			l.Addf("%d\t%d\t%s\t%s\t%s\t%.0f\t%.0f\t%s\t%.2g", rows, tokens, m.arithmetic, bench.FormatTime(float64(m.loading)), bench.FormatTime(ns),
				float64(rows)*1e9/ns, float64(tokens)*1e9/ns, bench.FormatRatio(timings[0].Median()/ns), textError(m.Info(), last[i], last[0]))
			continue
		}
		for _, ns := range timings[i].Samples {
			l.Addf("BenchmarkText/model=%s/texts=%d/threads=%d/type=%s %d %.0f ns/op", url.PathEscape(filepath.Base(*b.Model)), rows, b.Threads, m.arithmetic, timings[i].Calls, ns)
		}
	}
	return nil
}
