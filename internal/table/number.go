package table

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// numeral matches digits with either decimal mark.
	numeral = regexp.MustCompile(`^[+-]?(\d+([.,]\d+|\.)?|[.,]\d+)([eE][+-]?\d+)?$`)
	// thousands matches a number whose one mark could also group thousands.
	thousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}[.,]\d{3}$`)
	// grouped matches a number that certainly has its thousands grouped.
	grouped = regexp.MustCompile(`^[+-]?\d{1,3}([.,'’ \x{a0}\x{202f}]\d{3})+([.,]\d+)?$`)
)

// A numberParser reads the cells of one table, which share a decimal mark.
type numberParser struct {
	bits  int  // 32 or 64
	mark  byte // '.' or ',', or 0 while no cell has shown which
	usual byte // the mark that goes with the table's delimiter
}

// markIn returns the first point or comma in cell, or 0.
func markIn(cell string) byte {
	if i := strings.IndexAny(cell, ".,"); i >= 0 {
		return cell[i]
	}
	return 0
}

// learn settles the decimal mark if cell leaves no doubt about it.
func (p *numberParser) learn(cell string) {
	if p.mark == 0 && markIn(cell) != 0 && numeral.MatchString(cell) && !thousands.MatchString(cell) {
		p.mark = markIn(cell)
	}
}

func (p *numberParser) parse(cell string) (float64, error) {
	if cell == "" {
		return 0, errors.New("the cell is empty")
	}
	text, mark := cell, markIn(cell)
	if mark == ',' {
		text = strings.Replace(cell, ",", ".", 1)
	}
	x, err := strconv.ParseFloat(text, p.bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%.40q is too large for float%d", cell, p.bits)
	case err != nil && grouped.MatchString(cell):
		return 0, fmt.Errorf("%.40q has a thousands separator: save the numbers without one", cell)
	case err != nil || strings.Contains(cell, "_"): // Go reads 2024_01 as a number
		return 0, fmt.Errorf("%.40q is not a number", cell)
	case mark == 0 || mark == p.mark:
		return x, nil
	}
	return x, p.adopt(mark, cell)
}

// adopt takes mark, found in cell, as the table's decimal mark if that is safe.
func (p *numberParser) adopt(mark byte, cell string) error {
	if p.mark != 0 {
		return fmt.Errorf("%.40q has a %q, but the table's decimal mark is %q: use one mark and no thousands separator", cell, mark, p.mark)
	}
	if mark != p.usual && thousands.MatchString(cell) {
		name := map[byte]string{'.': "point", ',': "comma"}[mark]
		return fmt.Errorf("%q is ambiguous: pass --decimal=%s if the %[2]s is a decimal mark, or save the numbers without a thousands separator", cell, name)
	}
	p.mark = mark
	return nil
}
