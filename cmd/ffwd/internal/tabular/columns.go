package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
)

// A column is what the cells of one column have shown so far.
type column struct {
	text   *table.Text
	index  int
	isText bool // whatever its cells look like

	numbers       []float32 // NaN for a gap or a word
	filled, words int       // cells that are not gaps, and those of them that are not numbers
	firstWord     int       // its row
	oneWord       bool      // the words are all the same

	low, high float64 // of the numbers
	rounding  float64 // the most that float32 has changed one of them
	fractions bool    // some are not whole
}

func newColumn(text *table.Text, index int, isText bool) *column {
	return &column{text: text, index: index, isText: isText, numbers: make([]float32, 0, text.Rows()), low: math.Inf(1), high: math.Inf(-1)}
}

// readColumn reads all of one column.
func readColumn(text *table.Text, index int) (*column, error) {
	c := newColumn(text, index, false)
	for row := range text.Rows() {
		if err := c.read(row); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *column) name() string { return c.text.Names[c.index] }

func (c *column) read(row int) error {
	if c.isText {
		return nil
	}
	x, err := c.text.Number(row, c.index)
	switch {
	case err == nil && math.IsInf(float64(float32(x)), 0):
		return fmt.Errorf("%s: %v is too large to train on", c.text.Place(row, c.index), x)
	case err == nil && !math.IsNaN(x):
		c.low, c.high, c.rounding = min(c.low, x), max(c.high, x), max(c.rounding, math.Abs(x-float64(float32(x))))
		c.fractions = c.fractions || x != math.Round(x)
	case err == nil:
	case !errors.Is(err, table.ErrNotNumber):
		return err
	default:
		if x, c.words = math.NaN(), c.words+1; c.words == 1 {
			c.firstWord, c.oneWord = row, true
		}
		c.oneWord = c.oneWord && c.text.Cell(row, c.index) == c.text.Cell(c.firstWord, c.index)
	}
	if c.numbers = append(c.numbers, float32(x)); err != nil || !math.IsNaN(x) {
		c.filled++
	}
	return nil
}

// differentNumbers counts them as they were before rounding.
func (c *column) differentNumbers() int {
	seen := map[float64]bool{}
	for row := range c.text.Rows() {
		if x, err := c.text.Number(row, c.index); err == nil && !math.IsNaN(x) {
			seen[x] = true
		}
	}
	return len(seen)
}

// checkMixture keeps a typo, or a mark for gaps such as "?", from turning a column of numbers into categories.
func (c *column) checkMixture(remedy string) error {
	if c.words == 0 || 2*c.words >= c.filled && (!c.oneWord || c.differentNumbers() <= fewValues) {
		return nil
	}
	return fmt.Errorf("%s: %.40q is a word among numbers: mend it, name it with --missing if it marks a gap, or pass %s if the column holds categories",
		c.text.Place(c.firstWord, c.index), c.text.Cell(c.firstWord, c.index), remedy)
}

// checkPrecision reports numbers that are so close together for their size that float32 would blur them.
func (c *column) checkPrecision() error {
	if c.high > c.low && c.rounding > (c.high-c.low)/100 {
		return fmt.Errorf("the column %.40q runs from %v to %v, which float32 can hardly tell apart: subtract the first from it", c.name(), c.low, c.high)
	}
	return nil
}

// maxCategories bounds the inputs that one column of text adds to the first layer.
const maxCategories = 1000

// categories returns the cells, and the commonest of those that occur more than
// once. From a cell that occurs once, a network could only learn its row by heart.
func (c *column) categories() (cells, common []string) {
	counts, spellings := map[string]int{}, map[string]string{}
	for row := range c.text.Rows() {
		cell := c.text.Cell(row, c.index)
		plain, known := spellings[cell]
		if !known {
			plain = strings.Clone(category.Plain(cell)) // so that the table's text can be freed
			spellings[cell] = plain
		}
		counts[plain]++
		cells = append(cells, plain)
	}
	common = slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(cell string) bool { return counts[cell] < 2 })
	slices.SortStableFunc(common, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	return cells, common[:min(len(common), maxCategories)]
}

// moments returns the mean and the standard deviation of every stride-th value that is not NaN.
func moments[T dot.Float](values []T, stride int) (mean, deviation float64) {
	var count, squares float64
	for i := 0; i < len(values); i += stride {
		if x := float64(values[i]); !math.IsNaN(x) {
			count, mean = count+1, mean+x
		}
	}
	mean /= count
	for i := 0; i < len(values); i += stride {
		if d := float64(values[i]) - mean; !math.IsNaN(d) {
			squares += float64(d * d) // converted, or arm64 would fuse it and train other bits
		}
	}
	return mean, math.Sqrt(squares / count)
}
