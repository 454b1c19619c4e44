package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/jsonl"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
)

// An expectation is a file of outputs, of a classifier's labels, or of both.
type expectation[T dot.Float] struct {
	trial[T]
	rows       *rows[T]
	done       int64 // all that have been read
	onlyLabels bool  // they are the one field, and not a kept column
	labelOf    func(json string) (string, error)
}

// newExpectation takes a function that turns a kept JSON value into a label.
func newExpectation[T dot.Float](found contents, opts table.Options, labelOf func(json string) (string, error)) (*expectation[T], error) {
	source, err := newStream[T](found, opts)
	return &expectation[T]{trial: trial[T]{name: "expected"}, rows: source.newRows(), labelOf: labelOf}, err
}

func openExpected[T dot.Float](in *input, flags tableFlags, signature forward.Signature, classifier graph.Classifier) (*expectation[T], error) {
	found, err := in.recognize()
	if err != nil {
		return nil, err
	}
	opts := flags.options()
	opts.Columns, opts.Missing = nil, nil // those are the input's
	opts.Fields, opts.Names = slices.Clone(signature.Outputs), outputNames(signature)
	for i := range opts.Fields {
		// A model can give empty text.
		opts.Fields[i].FillsGaps = opts.Fields[i].Type == forward.Text
	}
	onlyLabels := false
	if found.json != nil {
		seekKeys(&opts, found.json.FirstKeys(), signature, classifier)
	} else if signature.Classes != nil {
		leaveOutAddedScores(&opts, found, classifier)
		onlyLabels = seekLabels(&opts, found, classifier)
	}
	e, err := newExpectation[T](found, opts, func(json string) (string, error) { return jsonl.Text(strings.Trim(json, "[]")), nil })
	e.onlyLabels = onlyLabels
	return e, err
}

// seekKeys changes opts to read what the first object has: the outputs, a classifier's label, or both.
func seekKeys(opts *table.Options, keys []string, signature forward.Signature, classifier graph.Classifier) {
	for i, key := range jsonKeys(signature) {
		field := &opts.Fields[i]
		field.Name, field.FillsGaps = key, field.FillsGaps || field.Type == forward.Float // NaN is null
	}
	if classifier.Classes == nil {
		return
	}
	last := len(opts.Fields) - 1
	hasBoth := slices.Contains(keys, opts.Fields[last].Name) && slices.Contains(keys, labelColumn) // as "ffwd run" writes them
	if last > 0 && signature.Outputs[last].Name == classifier.LabelName && !hasBoth {
		opts.Fields = opts.Fields[:last] // see leaveOutAddedScores
	}
	at := slices.IndexFunc(keys, func(key string) bool { return key == labelColumn || key == classifier.LabelName })
	if at < 0 {
		return
	}
	if !slices.ContainsFunc(opts.Fields, func(f forward.Field) bool { return slices.Contains(keys, f.Name) }) {
		opts.Fields = nil
	}
	opts.Keep = []string{keys[at]}
}

// leaveOutAddedScores changes opts for a file that lacks the scores from which a
// label is picked. The loader adds those as a last output, which Python does not give.
func leaveOutAddedScores(opts *table.Options, found contents, classifier graph.Classifier) {
	last := len(opts.Fields) - 1
	if last == 0 || opts.Fields[last].Name != classifier.LabelName {
		return
	}
	var lacksThem bool
	if found.array != nil {
		lacksThem = !holdsRows(found.array.Shape(), len(opts.Names))
	} else {
		cells, named := found.text.FirstRow(*opts, labelColumn, classifier.LabelName)
		lacksThem = len(cells) < len(opts.Names) || named && len(cells) == len(opts.Names)
	}
	if lacksThem {
		opts.Fields = opts.Fields[:last]
		opts.Names = outputNames(forward.Signature{Outputs: opts.Fields, Classes: classifier.Classes})
	}
}

// seekLabels changes opts to read a classifier's labels too, if the file has them, or in place of its outputs.
func seekLabels(opts *table.Options, found contents, classifier graph.Classifier) (onlyLabels bool) {
	label := forward.Field{Name: labelColumn, Width: 1, Type: forward.Text}
	if found.array != nil {
		shape := found.array.Shape()
		onlyLabels, label.Type = len(shape) == 1 && !holdsRows(shape, len(opts.Names)), forward.Int
	} else {
		cells, named := found.text.FirstRow(*opts, label.Name)
		if !named && classifier.LabelName != "" {
			label.Name = classifier.LabelName
			cells, named = found.text.FirstRow(*opts, label.Name)
		}
		// Without a header, "New York" is one label only because it is a class.
		isClass := func(class string) bool { return sameLabel(class, strings.Join(cells, " ")) }
		isLabel := !named && slices.ContainsFunc(classifier.Classes, isClass)
		onlyLabels = len(cells) == 1 && named || len(opts.Names) > 1 && (len(cells) == 1 || isLabel)
		switch {
		case onlyLabels && isLabel:
			opts.Header = table.WithoutHeader
		case onlyLabels:
			opts.Header = table.WithHeader
		case named && !slices.Contains(opts.Names, label.Name):
			opts.Keep = []string{label.Name}
		}
	}
	if onlyLabels {
		opts.Fields, opts.Names = []forward.Field{label}, []string{label.Name}
		opts.Categories = map[category.Place]category.Vocabulary{{}: category.NewVocabulary(classifier.Classes)}
	}
	return onlyLabels
}

// read takes the rows to compare with the model's next results.
func (e *expectation[T]) read(got results[T]) (err error) {
	if err := e.rows.readUpTo(got.count); err != nil {
		return err
	}
	if e.done += int64(e.rows.Count); e.rows.Count < got.count {
		return fmt.Errorf("the expected outputs end after row %d, but the input has more rows", e.done)
	}
	fields, labels := e.rows.Fields, e.rows.Kept.Texts
	if e.onlyLabels {
		fields, labels = nil, e.rows.Fields[0].Texts
		for _, class := range e.rows.Fields[0].Ints {
			labels = append(labels, fmt.Sprint(class))
		}
	}
	for i := 0; i < len(labels) && e.rows.source.isJSON(); i++ {
		if labels[i], err = e.labelOf(labels[i]); err != nil {
			return fmt.Errorf("%s: %w", e.rows.source.place(e.rows.Lines[i], wholeRow), err)
		}
	}
	e.latest = results[T]{count: got.count, fields: fields, labels: labels}
	return e.checkSizes(got.fields)
}

// finish makes sure that no row is left.
func (e *expectation[T]) finish() error {
	if err := e.rows.readUpTo(1); err != nil {
		return err
	}
	if e.rows.Count > 0 {
		return fmt.Errorf("the input ends after row %d, but the expected outputs have more rows", e.done)
	}
	e.rows.source.finish()
	return nil
}

// checkSizes makes sure that each row has as many steps as the model gives.
func (e *expectation[T]) checkSizes(got []batch.Values[T]) error {
	for row, line := range e.rows.Lines {
		for i := range e.latest.fields {
			if want := &e.latest.fields[i]; want.Start(row+1) != got[i].Start(row+1) {
				return fmt.Errorf("%s: the number of values is %d, but the model gives %d",
					e.rows.source.place(line, category.Place{Field: i, Column: -1}), want.Start(row+1)-want.Start(row), got[i].Start(row+1)-want.Start(row))
			}
		}
	}
	return nil
}
