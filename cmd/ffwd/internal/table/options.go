// Package table reads rows from delimited text as people, pandas, NumPy and
// spreadsheets save it, and writes them as CSV.
//
// The first lines decide the delimiter, the header and the decimal mark, and
// every later row is held to them. A [Reader] then cuts the text into chunks
// that any goroutine can parse. Errors name the flags of ffwd that set [Options].
package table

import (
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/forward"
)

// Options describe the table to read.
type Options struct {
	Fields     []forward.Field // the values of a row, side by side
	Categories map[category.Place]category.Vocabulary
	Missing    []string // further cells that stand for a missing value
	Verbatim   bool     // text keeps its spaces, and "NA" is a text like any other

	Columns []string // for each value, the name of its column
	Names   []string // like Columns, but used only if the header has them all
	// BareNames replace Names in a header that has them all. They may be numbers.
	BareNames []string

	Keep []string // columns to copy as text, which are values only if named as such
	Find []string // further names that the header must have

	Header    Header
	Delimiter byte
	Decimal   byte // '.' or ','
}

// width returns the number of values in a row.
func (o Options) width() (n int) {
	for _, field := range o.Fields {
		n += field.Width
	}
	return n
}

// hasText reports whether a row may hold words. Without fields, it may hold anything.
func (o Options) hasText() bool {
	return len(o.Fields) == 0 || slices.ContainsFunc(o.Fields, func(f forward.Field) bool {
		return f.Type == forward.Text || f.Type == forward.Bool
	})
}

// allowsGaps reports whether every value of a row may be missing.
func (o Options) allowsGaps() bool {
	return len(o.Fields) > 0 && !slices.ContainsFunc(o.Fields, func(f forward.Field) bool { return !f.FillsGaps })
}

// isText tells for each value of a row whether it is text.
func (o Options) isText() (text []bool) {
	for _, field := range o.Fields {
		text = append(text, slices.Repeat([]bool{field.Type == forward.Text}, field.Width)...)
	}
	return text
}

// required returns the names that the header must have.
func (o Options) required() []string { return slices.Concat(o.Columns, o.Keep, o.Find) }

// isGap reports whether a trimmed cell stands for a missing value.
func (o Options) isGap(cell string) bool {
	return IsMissing(cell) || len(o.Missing) > 0 && category.IsOneOf(cell, o.Missing)
}
