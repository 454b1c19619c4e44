package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/jsonl"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

const entitiesKey = "entities"

// An entityWriter writes what a tagger finds.
type entityWriter struct{ *pipeline[float32] }

// writeTable writes a row for each entity.
func (e entityWriter) writeTable(w io.Writer, delimiter byte) error {
	names := []string{"line", labelColumn, "entity", "start", "end", "score"}
	return e.runToTable(w, delimiter, names, func(encoded []byte, in *rows[float32], out results[float32]) ([]byte, error) {
		for row, entities := range out.entities {
			kept, whole := in.Kept.Texts[row*in.Kept.Width:][:in.Kept.Width], in.Fields[0].Texts[row]
			for _, e := range entities {
				cells := slices.Concat(kept, []string{strconv.Itoa(in.Lines[row]), e.Label, whole[e.Start:e.End], strconv.Itoa(e.Start), strconv.Itoa(e.End)})
				encoded = appendCells(encoded, delimiter, 1, []batch.Values[float32]{
					{Field: forward.Field{Type: forward.Text, Width: len(cells)}, Texts: cells},
					{Field: forward.Field{Width: 1}, Floats: []float32{e.Score}},
				})
			}
		}
		return encoded, nil
	})
}

// writeJSON writes a list of entities for each text.
func (e entityWriter) writeJSON(w io.Writer) error {
	return e.runToJSON(w, []string{entitiesKey}, func(in *rows[float32], out results[float32]) []jsonl.Member[float32] {
		var lists []string
		for row, entities := range out.entities {
			lists = append(lists, entitiesAsJSON(in.Fields[0].Texts[row], entities))
		}
		return []jsonl.Member[float32]{{Key: entitiesKey, Form: jsonl.Verbatim, Values: textColumn[float32](lists)}}
	})
}

func entitiesAsJSON(whole string, entities []text.Entity) string {
	list := []byte("[")
	for i, e := range entities {
		if i > 0 {
			list = append(list, ',')
		}
		list = jsonl.AppendString(append(list, `{"label":`...), e.Label)
		list = jsonl.AppendString(append(list, `,"text":`...), whole[e.Start:e.End])
		list = fmt.Appendf(list, `,"start":%d,"end":%d,"score":%g}`, e.Start, e.End, e.Score)
	}
	return string(list) + "]"
}

func (entityWriter) writeArray(io.WriterAt) error {
	return cli.Usagef("entities need JSON Lines or a table, not a .npy array")
}
