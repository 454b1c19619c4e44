package table

import (
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// AppendHeader appends a line of names.
func AppendHeader(text []byte, delimiter byte, names []string) []byte {
	header := batch.Values[float32]{Field: forward.Field{Type: forward.Text, Width: len(names)}, Texts: names}
	return AppendRows(text, delimiter, 1, []batch.Values[float32]{header})
}

// AppendRows appends a line for each of count rows, with the fields side by side.
func AppendRows[T dot.Float](text []byte, delimiter byte, count int, fields []batch.Values[T]) []byte {
	for row := range count {
		start := len(text)
		for f := range fields {
			field := &fields[f]
			for i := row * field.Width; i < (row+1)*field.Width; i++ {
				if field.Type == forward.Text {
					text = appendText(text, delimiter, field.Texts[i])
				} else {
					text = field.AppendNumber(text, i)
				}
				text = append(text, delimiter)
			}
		}
		// Readers would skip a blank line.
		if text = text[:len(text)-1]; len(text) == start {
			text = append(text, `""`...)
		}
		text = append(text, '\n')
	}
	return text
}

func appendText(text []byte, delimiter byte, cell string) []byte {
	cell = Inert(cell)
	// A spreadsheet may split at any of these, and so find a formula within a cell.
	if strings.IndexByte(cell, delimiter) < 0 && !strings.ContainsAny(cell, "\"\r\n\t,;") && cell == strings.TrimSpace(cell) {
		return append(text, cell...)
	}
	text = append(text, '"')
	text = append(text, strings.ReplaceAll(cell, `"`, `""`)...)
	return append(text, '"')
}

// Inert keeps a spreadsheet from running text as a formula. A negative number,
// such as the class -1, is safe as it is.
func Inert(text string) string {
	if start := strings.TrimSpace(text); start != "" && strings.ContainsAny(start[:1], "=+-@") && !isNumeral(start) {
		return "'" + text
	}
	return text
}
