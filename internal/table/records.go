package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A record is one row of cells, with the spaces around each removed.
type record struct {
	line   int
	cells  []string
	spaced bool // spaces delimit the cells
}

// isComment recognises the header and footer of numpy.savetxt. The space
// matters: "#N/A" and "#17" are cells.
func (r record) isComment() bool {
	return r.spaced && r.cells[0] == "#" || strings.HasPrefix(r.cells[0], "# ")
}

// filled counts the cells that are not empty.
func (r record) filled() int {
	return r.count(func(cell string) bool { return cell != "" })
}

func (r record) count(matches func(cell string) bool) int {
	n := 0
	for _, cell := range r.cells {
		if matches(cell) {
			n++
		}
	}
	return n
}

// recordReader splits text into records.
type recordReader struct {
	csv  *csv.Reader
	text *io.LimitedReader
}

func newRecordReader(text io.Reader, delimiter rune) *recordReader {
	r := &recordReader{text: &io.LimitedReader{R: text}}
	r.csv = csv.NewReader(r.text)
	r.csv.Comma = delimiter
	r.csv.FieldsPerRecord = -1
	r.csv.ReuseRecord = true
	// Between tabs, this would swallow empty cells.
	r.csv.TrimLeadingSpace = delimiter != '\t'
	return r
}

// read returns the next record that is not an empty row. Its cells last until
// the next call, which may also follow a *csv.ParseError.
func (r *recordReader) read() (record, error) {
	for {
		// An unclosed quote must not gather the rest of the file into one cell.
		r.text.N = 2 * maxLineSize
		cells, err := r.csv.Read()
		if r.text.N == 0 {
			return record{}, fmt.Errorf("a row is %w: is a quote left open?", errLongLine)
		}
		if err != nil {
			return record{}, err
		}
		// A lone "" is how pandas writes a missing value in a single column.
		missing := len(cells) == 1 && cells[0] == ""
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		line, _ := r.csv.FieldPos(0)
		if rec := (record{line, cells, r.csv.Comma == ' '}); missing || rec.filled() > 0 {
			return rec, nil
		}
	}
}

// readLeniently returns all the records that parse, to judge a layout by.
func (r *recordReader) readLeniently() []record {
	var records []record
	for {
		rec, err := r.read()
		if err == nil {
			rec.cells = slices.Clone(rec.cells)
			records = append(records, rec)
		} else if !isParseError(err) {
			return records
		}
	}
}

func isParseError(err error) bool {
	_, ok := errors.AsType[*csv.ParseError](err)
	return ok
}
