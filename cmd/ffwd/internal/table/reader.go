package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
)

// A Reader cuts the rows of a table into chunks.
type Reader struct {
	source     *Source
	delimiter  byte
	names      []string // nil without a header
	picks      []int    // the cell that each value of a row comes from
	numeric    []int    // those of picks that are not text
	kept       []int    // the cells to copy
	columns    int      // any cells after this many must be empty
	allowsGaps bool     // in every value, so that a row of empty cells is a row
	offsets    []int    // of each field among picks
	missing    []string // as in [Options]
	verbatim   bool     // likewise
	matcher    *category.Matcher
	precedent  precedent
	skipped    emptyRows
	text       *Text // see [Reader.KeepText]
}

// A precedent is what the earliest rows settle for all that follow.
type precedent struct {
	notation
	firstLine int // of the first row, or 0 until it is seen
	cells     int // in that row
}

// NewReader works out the layout of the table and reads past its header.
func NewReader(source *Source, opts Options) (*Reader, error) {
	head, delimiter := source.split(opts)
	r := &Reader{
		source:     source,
		delimiter:  delimiter,
		picks:      consecutive(0, opts.width()),
		columns:    opts.width(),
		allowsGaps: opts.allowsGaps(),
		missing:    opts.Missing,
		verbatim:   opts.Verbatim,
		matcher:    category.NewMatcher(opts.Fields, opts.Categories, opts.isGap),
		precedent:  precedent{notation: notation{mark: opts.Decimal, usual: '.'}},
	}
	if delimiter == ';' {
		r.precedent.usual = ','
	}
	if len(head) == 0 {
		return nil, source.explainNoRows(delimiter)
	}
	if slices.ContainsFunc(head, func(r record) bool { return r.hasNames(opts.BareNames) }) || opts.Header == WithHeader && head[0].holds(opts.BareNames) {
		opts.Names = opts.BareNames
	}
	byPosition := isNamedByPosition(head, opts)
	if byPosition {
		opts.Header = WithoutHeader
	}
	at, err := findHeader(head, opts)
	switch {
	case err != nil:
		return nil, err
	case at >= 0:
		if err := cmp.Or(r.useNames(head[at], opts), r.skipHeader(head[at])); err != nil {
			return nil, fmt.Errorf("line %d: %w", head[at].line, err)
		}
	case byPosition || len(opts.Fields) == 0 && len(opts.required()) == 0:
		if err := r.useNames(record{cells: positionalNames(len(head[0].cells))}, opts); err != nil {
			return nil, fmt.Errorf("without a header: %w", err)
		}
	case len(opts.required()) > 0:
		return nil, fmt.Errorf("the table needs a header to have a column named %.40q", opts.required()[0])
	}
	offset := 0
	for _, field := range opts.Fields {
		r.offsets, offset = append(r.offsets, offset), offset+field.Width
	}
	for i, isText := range opts.isText() {
		if !isText {
			r.numeric = append(r.numeric, r.picks[i])
		}
	}
	for _, row := range head[at+1:] {
		for cell := range r.numbersIn(row) {
			r.precedent.learn(cell)
		}
	}
	return r, nil
}

func (s *Source) explainNoRows(delimiter byte) error {
	chunk, err := s.take(headLines, delimiter)
	for err == nil && chunk.text != "" {
		_, err = chunk.next()
	}
	if err == nil {
		_, err = s.take(1, delimiter)
	}
	switch {
	case err == nil:
		return fmt.Errorf("there are no rows in the first %d lines", headLines)
	case errors.Is(err, io.EOF):
		return errors.New("there are no rows")
	}
	return err
}

func (r *Reader) useNames(header record, opts Options) (err error) {
	r.names = header.names()
	r.columns = len(r.names)
	if _, err := locate(opts.Find, r.names); err != nil {
		return err
	}
	if r.kept, err = locate(opts.Keep, r.names); err != nil {
		return err
	}
	r.picks, err = pickColumns(header, r.kept, opts)
	return err
}

func (r *Reader) skipHeader(header record) (err error) {
	for r.source.Line <= header.line && err == nil {
		_, err = r.source.take(1, r.delimiter)
	}
	return err
}

// numbersIn yields the cells of a row that must be numbers.
func (r *Reader) numbersIn(rec record) iter.Seq[string] {
	return func(yield func(string) bool) {
		if r.isComment(rec, 0) {
			return
		}
		for _, column := range r.numeric {
			if column < len(rec.cells) && !yield(strings.TrimSpace(rec.cells[column])) {
				return
			}
		}
	}
}

// Next returns a chunk of up to limit rows, or io.EOF after the last. It waits
// for input only while it has no line at all.
func (r *Reader) Next(limit int) (Chunk, error) {
	text, err := r.source.take(limit, r.delimiter)
	if err != nil {
		return Chunk{}, err
	}
	r.setPrecedent(text)
	return Chunk{r, r.precedent, text}, nil
}

// setPrecedent looks ahead for the first row and the first decimal mark, so
// that the order in which chunks are parsed cannot matter.
func (r *Reader) setPrecedent(ahead scanner) {
	p := &r.precedent
	has := func(c byte) bool { return strings.IndexByte(ahead.text, c) >= 0 }
	seeksMark := p.mark == 0 && len(r.numeric) > 0 && (has('.') || has(',') && (r.delimiter != ',' || has('"')))
	for ahead.text != "" && (seeksMark || p.firstLine == 0) {
		rec, err := ahead.next()
		if err != nil || !rec.isRow(r.allowsGaps) || r.isComment(rec, p.cells) {
			continue
		}
		if p.firstLine == 0 {
			p.firstLine, p.cells = rec.line, len(rec.cells)
		}
		for cell := range r.numbersIn(rec) {
			seeksMark = seeksMark && !p.adopt(cell)
		}
	}
}

// isComment tells a comment from a row whose id or text starts as a comment does.
func (r *Reader) isComment(rec record, cells int) bool {
	return rec.isComment() && (slices.Contains(r.numeric, 0) || r.checkColumnCount(rec, cells) != nil)
}

// checkColumnCount also holds rec to the given number of cells, unless that is 0.
func (r *Reader) checkColumnCount(rec record, cells int) error {
	found, want := len(rec.cells), cells
	if found < r.columns || slices.ContainsFunc(rec.cells[r.columns:], isFilled) {
		want = r.columns
	} else if want == 0 || found == want {
		return nil
	}
	return fmt.Errorf("%s: the row has %s instead of %d", r.place(rec.line, min(found, want)), countColumns(found), want)
}

// Place names the cell on a line that a value comes from.
func (r *Reader) Place(at category.Place, line int) string {
	return r.place(line, r.picks[r.offsets[at.Field]+at.Column])
}

// blankMissing empties those of some cells that have one of the user's marks for a missing value.
func (r *Reader) blankMissing(rec record, columns []int) {
	if len(r.missing) == 0 {
		return
	}
	for _, column := range columns {
		if category.IsOneOf(rec.cells[column], r.missing) {
			rec.cells[column] = ""
		}
	}
}

func (r *Reader) place(line, column int) string {
	place := fmt.Sprintf("line %d, column %d", line, column+1)
	if column < len(r.names) {
		place += fmt.Sprintf(" (%.40q)", r.names[column])
	}
	return place
}

// Picked returns the name of the column that each value of a row comes from. The table must have names.
func (r *Reader) Picked() (names []string) {
	for _, column := range r.picks {
		names = append(names, columnName(r.names[column]))
	}
	return names
}
