package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// A Text is a whole table whose columns have no types yet.
type Text struct {
	// Names are those of the header, or else column_1, column_2 and so on.
	Names []string

	reader *Reader
	cells  strings.Builder
	ends   []uint32 // of each cell, after a first 0
	lines  []int
}

// ReadText reads every column that has a name or, with opts.Columns, those
// and the ones in opts.Find. It ignores the options that concern a model.
func ReadText(source *Source, opts Options) (*Text, error) {
	opts = Options{Columns: slices.Clone(opts.Columns), Find: opts.Find, Missing: opts.Missing, Header: opts.Header, Delimiter: opts.Delimiter, Decimal: opts.Decimal}
	if len(opts.Columns) > 0 {
		opts.Columns = append(opts.Columns, slices.DeleteFunc(slices.Clone(opts.Find), oneOf(opts.Columns))...)
	}
	r, err := NewReader(source, opts)
	if err != nil {
		return nil, err
	}
	t := &Text{reader: r, ends: []uint32{0}}
	for _, column := range r.picks {
		name := columnName(r.names[column])
		if err := checkEncoding(name); err != nil {
			return nil, fmt.Errorf("the header: %w", err)
		}
		t.Names = append(t.Names, name)
	}
	for err == nil {
		var chunk Chunk
		if chunk, err = r.Next(math.MaxInt); err == nil {
			err = chunk.forEachRow(t.add)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return t, nil
}

func (t *Text) add(rec record) error {
	for _, column := range t.reader.picks {
		cell := strings.TrimSpace(rec.cells[column])
		if err := checkEncoding(cell); err != nil {
			return fmt.Errorf("%s: %w", t.reader.place(rec.line, column), err)
		}
		t.reader.precedent.learn(cell)
		t.cells.WriteString(cell)
		t.ends = append(t.ends, uint32(t.cells.Len()))
	}
	t.lines = append(t.lines, rec.line)
	if uint64(t.cells.Len()) > math.MaxUint32 {
		return fmt.Errorf("line %d: the table is over the limit of 4 GiB", rec.line)
	}
	return nil
}

// Rows returns the number of rows.
func (t *Text) Rows() int { return len(t.lines) }

// Column finds a name as the flags of ffwd do, whatever its case.
func (t *Text) Column(name string) (int, error) {
	picks, err := locate([]string{name}, t.Names)
	if err != nil {
		return 0, err
	}
	return picks[0], nil
}

// Cell returns a cell without the spaces around it. It shares the memory of the whole table.
func (t *Text) Cell(row, column int) string {
	i := row*len(t.Names) + column
	return t.cells.String()[t.ends[i]:t.ends[i+1]]
}

// Number reads a cell as a float, which is NaN for a missing value.
// The error for a word wraps [ErrNotNumber].
func (t *Text) Number(row, column int) (float64, error) {
	x, cells := [1]float64{}, []string{t.Cell(row, column)}
	t.reader.blankMissing(record{cells: cells}, []int{0})
	if _, err := parseFloats(x[:], t.reader.precedent.notation, cells, []int{0}, true); err != nil {
		return 0, fmt.Errorf("%s: %w", t.Place(row, column), err)
	}
	return x[0], nil
}

// Place names the line and column of a cell.
func (t *Text) Place(row, column int) string {
	return t.reader.place(t.lines[row], t.reader.picks[column])
}

// Warnings is [Reader.Warnings].
func (t *Text) Warnings() []string { return t.reader.Warnings() }
