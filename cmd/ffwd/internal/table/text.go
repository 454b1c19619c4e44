package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
)

// A Text is a whole table whose columns have no types yet.
type Text struct {
	// Names are those of the header, or else column_1, column_2 and so on.
	Names []string

	notation notation
	missing  []string
	place    func(line, column int) string
	warnings []string
	columns  []int    // of the file, that the cells come from
	row      []string // reused for each record

	cells strings.Builder
	ends  []uint32 // of each cell, after a first 0
	lines []int    // of each row that was read
	rows  []int    // those of them that are left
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
	t, err := r.newText(r.picks)
	for err == nil {
		var chunk Chunk
		if chunk, err = r.Next(math.MaxInt); err == nil {
			err = chunk.forEachRow(t.addRecord)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	t.warnings = r.Warnings()
	return t, nil
}

// KeepText returns a table to which [Parse] adds each row as it is, so chunks must then be parsed in order.
// It has every column that has a name or, with [Options.Columns], those and the kept ones. There must be kept ones.
func (r *Reader) KeepText(opts Options) (t *Text, err error) {
	unnamed := record{cells: r.names}.unnamed()
	columns := consecutive(unnamed, len(r.names)-unnamed)
	if len(opts.Columns) > 0 {
		columns = slices.DeleteFunc(columns, func(column int) bool { return !slices.Contains(r.picks, column) && !slices.Contains(r.kept, column) })
	}
	r.text, err = r.newText(columns)
	return r.text, err
}

func (r *Reader) newText(columns []int) (*Text, error) {
	t := NewText(nil, r.missing, func(line, column int) string { return r.place(line, columns[column]) })
	t.notation, t.columns = r.precedent.notation, columns
	for _, column := range columns {
		name := columnName(r.names[column])
		if err := checkEncoding(name); err != nil {
			return nil, fmt.Errorf("the header: %w", err)
		}
		t.Names = append(t.Names, name)
	}
	return t, nil
}

// addRecord leaves out a row of empty cells, which a model that fills gaps takes for a row.
func (t *Text) addRecord(rec record) error {
	if !rec.isRow(false) {
		return nil
	}
	t.row = t.row[:0]
	for _, column := range t.columns {
		cell := strings.TrimSpace(rec.cells[column])
		t.notation.learn(cell)
		t.row = append(t.row, cell)
	}
	return t.Add(rec.line, t.row)
}

// NewText returns a table without rows, whose decimal mark is a point.
func NewText(names, missing []string, place func(line, column int) string) *Text {
	return &Text{Names: names, notation: pointed, missing: missing, place: place, ends: []uint32{0}}
}

// Add appends a row, with a cell for each name.
func (t *Text) Add(line int, cells []string) error {
	for column, cell := range cells {
		if err := checkEncoding(cell); err != nil {
			return fmt.Errorf("%s: %w", t.place(line, column), err)
		}
		t.cells.WriteString(cell)
		t.ends = append(t.ends, uint32(t.cells.Len()))
	}
	t.rows, t.lines = append(t.rows, len(t.lines)), append(t.lines, line)
	if uint64(t.cells.Len()) > math.MaxUint32 {
		return fmt.Errorf("line %d: the table is over the limit of 4 GiB", line)
	}
	return nil
}

// Rows returns the number of rows.
func (t *Text) Rows() int { return len(t.rows) }

// Line returns where a row stands in the file.
func (t *Text) Line(row int) int { return t.lines[t.rows[row]] }

// Delete takes rows out. Their cells can be read until it returns.
func (t *Text) Delete(unwanted func(row int) bool) {
	var left []int
	for row, read := range t.rows {
		if !unwanted(row) {
			left = append(left, read)
		}
	}
	t.rows = left
}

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
	i := t.rows[row]*len(t.Names) + column
	return t.cells.String()[t.ends[i]:t.ends[i+1]]
}

// IsMarkedMissing reports whether a cell is one of [Options.Missing].
func (t *Text) IsMarkedMissing(row, column int) bool {
	return len(t.missing) > 0 && category.IsOneOf(t.Cell(row, column), t.missing)
}

// Number reads a cell as a float, which is NaN for a missing value.
// The error for a word wraps [ErrNotNumber].
func (t *Text) Number(row, column int) (float64, error) {
	if t.IsMarkedMissing(row, column) {
		return math.NaN(), nil
	}
	var x [1]float64
	if _, err := parseFloats(x[:], t.notation, []string{t.Cell(row, column)}, []int{0}, true); err != nil {
		return 0, fmt.Errorf("%s: %w", t.Place(row, column), err)
	}
	return x[0], nil
}

// Place names the line and column of a cell.
func (t *Text) Place(row, column int) string {
	return t.place(t.Line(row), column)
}

// Warnings is [Reader.Warnings].
func (t *Text) Warnings() []string { return t.warnings }
