package jsonl

import (
	"cmp"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
)

// kept checks a value that is to be written out as it is.
func kept(value string) (string, error) {
	switch {
	case value == "NaN":
		return "null", nil
	case !utf8.ValidString(value):
		return "", notUTF8(value)
	case !json.Valid([]byte(value)):
		return "", fmt.Errorf("%.40q is not JSON", value)
	}
	return value, nil
}

// Text returns what a kept value says: the contents of a string, nothing for null, and else the JSON itself.
func Text(value string) (text string) {
	if json.Unmarshal([]byte(value), &text) != nil {
		return value
	}
	return text
}

// KeptColumns returns the values that were kept under some keys as a table. An array of
// several elements under the key y gives the columns y_0, y_1 and so on, and null gives empty cells.
func KeptColumns[T dot.Float](rows *batch.Rows[T], keys, missing []string) (*table.Text, error) {
	elements := func(row, key int) (values []json.RawMessage) {
		value := []byte(rows.Kept.Texts[row*len(keys)+key])
		if json.Unmarshal(value, &values) != nil {
			return []json.RawMessage{value}
		}
		return values
	}
	var names, owners []string
	widths := make([]int, len(keys))
	for k, key := range keys {
		for row := 0; row < rows.Count && widths[k] == 0; row++ {
			widths[k] = len(elements(row, k))
		}
		widths[k] = max(widths[k], 1)
		for i := range widths[k] {
			if names, owners = append(names, key), append(owners, key); widths[k] > 1 {
				names[len(names)-1] = fmt.Sprint(key, "_", i)
			}
		}
	}
	text := table.NewText(names, missing, func(line, column int) string { return Place(line, owners[column], -1) })
	for row, line := range rows.Lines {
		var cells []string
		for k, width := range widths {
			values := elements(row, k)
			if values == nil {
				cells = append(cells, make([]string, width)...)
			} else if len(values) != width {
				return nil, fmt.Errorf("%s: the number of values is %d, but in the rows before it is %d", Place(line, keys[k], -1), len(values), width)
			}
			for _, value := range values {
				cells = append(cells, cmp.Or(bits[string(value)], Text(string(value))))
			}
		}
		if err := text.Add(line, cells); err != nil {
			return nil, err
		}
	}
	return text, nil
}

// bits spells booleans as exporters spell the classes that they were.
var bits = map[string]string{"true": "1", "false": "0"}
