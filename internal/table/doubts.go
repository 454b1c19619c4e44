package table

import (
	"fmt"
	"slices"
	"strconv"
)

// The tables doubted here are nearly always read as they were meant, so an
// error would stop too many good ones. They get a warning.

func (r *Reader[T]) warnf(format string, args ...any) {
	if r.warn != nil {
		r.warn(fmt.Sprintf(format, args...))
	}
}

// doubtEmptyRows is for ",,,": a spreadsheet's empty row, but also pandas' row of NaN.
func (r *Reader[T]) doubtEmptyRows() {
	if r.lines.bare > r.header {
		r.warnf(`rows of empty cells were skipped, the last on line %d; to keep pandas' rows of NaN, save with na_rep="nan"`, r.lines.bare)
	}
}

// doubtFirstRow is for a header of numbers, such as years or wavelengths.
func (r *Reader[T]) doubtFirstRow(head []record) {
	if len(head) > 1 && head[0].isRising() && !slices.ContainsFunc(head[1:], record.isRising) {
		r.warnf("line %d is read as data, but it alone is whole numbers that rise in equal steps; pass --header if it names the columns, or else --no-header", head[0].line)
	}
}

// isRising reports whether the record is three or more whole numbers in equal upward steps.
func (r record) isRising() bool {
	var numbers []int
	for i, cell := range r.names() {
		n, err := strconv.Atoi(cell)
		numbers = append(numbers, n)
		if err != nil || i > 0 && (n <= numbers[i-1] || n-numbers[i-1] != numbers[1]-numbers[0]) {
			return false
		}
	}
	return len(numbers) >= 3
}

// doubtOrder is for a header that has some of the model's names out of place,
// as when one of the others is misspelt.
func (r *Reader[T]) doubtOrder(modelNames []string) {
	if len(modelNames) != len(r.picks) {
		return
	}
	isModelName := oneOf(modelNames)
	for i, column := range r.picks {
		if name := r.names[column]; isModelName(name) && foldedName(name) != foldedName(modelNames[i]) {
			r.warnf("the header lacks some of the model's names, so columns are taken in order and %.40q is read as %.40q; name them with --columns", name, modelNames[i])
			return
		}
	}
}
