package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/jsonl"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/npy"
)

// An encoder appends the results for some rows in the format of the output.
// With an error, it has appended those before the faulty row.
type encoder[T dot.Float] func(encoded []byte, in *rows[T], results *predictor[T]) ([]byte, error)

// writeText chooses the format by a file's extension, and else answers JSON Lines with JSON Lines.
func (p *pipeline[T]) writeText(w io.Writer, extension string) error {
	if delimiter, isTable := outputFormat(extension, !isJSON(p.source)); isTable {
		return p.writeTable(w, delimiter)
	}
	return p.writeJSON(w)
}

// outputFormat tells a table from JSON Lines by a file's extension, and else follows the default.
func outputFormat(extension string, tableByDefault bool) (delimiter byte, isTable bool) {
	switch extension {
	case ".tsv":
		return '\t', true
	case ".csv":
		return ',', true
	case ".jsonl", ".ndjson":
		return 0, false
	}
	return ',', tableByDefault
}

// keptForm returns how kept values are written as JSON, unless one of their keys would stand twice in an object.
func keptForm[T dot.Float](source rowSource[T], keep, resultKeys []string) (jsonl.Form, error) {
	for i, key := range keep {
		if slices.Contains(keep[i+1:], key) || slices.Contains(resultKeys, key) {
			return 0, cli.Usagef("--keep would give each object the key %q twice", key)
		}
	}
	if isJSON(source) {
		return jsonl.Verbatim, nil
	}
	return jsonl.Single, nil
}

// writeTable writes the kept columns, a classifier's label, and the outputs.
func (p *pipeline[T]) writeTable(w io.Writer, delimiter byte) error {
	if err := checkFlat(p.model.Signature().Outputs); err != nil {
		return err
	}
	var names []string
	for _, name := range p.opts.Keep {
		names = append(names, cli.Printable(name))
	}
	if _, ok := p.model.ScoreField(); ok {
		names = append(names, labelColumn)
	}
	if _, err := w.Write(table.AppendHeader(nil, delimiter, append(names, outputNames(p.model.Signature())...))); err != nil {
		return err
	}
	p.output, p.encode = w, func(text []byte, in *rows[T], results *predictor[T]) ([]byte, error) {
		if isJSON(p.source) {
			for i, value := range in.Kept.Texts {
				in.Kept.Texts[i] = jsonl.Text(value)
			}
		}
		fields := []batch.Values[T]{in.Kept}
		if labels := results.label(); labels != nil {
			fields = append(fields, textColumn[T](labels))
		}
		fields = append(fields, results.out.Fields...)
		for _, field := range fields {
			for i, cell := range field.Texts {
				field.Texts[i] = cli.PrintableCell(cell)
			}
		}
		return table.AppendRows(text, delimiter, results.out.Count, fields), nil
	}
	return p.run()
}

func textColumn[T dot.Float](texts []string) batch.Values[T] {
	return batch.Values[T]{Field: forward.Field{Type: forward.Text, Width: 1}, Texts: texts}
}

// writeJSON writes the kept values, a classifier's label, and the outputs.
func (p *pipeline[T]) writeJSON(w io.Writer) error {
	signature := p.model.Signature()
	keys := jsonKeys(signature)
	if signature.Classes != nil {
		keys = append(keys, labelColumn)
	}
	kept, err := keptForm(p.source, p.opts.Keep, keys)
	if err != nil {
		return err
	}
	p.output, p.encode = w, func(text []byte, in *rows[T], results *predictor[T]) ([]byte, error) {
		var members []jsonl.Member[T]
		for i, key := range p.opts.Keep {
			column := make([]string, results.out.Count)
			for row := range column {
				column[row] = in.Kept.Texts[row*in.Kept.Width+i]
			}
			members = append(members, jsonl.Member[T]{Key: key, Form: kept, Values: textColumn[T](column)})
		}
		if labels := results.label(); labels != nil {
			members = append(members, jsonl.Member[T]{Key: labelColumn, Form: jsonl.Single, Values: textColumn[T](labels)})
		}
		for i, values := range results.out.Fields {
			form := jsonl.Array
			if signature.Outputs[i].Type == forward.Bool {
				form = jsonl.Booleans
			}
			members = append(members, jsonl.Member[T]{Key: keys[i], Form: form, Values: values})
		}
		return jsonl.AppendRows(text, results.out.Count, members), nil
	}
	return p.run()
}

// writeArray chooses the narrowest type that holds all the outputs.
func (p *pipeline[T]) writeArray(file io.WriterAt) error {
	var outputs []forward.Field
	for _, values := range batch.NewOutputs(p.model).Fields {
		outputs = append(outputs, values.Field)
	}
	if err := checkFlat(outputs); err != nil {
		return err
	}
	if field, ok := firstOfType(outputs, forward.Text); ok {
		return cli.Usagef("the output %q is text, which needs a table, not a .npy array", field.Name)
	}
	_, hasFloats := firstOfType(outputs, forward.Float)
	switch _, hasInts := firstOfType(outputs, forward.Int); {
	case hasInts && hasFloats:
		return writeArrayOf[float64](p, file)
	case hasInts:
		return writeArrayOf[int64](p, file)
	}
	return writeArrayOf[T](p, file)
}

func writeArrayOf[E npy.Element, T dot.Float](p *pipeline[T], file io.WriterAt) error {
	array := npy.NewWriter[E](file, p.model.Outputs())
	p.output, p.encode = array, encodeArray[E, T]
	if err := p.run(); err != nil {
		return err
	}
	return array.Finish()
}

func encodeArray[E npy.Element, T dot.Float](encoded []byte, in *rows[T], results *predictor[T]) ([]byte, error) {
	const largestExact = 1 << 53
	out := results.out
	elements := make([]E, 0, out.Count*results.model.Outputs())
	isFloat := E(1)/2 != 0
	for row := range out.Count {
		for i := range out.Fields {
			field := &out.Fields[i]
			from, to := row*field.Width, (row+1)*field.Width
			if field.Type == forward.Float {
				elements = appendConverted(elements, field.Floats[from:to])
				continue
			}
			ints := field.Ints[from:to]
			if at := slices.IndexFunc(ints, func(n int64) bool { return n > largestExact || n < -largestExact }); isFloat && at >= 0 {
				return encoded, fmt.Errorf("%s: the output %q is %d, which an array of floats would round: write a table, or --select the integers alone",
					in.source.place(in.Lines[row], wholeRow), field.Name, ints[at])
			}
			elements = appendConverted(elements, ints)
		}
	}
	return binary.Append(encoded, binary.LittleEndian, elements)
}

func appendConverted[To, From npy.Element](to []To, from []From) []To {
	for _, x := range from {
		to = append(to, To(x))
	}
	return to
}
