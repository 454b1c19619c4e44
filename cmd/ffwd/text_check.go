package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/jsonl"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

// sampleTexts stand in where the user gives none.
var sampleTexts = []string{
	"How long does it take to boil an egg until the yolk is firm?",
	"The night train from Vienna to Venice leaves at half past nine, and reaches the lagoon just after sunrise.",
	"I would not order it again.",
	"Ada Lovelace published her notes on the Analytical Engine in London in 1843. They hold a method for computing Bernoulli numbers, " +
		"and the remark that such a machine might one day compose music, if the rules of harmony could be put in its terms.",
}

// sampleBatch returns some sample texts or, for a reranker, pairs.
func sampleBatch(info text.Info, count int) (b textBatch) {
	for i := range count {
		pair := text.Pair{First: sampleTexts[i%len(sampleTexts)]}
		if len(info.Labels) == 1 {
			pair = text.Pair{First: sampleTexts[0], Second: pair.First}
		}
		b.pairs = append(b.pairs, pair)
	}
	return b
}

// A textTrial is the model on one path, or without the quantisation that was asked for.
type textTrial struct {
	results[float32]
	model *text.Model
}

func (t *textTrial) predict(b textBatch) error {
	r, err := predictTexts(t.model, b)
	if t.fields, t.labels = nil, r.labels; r.numbers.Width > 0 {
		t.fields = []batch.Values[float32]{r.numbers}
	}
	for _, entities := range r.entities {
		t.labels = append(t.labels, entitiesAsLabel(entities))
	}
	return err
}

func entitiesAsLabel(entities []text.Entity) string {
	var parts []string
	for _, e := range entities {
		parts = append(parts, fmt.Sprintf("%s %d:%d", e.Label, e.Start, e.End))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

// A textChecker is a [checker] for a text model.
type textChecker struct {
	info        text.Info
	trials      []*textTrial // the best path first; with --quantize, float32 last
	expected    *expectation[float32]
	comparisons []*comparison[float32]
	rows        int
	cosine      float64 // the lowest between the first trial and the last
}

func (k *checkCommand) checkText(c *console) error {
	source, err := k.openText(k.Model)
	if err != nil {
		return err
	}
	ch := &textChecker{cosine: 1}
	add := func(name string, opt forward.Option) error {
		model, err := source.loadToRun(opt, forward.WithThreads(runtime.GOMAXPROCS(0)))
		ch.trials = append(ch.trials, &textTrial{results[float32]{name: name}, model})
		return err
	}
	for _, path := range dot.Paths() {
		if err := add(path.String(), forward.WithPath(path)); err != nil {
			return err
		}
	}
	if source.quantization != 0 {
		if err := add("float32", forward.WithQuantization(0)); err != nil {
			return err
		}
	}
	ch.info = ch.trials[0].model.Info()
	if k.Expected != "" {
		in, err := openInput(k.Expected, c)
		if err != nil {
			return err
		}
		defer in.close()
		if ch.expected, err = readExpectedOfTexts(in, k.tableFlags, ch.info); err != nil {
			return err
		}
	}
	ch.plan(k.Tolerance, source.quantization != 0)
	if err := k.feedTexts(ch, c); err != nil {
		return err
	}
	return ch.report(c, source.quantization != 0)
}

// encoderTolerances are wider than [quantizedTolerances]: once one value has rounded the
// other way, dozens of integer layers take two results as far apart as each is from float32.
var encoderTolerances = map[forward.Quantization]float64{0: 1e-4, forward.Int16: 1e-2, forward.Int8: 0.25}

func (ch *textChecker) plan(tolerance *float64, quantized bool) {
	allowed := func(t *textTrial) float64 {
		return *cmp.Or(tolerance, new(encoderTolerances[narrowestArithmetic(t.model.Network())]))
	}
	add := func(got *textTrial, want *results[float32], tolerance float64, labels labelRule) {
		ch.comparisons = append(ch.comparisons, &comparison[float32]{got: &got.results, want: want, tolerance: tolerance, labels: labels})
	}
	paths := ch.trials[:len(dot.Paths())]
	best, generic := paths[0], paths[len(paths)-1]
	for _, t := range paths[:len(paths)-1] {
		if t == best {
			add(t, &generic.results, allowed(t), showLabels)
		} else {
			add(t, &best.results, 0, judgeLabels) // SIMD paths have the same bits
		}
	}
	if quantized {
		paths = ch.trials[len(paths):]
		add(best, &paths[0].results, *cmp.Or(tolerance, new(float64(notJudged))), showLabels)
	}
	if ch.expected != nil {
		for _, t := range paths {
			add(t, &ch.expected.results, allowed(t), judgeLabels)
		}
	}
}

func (k *checkCommand) feedTexts(ch *textChecker, c *console) error {
	if k.Input == "" {
		return ch.compare(sampleBatch(ch.info, len(sampleTexts)))
	}
	in, err := openInput(k.Input, c)
	if err != nil {
		return err
	}
	defer in.close()
	reader, err := readTexts(in, k.textFlags, k.tableFlags, nil)
	if err != nil {
		return err
	}
	if err := reader.each(textsPerThread, ch.compare); err != nil {
		return err
	}
	if ch.rows == 0 {
		return errors.New("the input has no texts to check")
	}
	if ch.expected != nil {
		if more, err := ch.expected.read(1); err != nil || more > 0 {
			return cmp.Or(err, fmt.Errorf("the input ends after text %d, but the expected outputs have more rows", ch.rows))
		}
	}
	return nil
}

func (ch *textChecker) compare(b textBatch) error {
	for _, t := range ch.trials {
		if err := t.predict(b); err != nil {
			return err
		}
	}
	if ch.expected != nil {
		if err := ch.readExpected(len(b.pairs)); err != nil {
			return err
		}
	}
	for _, c := range ch.comparisons {
		c.update(len(b.pairs))
	}
	if ch.info.Task == text.Embeds {
		ch.cosine = min(ch.cosine, lowestCosine(ch.trials[0].fields[0], ch.trials[len(ch.trials)-1].fields[0]))
	}
	ch.rows += len(b.pairs)
	return nil
}

// readExpectedOfTexts reads what "ffwd run" would write. Labels are optional, and entities need JSON Lines.
func readExpectedOfTexts(in *input, flags tableFlags, info text.Info) (*expectation[float32], error) {
	found, err := in.recognize()
	if err != nil {
		return nil, err
	}
	opts := flags.options()
	opts.Columns, opts.Missing = nil, nil // those are the input's
	opts.Fields, opts.Names = []forward.Field{numbersField(info)}, numberNames(info)
	switch {
	case info.Task == text.Tags && found.json == nil:
		return nil, in.named(errors.New("expected entities must be JSON Lines"))
	case info.Task == text.Tags:
		opts.Fields, opts.Keep = nil, []string{entitiesKey}
	case hasLabel(info) && found.json != nil && slices.Contains(found.json.FirstKeys(), labelColumn):
		opts.Keep = []string{labelColumn}
	case hasLabel(info) && found.text != nil:
		if _, named := found.text.FirstRow(opts, labelColumn); named {
			opts.Keep = []string{labelColumn}
		}
	}
	source, err := newRowSource[float32](found, opts)
	return &expectation[float32]{results: results[float32]{name: "expected"}, rows: newRows(source, opts)}, err
}

func (ch *textChecker) readExpected(count int) error {
	e := ch.expected
	if err := e.rows.readUpTo(count); err != nil || e.rows.Count < count {
		return cmp.Or(err, fmt.Errorf("the expected outputs end after row %d, but the input has more texts", ch.rows+e.rows.Count))
	}
	e.fields, e.labels = e.rows.Fields, e.rows.Kept.Texts
	for i, value := range e.labels {
		if ch.info.Task == text.Tags {
			var entities []text.Entity
			if err := json.Unmarshal([]byte(value), &entities); err != nil {
				return fmt.Errorf("%s: %w", e.rows.source.place(e.rows.Lines[i], wholeRow), err)
			}
			e.labels[i] = entitiesAsLabel(entities)
		} else if isJSON(e.rows.source) {
			e.labels[i] = jsonl.Text(value)
		}
	}
	return nil
}

// leastCosine is that below which quantising has ruined an embedding.
const leastCosine = 0.98

func (ch *textChecker) report(c *console, quantized bool) (failure error) {
	var l cli.Listing
	l.Addf("Texts: %d", ch.rows)
	if quantized && ch.info.Task == text.Embeds {
		if l.Addf("Lowest cosine with float32: %.7f", ch.cosine); !(ch.cosine >= leastCosine) {
			failure = fmt.Errorf("--quantize takes a cosine below %v", leastCosine)
		}
	}
	if len(ch.comparisons) == 0 {
		l.Addf("\nThe model runs. Only the generic path is usable here, so a comparison needs expected outputs.")
	} else {
		l.Addf("\nPath\tAgainst\tResult\tDifference\tTolerance\tWorst")
	}
	for _, comparison := range ch.comparisons {
		failure = cmp.Or(failure, comparison.report(&l, numberNames(ch.info)))
	}
	return errors.Join(l.Print(c.stdout), failure)
}

// lowestCosine compares the rows of a and b.
func lowestCosine(a, b batch.Values[float32]) float64 {
	lowest := 1.0
	for at := 0; at < len(a.Floats); at += a.Width {
		var ab, aa, bb float64
		for i := at; i < at+a.Width; i++ {
			x, y := float64(a.Floats[i]), float64(b.Floats[i])
			ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
		}
		if aa+bb != 0 {
			lowest = min(lowest, ab/math.Sqrt(aa*bb))
		}
	}
	return lowest
}
