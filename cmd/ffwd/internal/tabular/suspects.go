package tabular

import (
	"fmt"
	"math"
	"regexp"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/internal/graph"
)

// The checks in this file find what would train without complaint, and give a model that
// is useless on new rows. None guesses what was meant: each names the flag that settles it.

const (
	numeral = `[-+−]?(\d[\d.,'’ \x{a0}\x{202f}]*|\.\d+)`
	month   = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sept?(ember)?|oct(ober)?|nov(ember)?|dec(ember)?)\.?`
	clock   = `\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)?`
)

var (
	// amount matches $16.99, (€5), USD 12, 42 mm, 7%, and 850 sq ft.
	amount = regexp.MustCompile(`^\(?[-+−]?(\p{Lu}{0,3}\p{Sc}|USD|EUR|GBP|CHF|JPY|INR|Rs\.?|kr\.?)[\s\pZ]*` + numeral + `[kKMB]?\)?$|` +
		`^` + numeral + `[\s\pZ]*[\pL\p{Sc}%‰°"'][\pL\p{Sc}°²³/.]{0,9}( \pL{1,4}\.?)?$`)
	ordinal = regexp.MustCompile(`(?i)^\d+(st|nd|rd|th)\b`)
	// date matches a date, a date and a time, or a time.
	date = regexp.MustCompile(`(?i)^(\pL{3,9},? )?(` +
		`\d{4}[-/.](0?[1-9]|1[0-2])([-/.]\d{1,2})?|\d{1,2}[-/.]\d{1,2}[-/.](\d\d|\d{4})|(0?[1-9]|1[0-2])/\d{4}|` +
		`\d{1,2}\.?[-/ ]?` + month + `([-/, ]*\d{2,4})?|` + month + `[-/ ]\d{1,4}(st|nd|rd|th)?(,? \d{4})?` +
		`)([T, ]+` + clock + `.*)?$|^\d{8}T\d{4,6}Z?$|^` + clock + `$`)
)

// checkSpelling refuses dates and amounts, whose order and size would be lost as categories.
// Two different values lose nothing.
func (c *column) checkSpelling(remedy string) error {
	const sample = 1000
	words, different := 0, map[string]bool{}
	var dates, amounts []int // their rows
	for row := 0; row < c.text.Rows() && words < min(c.words, sample); row++ {
		if _, err := c.text.Number(row, c.index); err == nil {
			continue
		}
		cell := c.text.Cell(row, c.index)
		if words, different[cell] = words+1, true; date.MatchString(cell) {
			dates = append(dates, row)
		} else if amount.MatchString(cell) && !ordinal.MatchString(cell) {
			amounts = append(amounts, row)
		}
	}
	for row := sample; row < c.text.Rows() && len(different) < 3 && c.words > sample; row++ { // the table may be sorted
		if cell := c.text.Cell(row, c.index); cell != "" {
			different[cell] = true
		}
	}
	switch {
	case len(different) < 3:
	case 2*len(dates) > words:
		return fmt.Errorf("%s: %.40q is a date or a time, and each would become a category: write them as numbers, such as days since a start, or pass %s",
			c.text.Place(dates[0], c.index), c.text.Cell(dates[0], c.index), remedy)
	case 2*len(amounts) > words:
		return fmt.Errorf("%s: %.40q is an amount with a unit, and each would become a category: write them as plain numbers, or pass %s",
			c.text.Place(amounts[0], c.index), c.text.Cell(amounts[0], c.index), remedy)
	}
	return nil
}

// countsRows reports whether the column is whole numbers that only tell the rows apart. In a sorted
// table those give the target away. They always rise or always fall, or they nearly always
// step by 1, or they are all different though they fill most of their range.
func (c *column) countsRows() bool {
	const fewestRows = 20
	rows, extent := c.text.Rows(), c.high-c.low+1
	if c.fractions || c.filled < rows || rows < fewestRows || extent <= float64(rows)/2 {
		return false
	}
	var rises, falls, ones int
	last := math.NaN()
	for row := range rows {
		x, _ := c.text.Number(row, c.index) // it has been read before
		switch {
		case x > last:
			rises++
		case x < last:
			falls++
		}
		if math.Abs(x-last) == 1 {
			ones++
		}
		last = x
	}
	return max(rises, falls) == rows-1 || 10*min(ones, max(rises, falls)) >= 9*rows || extent < 2*float64(rows) && c.differentNumbers() == rows
}

var totalLabel = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum|summe|gesamt|totale|totaal|average|mean)\s*:?$`)

// checkTotals refuses the last line of a spreadsheet, if it sums up those above.
func checkTotals(text *table.Text) error {
	const fewestRows = 5
	last := text.Rows() - 1
	if last < fewestRows {
		return nil
	}
	for column := range text.Names {
		why := ""
		if cell := text.Cell(last, column); isSum(text, last, column) {
			why = "is the sum of the cells above it"
		} else if totalLabel.MatchString(cell) && !occursAbove(text, last, column) {
			why = "stands in the last row alone"
		}
		if why != "" {
			return fmt.Errorf("%s: %.40q %s, so this looks like a row of totals: delete the line, or move it up if it is data", text.Place(last, column), text.Cell(last, column), why)
		}
	}
	return nil
}

func occursAbove(text *table.Text, last, column int) bool {
	for row := range last {
		if text.Cell(row, column) == text.Cell(last, column) {
			return true
		}
	}
	return false
}

// isSum allows for cells that were rounded as they were saved. A sum that
// is small, or that a few cells make up, could be chance.
func isSum(text *table.Text, last, column int) bool {
	total, err := text.Number(last, column)
	if err != nil || !graph.IsFinite(total) {
		return false
	}
	var sum float64
	for row := range last {
		x, err := text.Number(row, column)
		if err != nil || 2*math.Abs(x) >= math.Abs(total) {
			return false
		} else if !math.IsNaN(x) {
			sum += x
		}
	}
	return math.Abs(sum-total) < 1e-3*math.Abs(total)
}
