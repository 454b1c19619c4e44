// Package table reads rows of numbers from delimited text as people, pandas,
// NumPy and spreadsheets save it, and writes them as CSV.
//
// The first lines decide the delimiter, the header and the decimal mark, and
// every later row is held to them. Errors name the flags of ffwd that set
// [Options].
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
)

// Options describe the table to read. Only Width is required.
type Options struct {
	Width     int      // values in each row that Read returns
	Columns   []string // Width names to pick from the header, in order
	Names     []string // like Columns, but used only if the header has them all
	Header    Header
	Delimiter rune
	Decimal   byte // '.' or ','

	// Warn hears of a reading that is likely to be right, but not certain.
	Warn func(message string)
}

// A Reader streams the rows of a table.
type Reader[T float32 | float64] struct {
	lines   *lineReader
	records *recordReader
	warn    func(message string)
	header  int // its line, or 0
	numbers numberParser
	names   []string // nil without a header
	picks   []int    // the cell that each value of a row comes from
	columns int      // any cells after this many must be empty
	cells   int      // in the first row, and so in all; 0 until then
}

// NewReader works out the layout of the table in r and reads past its header.
func NewReader[T float32 | float64](r io.Reader, opts Options) (*Reader[T], error) {
	lines := newLineReader(r)
	text, err := lines.peek()
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("this is not a text table: save it as CSV in UTF-8, or as .npy")
	}
	head, delimiter := split(text, opts)
	reader := &Reader[T]{
		lines:   lines,
		records: newRecordReader(lines, delimiter),
		warn:    opts.Warn,
		numbers: numberParser{bits: reflect.TypeFor[T]().Bits(), mark: opts.Decimal, usual: '.'},
		picks:   consecutive(0, opts.Width),
		columns: opts.Width,
	}
	if delimiter == ';' {
		reader.numbers.usual = ','
	}
	if len(head) == 0 {
		switch _, err := reader.records.read(); {
		case errors.Is(err, io.EOF):
			return nil, errors.New("there are no rows")
		case err != nil:
			return nil, err
		}
		return nil, fmt.Errorf("there are no rows in the first %d lines", headLines)
	}
	at, err := findHeader(head, opts)
	if err != nil {
		return nil, err
	}
	if at >= 0 {
		if err := reader.useHeader(head[at], opts); err != nil {
			return nil, fmt.Errorf("line %d: %w", head[at].line, err)
		}
	} else if len(opts.Columns) > 0 {
		return nil, errors.New("--columns needs a header")
	}
	reader.learnDecimalMark(head[at+1:])
	if at < 0 && opts.Header == DetectHeader {
		reader.doubtFirstRow(head)
	}
	if at >= 0 && len(opts.Columns) == 0 {
		reader.doubtOrder(opts.Names)
	}
	return reader, nil
}

func (r *Reader[T]) useHeader(header record, opts Options) (err error) {
	if r.picks, err = pickColumns(header, opts); err != nil {
		return err
	}
	r.header, r.names = header.line, header.names()
	r.columns = len(r.names)
	for {
		// A title need not be valid CSV.
		rec, err := r.records.read()
		if rec.line >= header.line || err != nil && !isParseError(err) {
			return err
		}
	}
}

func (r *Reader[T]) learnDecimalMark(rows []record) {
	for _, row := range rows {
		for _, column := range r.picks {
			if column < len(row.cells) && !row.isComment() {
				r.numbers.learn(row.cells[column])
			}
		}
	}
}

// Read fills values with as many whole rows as fit and returns the count of
// values. After the last row it returns 0 and io.EOF.
func (r *Reader[T]) Read(values []T) (n int, err error) {
	width := len(r.picks)
	for n+width <= len(values) {
		rec, err := r.records.read()
		if errors.Is(err, io.EOF) && n > 0 {
			break
		}
		if errors.Is(err, io.EOF) {
			r.doubtEmptyRows()
		}
		if err != nil {
			return 0, err
		}
		if err := r.parse(values[n:n+width], rec); err == nil {
			n += width
		} else if !r.isComment(rec) {
			return 0, r.advise(err, rec)
		}
	}
	return n, nil
}

// isComment tells a comment from a faulty row whose id starts as a comment does.
func (r *Reader[T]) isComment(rec record) bool {
	hasID := !slices.Contains(r.picks, 0)
	return rec.isComment() && (!hasID || r.checkColumnCount(rec) != nil)
}

func (r *Reader[T]) parse(row []T, rec record) error {
	if err := r.checkColumnCount(rec); err != nil {
		return err
	}
	for i, column := range r.picks {
		x, err := r.numbers.parse(rec.cells[column])
		if err != nil {
			return fmt.Errorf("%s: %w", r.place(rec, column), err)
		}
		row[i] = T(x)
	}
	r.cells = len(rec.cells)
	return nil
}

func (r *Reader[T]) checkColumnCount(rec record) error {
	found, want := len(rec.cells), r.cells
	if found < r.columns || slices.ContainsFunc(rec.cells[r.columns:], func(cell string) bool { return cell != "" }) {
		want = r.columns
	} else if want == 0 || found == want {
		return nil
	}
	return fmt.Errorf("%s: the row has %s instead of %d", r.place(rec, min(found, want)), countColumns(found), want)
}

func (r *Reader[T]) place(rec record, column int) string {
	place := fmt.Sprintf("line %d, column %d", rec.line, column+1)
	if column < len(r.names) {
		place += fmt.Sprintf(" (%.40q)", r.names[column])
	}
	return place
}

// advise adds to an error in rec the flag that would settle a wrong guess.
func (r *Reader[T]) advise(err error, rec record) error {
	switch {
	case r.columns == 1 && len(rec.cells) == 2 && r.records.csv.Comma == ',':
		return fmt.Errorf("%w (if the comma is a decimal mark, pass --delimiter=';')", err)
	case r.cells > 0 || rec.count(numeral.MatchString) == rec.filled():
		return err
	case r.names == nil:
		return fmt.Errorf("%w (if this line is a header, pass --header)", err)
	case rec.isWords():
		return fmt.Errorf("%w (if this line is the header, name its columns with --columns)", err)
	}
	return err
}
