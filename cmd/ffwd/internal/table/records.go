package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

var errOpenQuote = errors.New("a quote is left open")

// A record is one row of cells.
type record struct {
	line   int
	cells  []string
	spaced bool // spaces delimit the cells
	quoted bool // some cell was in quotes
}

// trimmed returns a copy without the spaces around each cell.
func (r record) trimmed() record {
	r.cells = slices.Clone(r.cells)
	for i, cell := range r.cells {
		r.cells[i] = strings.TrimSpace(cell)
	}
	return r
}

// isComment recognises the header and footer of numpy.savetxt. The space
// matters: "#N/A" and "#17" are cells.
func (r record) isComment() bool {
	return r.spaced && r.cells[0] == "#" || strings.HasPrefix(strings.TrimSpace(r.cells[0]), "# ")
}

// isRow is false for a blank line, and for delimiters alone unless every value
// may be missing. A lone "" is how pandas writes a missing value in a single column.
func (r record) isRow(allowsGaps bool) bool {
	return slices.ContainsFunc(r.cells, isFilled) || len(r.cells) == 1 && r.quoted || len(r.cells) > 1 && allowsGaps
}

func isFilled(cell string) bool { return strings.TrimSpace(cell) != "" }

func (r record) filled() int { return r.count(isFilled) }

func (r record) count(matches func(cell string) bool) int {
	n := 0
	for _, cell := range r.cells {
		if matches(cell) {
			n++
		}
	}
	return n
}

// A scanner splits text into records. Unlike encoding/csv it needs no copy of
// the cells and can start at any record, so that threads can share a table.
// As in pandas, only a quote at the start of a cell is special.
type scanner struct {
	text      string // empty, or ending in a line feed
	line      int    // the number of its first line
	delimiter byte
	cells     []string
}

// next consumes a record, whose cells last until the next call. A malformed
// one costs its first line, and one with an open quote is not consumed.
func (s *scanner) next() (record, error) {
	text, delimiter, cells := s.text, s.delimiter, s.cells[:0]
	rec := record{line: s.line, spaced: delimiter == ' '}
	if line, rest, _ := strings.Cut(text, "\n"); !rec.spaced && strings.IndexByte(line, '"') < 0 {
		s.text, s.line, s.cells = rest, s.line+1, splitAt(cells, line, delimiter)
		rec.cells = s.cells
		return rec, nil
	}
	lines := 1
	for start := 0; ; {
		at := skipSpaces(text, start)
		if text[at] == '"' {
			cell, length := unquote(text[at:])
			if length == 0 {
				return record{}, errOpenQuote
			}
			cells, rec.quoted = append(cells, cell), true
			lines += strings.Count(cell, "\n")
			if at += length; !rec.spaced {
				at = skipSpaces(text, at)
			}
			if text[at] != delimiter && text[at] != '\n' {
				s.skipLine()
				return record{}, fmt.Errorf("line %d, column %d: text follows a closing quote: is a quote left open?", rec.line, len(cells))
			}
		} else {
			if rec.spaced {
				start = at
			}
			for text[at] != delimiter && text[at] != '\n' {
				at++
			}
			if !rec.spaced || at > start || len(cells) == 0 {
				cells = append(cells, text[start:at])
			}
		}
		if start = at + 1; text[at] == '\n' {
			s.text, s.line, s.cells, rec.cells = text[start:], s.line+lines, cells, cells
			return rec, nil
		}
	}
}

// skip consumes a record, and reports whether there was a whole one.
func (s *scanner) skip() bool {
	line, _, ended := strings.Cut(s.text, "\n")
	if strings.IndexByte(line, '"') >= 0 {
		_, err := s.next()
		return !errors.Is(err, errOpenQuote)
	}
	if ended {
		s.text, s.line = s.text[len(line)+1:], s.line+1
	}
	return ended
}

func (s *scanner) skipLine() {
	_, s.text, _ = strings.Cut(s.text, "\n")
	s.line++
}

func skipSpaces(text string, at int) int {
	for text[at] == ' ' {
		at++
	}
	return at
}

// unquote returns the cell that text starts with, and its length with the
// quotes, which is 0 if they do not close.
func unquote(text string) (cell string, length int) {
	for length = 1; ; length++ {
		i := strings.IndexByte(text[length:], '"')
		if i < 0 {
			return "", 0
		}
		if length += i + 1; text[length] != '"' {
			return strings.ReplaceAll(text[1:length-1], `""`, `"`), length
		}
	}
}

// headRecords returns the well-formed records in the first lines, to judge a layout by.
func (s *Source) headRecords(delimiter byte, allowsGaps bool) []record {
	var records []record
	for head := (scanner{text: s.head, line: 1, delimiter: delimiter}); head.text != ""; {
		rec, err := head.next()
		if errors.Is(err, errOpenQuote) {
			break
		}
		if err == nil && rec.isRow(allowsGaps) {
			records = append(records, rec.trimmed())
		}
	}
	return records
}
