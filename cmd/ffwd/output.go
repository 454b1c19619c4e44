package main

import (
	"io"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/jsonl"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// A writer runs a pipeline, and writes its results in any of the formats.
type writer interface {
	writeTable(w io.Writer, delimiter byte) error
	writeJSON(w io.Writer) error
	writeArray(file io.WriterAt) error
}

// A rowWriter writes a row for each of the input: its kept values, a classifier's label, and the outputs.
type rowWriter[T dot.Float] struct {
	*pipeline[T]
	signature forward.Signature
	outputs   []forward.Field // with the types that the results have; see [batch.NewOutputs]
}

func (r rowWriter[T]) writeTable(w io.Writer, delimiter byte) error {
	if err := checkFlat(r.outputs); err != nil {
		return err
	}
	names := outputNames(r.signature)
	if r.signature.Classes != nil {
		names = slices.Insert(names, 0, labelColumn)
	}
	return r.runToTable(w, delimiter, names, func(encoded []byte, in *rows[T], out results[T]) ([]byte, error) {
		fields := []batch.Values[T]{in.Kept}
		if out.labels != nil {
			fields = append(fields, textColumn[T](out.labels))
		}
		return appendCells(encoded, delimiter, out.count, append(fields, out.fields...)), nil
	})
}

// runToTable writes a header with the kept columns before the names. It gives encode the kept values as plain text.
func (p *pipeline[T]) runToTable(w io.Writer, delimiter byte, names []string, encode encoder[T]) error {
	names = slices.Concat(p.source.keep, names)
	for i, name := range names {
		names[i] = cli.Printable(name)
	}
	if _, err := w.Write(table.AppendHeader(nil, delimiter, names)); err != nil {
		return err
	}
	return p.run(w, func(encoded []byte, in *rows[T], out results[T]) ([]byte, error) {
		if p.source.isJSON() {
			for i, value := range in.Kept.Texts {
				in.Kept.Texts[i] = jsonl.Text(value)
			}
		}
		return encode(encoded, in, out)
	})
}

// appendCells is [table.AppendRows], after it has spelled out any control characters in place.
func appendCells[T dot.Float](encoded []byte, delimiter byte, count int, fields []batch.Values[T]) []byte {
	for _, field := range fields {
		for i, cell := range field.Texts {
			field.Texts[i] = cli.PrintableCell(cell)
		}
	}
	return table.AppendRows(encoded, delimiter, count, fields)
}

func textColumn[T dot.Float](texts []string) batch.Values[T] {
	return batch.Values[T]{Field: forward.Field{Type: forward.Text, Width: 1}, Texts: texts}
}

func (r rowWriter[T]) writeJSON(w io.Writer) error {
	keys := jsonKeys(r.signature)
	if r.signature.Classes != nil {
		keys = append(keys, labelColumn)
	}
	return r.runToJSON(w, keys, func(_ *rows[T], out results[T]) (members []jsonl.Member[T]) {
		if out.labels != nil {
			members = append(members, jsonl.Member[T]{Key: labelColumn, Form: jsonl.Single, Values: textColumn[T](out.labels)})
		}
		for i, values := range out.fields {
			form := jsonl.Array
			if r.signature.Outputs[i].Type == forward.Bool {
				form = jsonl.Booleans
			}
			members = append(members, jsonl.Member[T]{Key: keys[i], Form: form, Values: values})
		}
		return members
	})
}

// runToJSON writes objects with the kept values before the members, which have the given keys.
func (p *pipeline[T]) runToJSON(w io.Writer, keys []string, members func(*rows[T], results[T]) []jsonl.Member[T]) error {
	keep, form := p.source.keep, jsonl.Single
	if p.source.isJSON() {
		form = jsonl.Verbatim
	}
	for i, key := range keep {
		if slices.Contains(keep[i+1:], key) || slices.Contains(keys, key) {
			return cli.Usagef("--keep would give each object the key %q twice", key)
		}
	}
	return p.run(w, func(encoded []byte, in *rows[T], out results[T]) ([]byte, error) {
		var kept []jsonl.Member[T]
		for i, key := range keep {
			column := make([]string, out.count)
			for row := range column {
				column[row] = in.Kept.Texts[row*len(keep)+i]
			}
			kept = append(kept, jsonl.Member[T]{Key: key, Form: form, Values: textColumn[T](column)})
		}
		return jsonl.AppendRows(encoded, out.count, append(kept, members(in, out)...)), nil
	})
}
