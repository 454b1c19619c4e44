package table

import (
	"encoding/csv"
	"io"
	"reflect"
	"strconv"
	"strings"
)

// A Writer writes rows of numbers as CSV, each in the fewest digits that read
// back to the same bits.
type Writer[T float32 | float64] struct {
	csv   *csv.Writer
	width int
	label func(row []T) string
	cells []string
}

// NewWriter starts a table with one column per name. If label is not nil, a
// first column holds what it says of each row.
func NewWriter[T float32 | float64](w io.Writer, delimiter rune, names []string, label func(row []T) string) (*Writer[T], error) {
	writer := &Writer[T]{csv: csv.NewWriter(w), width: len(names), label: label}
	writer.csv.Comma = delimiter
	if label != nil {
		writer.cells = append(writer.cells, "label")
	}
	for _, name := range names {
		writer.cells = append(writer.cells, inert(name))
	}
	return writer, writer.csv.Write(writer.cells)
}

// Write appends whole rows.
func (w *Writer[T]) Write(rows []T) error {
	bits := reflect.TypeFor[T]().Bits()
	for ; len(rows) > 0; rows = rows[w.width:] {
		w.cells = w.cells[:0]
		if w.label != nil {
			w.cells = append(w.cells, inert(w.label(rows[:w.width])))
		}
		for _, x := range rows[:w.width] {
			w.cells = append(w.cells, strconv.FormatFloat(float64(x), 'g', -1, bits))
		}
		if err := w.csv.Write(w.cells); err != nil {
			return err
		}
	}
	// A later failure must not leave half a number at the end of a pipe.
	return w.Finish()
}

// Finish writes whatever is still buffered.
func (w *Writer[T]) Finish() error {
	w.csv.Flush()
	return w.csv.Error()
}

// inert keeps a spreadsheet from running text as a formula. A negative number,
// such as the class -1, is safe as it is.
func inert(text string) string {
	if start := strings.TrimSpace(text); start != "" && strings.ContainsAny(start[:1], "=+-@") && !numeral.MatchString(text) {
		return "'" + text
	}
	return text
}
