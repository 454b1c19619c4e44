package table

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// A Chunk is some lines of a table. Chunks can be parsed at once, and in any order.
type Chunk struct {
	reader *Reader
	precedent
	text scanner
}

// Parse appends the rows of a chunk. After an error, rows ends just before the faulty one.
func Parse[T dot.Float](rows *batch.Rows[T], c Chunk) error {
	return c.forEachRow(func(rec record) error {
		if c.reader.text != nil {
			if err := c.reader.text.addRecord(rec); err != nil {
				return err
			}
		}
		row := rows.Count
		rows.Resize(row + 1)
		rows.Lines[row] = rec.line
		column, err := parseRow(rows, row, &c, rec)
		if err != nil {
			rows.Resize(row)
			return fmt.Errorf("%s: %w", c.reader.place(rec.line, column), err)
		}
		return nil
	})
}

// forEachRow leaves out empty rows and comments, and stops at the first error.
func (c *Chunk) forEachRow(use func(record) error) error {
	r := c.reader
	for c.text.text != "" {
		rec, err := c.text.next()
		if err != nil {
			return err
		}
		if !rec.isRow(r.allowsGaps) {
			if len(rec.cells) > 1 || r.allowsGaps && r.columns == 1 {
				r.skipped.note(rec.line)
			}
			continue
		}
		if r.isComment(rec, c.cells) {
			continue
		}
		if err = r.checkColumnCount(rec, c.cells); err == nil {
			err = use(rec)
		}
		if err != nil {
			return c.advise(err, rec.trimmed())
		}
	}
	return nil
}

// parseRow fills one of the rows. With an error, it returns the column at fault.
func parseRow[T dot.Float](rows *batch.Rows[T], row int, c *Chunk, rec record) (column int, err error) {
	cells, picks := rec.cells, c.reader.picks
	for i, column := range c.reader.kept {
		if err := checkEncoding(cells[column]); err != nil {
			return column, err
		}
		rows.Kept.Texts[row*rows.Kept.Width+i] = cells[column]
	}
	c.reader.blankMissing(rec, c.reader.numeric)
	for f := range rows.Fields {
		field, columns := &rows.Fields[f], picks[:rows.Fields[f].Width]
		picks = picks[field.Width:]
		if field.Type == forward.Float {
			if column, err := parseFloats(field.Floats[row*field.Width:], c.notation, cells, columns, field.FillsGaps); err != nil {
				if field.FillsGaps && errors.Is(err, ErrNotNumber) {
					err = fmt.Errorf("%w (if it stands for a missing value, name it with --missing)", err)
				}
				return column, err
			}
			continue
		}
		for i, column := range columns {
			switch at, cell := row*field.Width+i, cells[column]; field.Type {
			case forward.Int:
				field.Ints[at], err = c.integer(cell)
			case forward.Bool:
				field.Ints[at], err = c.boolean(cell)
			default:
				field.Texts[at], err = c.reader.category(category.Place{Field: f, Column: i}, cell, rec.line, field.FillsGaps)
			}
			if err != nil {
				return column, err
			}
		}
	}
	return 0, nil
}

// category reads a cell of text. Where gaps are allowed, a missing value is "".
func (r *Reader) category(at category.Place, cell string, line int, gaps bool) (string, error) {
	if r.verbatim {
		return cell, checkEncoding(cell)
	}
	if !gaps && !isFilled(cell) {
		return "", errEmptyCell
	}
	if known, ok := r.matcher.Match(at, cell, line); ok {
		return known, nil
	}
	return strings.TrimSpace(cell), checkEncoding(cell)
}

func checkEncoding(cell string) error {
	if !utf8.ValidString(cell) {
		return fmt.Errorf("%.40q is not UTF-8: save the table in that encoding", cell)
	}
	return nil
}

// advise adds to an error in rec the flag that would settle a wrong guess.
func (c *Chunk) advise(err error, rec record) error {
	switch r := c.reader; {
	case r.columns == 1 && len(r.numeric) == 1 && len(rec.cells) == 2 && r.delimiter == ',':
		return fmt.Errorf("%w (if the comma is a decimal mark, pass --delimiter=';')", err)
	case rec.line > c.firstLine || rec.count(isNumeral) == rec.filled():
		return err
	case r.names == nil:
		return fmt.Errorf("%w (if this line is a header, pass --header)", err)
	case rec.isWords() && len(r.numeric) == len(r.picks):
		return fmt.Errorf("%w (if this line is the header, name its columns with --columns)", err)
	}
	return err
}
