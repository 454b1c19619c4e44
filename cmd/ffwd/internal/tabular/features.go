package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
)

// A feature is an input of a new model: numbers, or text with its categories.
type feature struct {
	name       string
	numbers    []float32
	cells      []string
	categories []string
}

// readFeatures reads the columns that are neither targets nor ignored, and says how it took each.
func (o Options) readFeatures(text *table.Text, targets []int, warn func([]string)) (features []feature, readings []reading, err error) {
	ignored, err := findColumns(text, o.Ignore)
	texts, textErr := findColumns(text, o.Text)
	numbers, numberErr := findColumns(text, o.Numbers)
	if err = cmp.Or(err, textErr, numberErr); err != nil {
		return nil, nil, err
	}
	var columns []*column
	for i, name := range text.Names {
		if slices.Contains(targets, i) || slices.Contains(ignored, i) {
			continue
		}
		if _, err := text.Column(name); err != nil || name == "" {
			return nil, nil, cmp.Or(err, fmt.Errorf("%s: the column has no name", text.Place(0, i)))
		}
		columns = append(columns, newColumn(text, i, slices.Contains(texts, i)))
	}
	for row := range text.Rows() { // in the order of memory
		for _, c := range columns {
			if err := c.read(row); err != nil {
				return nil, nil, err
			}
		}
	}
	for _, c := range columns {
		f, err := c.feature(slices.Contains(numbers, c.index))
		switch {
		case err != nil:
			return nil, nil, err
		case f.cells == nil && c.filled > 0:
			features, readings = append(features, f), append(readings, c.numberReading())
		case len(f.categories) > 0:
			features, readings = append(features, f), append(readings, f.categoryReading())
		default:
			warn([]string{fmt.Sprintf("the column %.40q is left out: it is empty, or text that never repeats", f.name)})
			readings = append(readings, reading{f.name, "left out", "it is empty, or text that never repeats"})
		}
	}
	for _, i := range ignored {
		readings = append(readings, reading{text.Names[i], "left out", "--ignore names it"})
	}
	if features == nil {
		return nil, nil, errors.New("there is no column to predict the target from")
	}
	return features, readings, nil
}

// feature refuses a column that would mislead, unless a flag has said how to take it.
func (c *column) feature(isNumbers bool) (feature, error) {
	f := feature{name: c.name()}
	switch {
	case isNumbers && c.words > 0:
		_, err := c.text.Number(c.firstWord, c.index)
		return f, err
	case c.isText || c.words > 0:
		f.cells, f.categories = c.categories()
		return f, cmp.Or(c.checkSpelling(fmt.Sprintf("--ignore %q, or --text %[1]q if they are categories", f.name)), c.checkMixture(fmt.Sprintf("--text %q", f.name)))
	case !isNumbers && c.countsRows():
		return f, fmt.Errorf("the column %.40q counts the rows, so a model would learn their order: pass --ignore %[1]q, or --numbers %[1]q if new rows have it and it matters", f.name)
	}
	if f.numbers = c.numbers; isNumbers {
		return f, nil
	}
	if err := c.checkPrecision(); err != nil {
		return f, fmt.Errorf("%w, or pass --ignore %q, or --numbers %[2]q to take it as it is", err, f.name)
	}
	return f, nil
}
