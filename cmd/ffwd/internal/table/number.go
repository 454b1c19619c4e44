package table

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/dot"
)

var (
	// thousands matches a number whose one mark could also group thousands.
	thousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}[.,]\d{3}$`)
	// grouped matches a number that certainly has its thousands grouped.
	grouped = regexp.MustCompile(`^[+-]?\d{1,3}([.,'’ \x{a0}\x{202f}]\d{3})+([.,]\d+)?$`)
	// special matches the floats that are not decimal numerals.
	special = regexp.MustCompile(`(?i)^(nan|[+-]?(inf|infinity|0x[\da-f]+\.?[\da-f]*p[+-]?\d+))$`)
	// missing matches what R, databases and spreadsheets write in place of an empty cell.
	missing = regexp.MustCompile(`(?i)^(nan|na|n/a|<na>|null|none|#n/a)$`)
)

var (
	// ErrNotNumber is wrapped by the error for a word, as opposed to a number that cannot be read safely.
	ErrNotNumber = errors.New("not a number")
	errEmptyCell = errors.New("the cell is empty")
)

// A notation reads the numbers of one table, which share a decimal mark.
type notation struct {
	mark  byte // '.' or ',', or 0 while no cell has shown which
	usual byte // the mark that goes with the table's delimiter
}

// learn settles the decimal mark if cell leaves no doubt about it.
func (n *notation) learn(cell string) {
	var d decimal
	if n.mark == 0 && d.scan(cell) && d.mark != 0 && !thousands.MatchString(cell) {
		n.mark = d.mark
	}
}

// adopt settles the decimal mark if cell can be read at all, and reports whether it has a mark.
func (n *notation) adopt(cell string) bool {
	var d decimal
	if !d.scan(cell) || d.mark == 0 {
		return false
	}
	if n.checkMark(d.mark, cell) == nil {
		n.mark = d.mark
	}
	return true
}

func (n notation) checkMark(mark byte, cell string) error {
	switch {
	case mark == 0 || mark == n.mark:
		return nil
	case n.mark != 0:
		return fmt.Errorf("%.40q has a %q, but the table's decimal mark is %q: use one mark and no thousands separator", cell, mark, n.mark)
	case mark != n.usual && thousands.MatchString(cell):
		name := map[byte]string{'.': "point", ',': "comma"}[mark]
		return fmt.Errorf("%q is ambiguous: pass --decimal=%s if the %[2]s is a decimal mark, or save the numbers without a thousands separator", cell, name)
	}
	return nil
}

// parseFloats fills values from some columns of a row, rounding correctly. With
// an error, it returns the column at fault.
func parseFloats[T dot.Float](values []T, n notation, cells []string, columns []int, gaps bool) (column int, err error) {
	var d decimal
	for i, column := range columns {
		cell := cells[column]
		if small, ok := smallNumber(cell); ok {
			values[i] = T(small)
			continue
		}
		if d.scan(cell) && (d.mark == n.mark || d.mark == 0) {
			if batch.BitsOf[T]() == 32 {
				if x, ok := d.quickFloat32(); ok {
					values[i] = T(x)
					continue
				}
			} else if x, ok := d.quickFloat64(); ok {
				values[i] = T(x)
				continue
			}
		}
		x, err := n.anyFloat(strings.TrimSpace(cell), batch.BitsOf[T](), gaps)
		if err != nil {
			return column, err
		}
		values[i] = T(x)
	}
	return 0, nil
}

// placeValues weigh the first and the middle digit of a small number, by its length.
// The middle digit of "7" or "42" is also the last, so it weighs nothing.
var placeValues = [4][2]int32{2: {10, 0}, 3: {100, 10}}

// smallNumber reads one to three digits, such as a pixel, without a branch on their count.
func smallNumber(cell string) (number int32, ok bool) {
	n := uint(len(cell))
	if n-1 >= 3 {
		return 0, false
	}
	a, b, c, weights := cell[0]-'0', cell[n/2]-'0', cell[n-1]-'0', &placeValues[n]
	return int32(a)*weights[0] + int32(b)*weights[1] + int32(c), a <= 9 && b <= 9 && c <= 9
}

// anyFloat is the slow way to read a cell. Where gaps are allowed, a missing value is NaN.
func (n notation) anyFloat(cell string, bits int, gaps bool) (float64, error) {
	var d decimal
	switch {
	case d.scan(cell):
		if err := n.checkMark(d.mark, cell); err != nil {
			return 0, err
		}
	case gaps && IsMissing(cell):
		return math.NaN(), nil
	case !special.MatchString(cell):
		return 0, notNumber(cell)
	}
	x, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), bits)
	if err != nil {
		return 0, fmt.Errorf("%.40q is too large for float%d", cell, bits)
	}
	return x, nil
}

// integer also reads "7.0" and "7.000e+00", as pandas and NumPy write whole floats.
func (n notation) integer(cell string) (int64, error) {
	// From this size a spreadsheet saves the 1.23457E+11 that it shows.
	const abbreviated = 1e11
	// From this size a column that was saved as floats has been rounded to float64.
	const rounded = 1 << 53
	var d decimal
	if cell = strings.TrimSpace(cell); !d.scan(cell) {
		return 0, notNumber(cell)
	}
	if err := n.checkMark(d.mark, cell); err != nil {
		return 0, err
	}
	x, whole, fits := d.integer()
	switch {
	case !whole:
		return 0, fmt.Errorf("%.40q is not a whole number", cell)
	case !fits:
		return 0, fmt.Errorf("%.40q is too large for int64", cell)
	case d.exponent > 0 && (x >= abbreviated || x <= -abbreviated):
		return 0, fmt.Errorf("%.40q has lost its last digits: save the column with all of them", cell)
	case d.mark != 0 && (x >= rounded || x <= -rounded):
		return 0, fmt.Errorf("%.40q may have been rounded, since it is written as a float: save the column as integers", cell)
	}
	return x, nil
}

func (n notation) boolean(cell string) (int64, error) {
	switch cell = strings.TrimSpace(cell); {
	case cell == "":
		return 0, errEmptyCell
	case strings.EqualFold(cell, "true"):
		return 1, nil
	case strings.EqualFold(cell, "false"):
		return 0, nil
	}
	if x, err := n.integer(cell); err == nil && (x == 0 || x == 1) {
		return x, nil
	}
	return 0, fmt.Errorf("%.40q is not true, false, 1 or 0", cell)
}

func notNumber(cell string) error {
	switch {
	case cell == "":
		return errEmptyCell
	case grouped.MatchString(cell):
		return fmt.Errorf("%.40q has a thousands separator: save the numbers without one", cell)
	}
	return fmt.Errorf("%.40q is %w", cell, ErrNotNumber)
}

// pointed is the notation of formats that fix the decimal mark.
var pointed = notation{mark: '.', usual: '.'}

// ParseFloat reads a number that has no decimal comma, as a cell would be read.
func ParseFloat[T dot.Float](text string) (T, error) {
	var x [1]T
	_, err := parseFloats(x[:], pointed, []string{text}, []int{0}, false)
	return x[0], err
}

// ParseInt is [ParseFloat] for an integer.
func ParseInt(text string) (int64, error) {
	if small, ok := smallNumber(text); ok {
		return int64(small), nil
	}
	return pointed.integer(text)
}

// IsMissing reports whether a trimmed cell is empty, or one of the usual words for a missing value.
func IsMissing(cell string) bool { return cell == "" || missing.MatchString(cell) }
