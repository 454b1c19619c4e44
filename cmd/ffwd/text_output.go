package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/jsonl"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/npy"
	"github.com/fastforward/fastforward/text"
)

const entitiesKey = "entities"

// A textEncoder returns a batch's results in the format of the output.
type textEncoder func(textBatch, textResults) ([]byte, error)

// write answers a table with a table, and all else with JSON Lines, unless an extension says otherwise.
func (j *textJob) write(w io.Writer, extension string) error {
	if delimiter, isTable := outputFormat(extension, j.reader.isTable); isTable {
		return j.writeTable(w, delimiter)
	}
	return j.writeJSON(w)
}

func (j *textJob) writeJSON(w io.Writer) error {
	keys := []string{numbersField(j.info).Name}
	if hasLabel(j.info) {
		keys = append(keys, labelColumn)
	} else if j.info.Task == text.Tags {
		keys = append(keys, entitiesKey)
	}
	kept, err := keptForm(j.reader.source, j.keep, keys)
	if err != nil {
		return err
	}
	return j.run(w, func(b textBatch, r textResults) ([]byte, error) {
		var members []jsonl.Member[float32]
		add := func(key string, form jsonl.Form, values batch.Values[float32]) {
			members = append(members, jsonl.Member[float32]{Key: key, Form: form, Values: values})
		}
		for i, key := range j.keep {
			add(key, kept, textColumn[float32](b.kept[i]))
		}
		if r.labels != nil {
			add(labelColumn, jsonl.Single, textColumn[float32](r.labels))
		}
		if j.info.Task == text.Tags {
			add(entitiesKey, jsonl.Verbatim, textColumn[float32](entityLists(b, r)))
		} else {
			add(r.numbers.Name, jsonl.Array, r.numbers)
		}
		return jsonl.AppendRows(nil, len(b.pairs), members), nil
	})
}

// entityLists returns each text's entities as JSON.
func entityLists(b textBatch, r textResults) (lists []string) {
	for i, entities := range r.entities {
		list := []byte("[")
		for n, e := range entities {
			if n > 0 {
				list = append(list, ',')
			}
			list = jsonl.AppendString(append(list, `{"label":`...), e.Label)
			list = jsonl.AppendString(append(list, `,"text":`...), b.pairs[i].First[e.Start:e.End])
			list = fmt.Appendf(list, `,"start":%d,"end":%d,"score":%g}`, e.Start, e.End, e.Score)
		}
		lists = append(lists, string(list)+"]")
	}
	return lists
}

// writeTable writes a row for each text or, from a tagger, for each entity.
func (j *textJob) writeTable(w io.Writer, delimiter byte) error {
	names := numberNames(j.info)
	if j.info.Task == text.Tags {
		names = []string{"line", labelColumn, "entity", "start", "end", "score"}
	} else if hasLabel(j.info) {
		names = slices.Insert(names, 0, labelColumn)
	}
	if _, err := w.Write(table.AppendHeader(nil, delimiter, printableCells(slices.Concat(j.keep, names)))); err != nil {
		return err
	}
	return j.run(w, func(b textBatch, r textResults) (encoded []byte, err error) {
		for i, pair := range b.pairs {
			var kept []string
			for _, column := range b.kept {
				if kept = append(kept, column[i]); isJSON(j.reader.source) {
					kept[len(kept)-1] = jsonl.Text(column[i])
				}
			}
			addRow := func(numbers []float32, cells ...string) {
				cells = printableCells(slices.Concat(kept, cells))
				encoded = table.AppendRows(encoded, delimiter, 1, []batch.Values[float32]{
					{Field: forward.Field{Type: forward.Text, Width: len(cells)}, Texts: cells},
					{Field: forward.Field{Width: len(numbers)}, Floats: numbers},
				})
			}
			switch numbers := r.numbers.Floats[i*r.numbers.Width:][:r.numbers.Width]; {
			case j.info.Task == text.Tags:
				for _, e := range r.entities[i] {
					addRow([]float32{e.Score}, strconv.Itoa(b.lines[i]), e.Label, pair.First[e.Start:e.End], strconv.Itoa(e.Start), strconv.Itoa(e.End))
				}
			case r.labels != nil:
				addRow(numbers, r.labels[i])
			default:
				addRow(numbers)
			}
		}
		return encoded, nil
	})
}

func printableCells(cells []string) []string {
	for i, cell := range cells {
		cells[i] = cli.PrintableCell(cell)
	}
	return cells
}

func (j *textJob) writeArray(file io.WriterAt) error {
	if j.info.Task == text.Tags {
		return cli.Usagef("entities need JSON Lines or a table, not a .npy array")
	}
	array := npy.NewWriter[float32](file, numbersField(j.info).Width)
	if err := j.run(array, func(_ textBatch, r textResults) ([]byte, error) {
		return binary.Append(nil, binary.LittleEndian, r.numbers.Floats)
	}); err != nil {
		return err
	}
	return array.Finish()
}
