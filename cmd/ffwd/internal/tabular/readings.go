package tabular

import (
	"fmt"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/train"
)

// A reading tells the user how a column was taken.
type reading struct{ name, kind, detail string }

func (c *column) numberReading() reading {
	detail := fmt.Sprintf("from %.6g to %.6g", c.low, c.high)
	if gaps := c.text.Rows() - c.filled; gaps > 0 {
		detail += fmt.Sprintf(", %d missing", gaps)
	}
	return reading{c.name(), "numbers", detail}
}

func (f feature) categoryReading() reading {
	isKnown, rare := map[string]bool{}, 0
	for _, category := range f.categories {
		isKnown[category] = true
	}
	for _, cell := range f.cells {
		if !isKnown[cell] {
			rare++
		}
	}
	detail := some(f.categories)
	if rare > 0 {
		detail += fmt.Sprintf("; rows with rarer values: %d", rare)
	}
	return reading{f.name, "categories", detail}
}

// some counts values, and quotes the first few.
func some(values []string) string {
	const shown = 3
	quoted := make([]string, min(len(values), shown))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%.20q", values[i])
	}
	if len(values) > shown {
		quoted = append(quoted, "…")
	}
	return fmt.Sprintf("%d: %s", len(values), strings.Join(quoted, ", "))
}

// inputReadings takes the column of each value in a row, or else of each input.
func inputReadings(inputs []forward.Field, columns []string) (readings []reading) {
	for i, f := range inputs {
		if len(columns) == len(inputs) {
			readings = append(readings, reading{columns[i], "input", f.Name})
			continue
		}
		for at, name := range columns[f.Offset:][:f.Width] {
			readings = append(readings, reading{name, "input", fmt.Sprintf("%s[%d]", f.Name, at)})
		}
	}
	return readings
}

// Columns lists how each column was read. In a wide table, neighbours of one kind share a line.
func (j *Job[T]) Columns() *cli.Listing {
	const wide = 100
	var list cli.Listing
	list.Addf("Column\tRead as\tDetails")
	for rest := j.columns; len(rest) > 0; {
		r, alike := rest[0], 1
		for len(j.columns) > wide && r.kind != "categories" && alike < len(rest) && rest[alike].kind == r.kind {
			alike++
		}
		if alike > 1 {
			r.name, r.detail = r.name+" … "+rest[alike-1].name, fmt.Sprint(alike, " columns")
		}
		list.Addf("%s\t%s\t%s", cli.Printable(r.name), r.kind, cli.Printable(r.detail))
		rest = rest[alike:]
	}
	for i, name := range j.names {
		detail := map[train.Loss]string{train.SquaredError: "amounts", train.BinaryCrossEntropy: "yes or no", train.CrossEntropy: "classes, " + some(j.classes)}[j.loss]
		if !j.isNew && len(j.names) > 1 {
			detail += ", for " + outputNames(j.model)[i]
		}
		list.Addf("%s\ttarget\t%s", cli.Printable(name), cli.Printable(detail))
	}
	list.Addf("")
	return &list
}
