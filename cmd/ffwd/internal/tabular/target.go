package tabular

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/train"
)

// A target is what a model should give for each row.
type target[T dot.Float] struct {
	names   []string // of the columns
	loss    train.Loss
	classes []string // with CrossEntropy
	want    []T
	width   int
}

func (t *target[T]) rows() int { return len(t.want) / t.width }

// means returns the mean of each element in some rows, which for classes is their share.
func (t *target[T]) means(rows []int) []float64 {
	means := make([]float64, t.width)
	for _, row := range rows {
		for i, x := range t.want[row*t.width:][:t.width] {
			means[i] += float64(x)
		}
	}
	for i := range means {
		means[i] /= float64(len(rows))
	}
	return means
}

// read appends the rows of another table.
func (t *target[T]) read(text *table.Text) error {
	columns, err := findColumns(text, t.names)
	if err != nil {
		return err
	}
	var more target[T]
	if t.loss == train.CrossEntropy {
		more, err = classTarget[T](text, columns[0], t.classes)
	} else {
		more, err = numberTarget[T](text, columns, t.loss)
	}
	t.want = append(t.want, more.want...)
	return err
}

// missingTarget returns a test for the rows that have none. "NA" can name a class among words, but among numbers it is a gap.
func missingTarget(text *table.Text, column int) func(row int) bool {
	hasWords := false
	for row := 0; row < text.Rows() && !hasWords; row++ {
		_, err := text.Number(row, column)
		hasWords = err != nil
	}
	return func(row int) bool {
		if hasWords {
			return text.Cell(row, column) == "" || text.IsMarkedMissing(row, column)
		}
		x, _ := text.Number(row, column)
		return math.IsNaN(x)
	}
}

func findColumns(text *table.Text, names []string) (columns []int, err error) {
	for _, name := range names {
		column, err := text.Column(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns, nil
}

// newTarget reads the target of a new model.
func newTarget(text *table.Text, columns []int, task string) (target[float32], error) {
	if task == "" && len(columns) == 1 {
		var err error
		if task, err = detectTask(text, columns[0]); err != nil {
			return target[float32]{}, err
		}
	}
	switch {
	case task != classify:
		return amountTarget(text, columns)
	case len(columns) > 1:
		return target[float32]{}, cli.Usagef("a new classifier has one --target")
	}
	classes := classesOf(text, columns[0])
	switch name := text.Names[columns[0]]; {
	case len(classes) < 2:
		return target[float32]{}, fmt.Errorf("the target %q has fewer than 2 different values", name)
	case len(classes) > fewValues && 2*len(classes) > text.Rows():
		return target[float32]{}, fmt.Errorf("the target %q has %d different values in %d rows, which is too many classes to learn", name, len(classes), text.Rows())
	}
	return classTarget[float32](text, columns[0], classes)
}

// amountTarget reads the target of a new regressor, whose outputs are float32.
func amountTarget(text *table.Text, columns []int) (target[float32], error) {
	for _, column := range columns {
		c, err := readColumn(text, column)
		if err == nil {
			err = c.checkPrecision()
		}
		if err != nil {
			return target[float32]{}, err
		}
	}
	return numberTarget[float32](text, columns, train.SquaredError)
}

// Whole numbers may be classes if they have up to fewValues different values, or in a long table up to manyValues.
const fewValues, manyValues = 20, 100

func detectTask(text *table.Text, column int) (string, error) {
	c, err := readColumn(text, column)
	if err != nil {
		return "", err
	}
	if c.words > 0 {
		const remedy = "--task classify"
		if err := cmp.Or(c.checkSpelling(remedy+" if they are classes"), c.checkMixture(remedy)); err != nil {
			return "", err
		}
		if n := len(classesOf(text, column)); n > manyValues && 2*n <= text.Rows() { // beyond that, no flag helps
			return "", cli.Usagef("the target %q has %d different texts, such as %.40q: pass %s if each is a class", c.name(), n, text.Cell(c.firstWord, column), remedy)
		}
		return classify, nil
	}
	if n := c.differentNumbers(); !c.fractions && n > 0 && n <= min(max(fewValues, int(math.Sqrt(float64(text.Rows())))), manyValues) {
		return "", cli.Usagef("the target %q is whole numbers with %d different values, which may be classes or amounts: pass --task classify or --task regress",
			text.Names[column], n)
	}
	return regress, nil
}

// className spells 1, 1.0 and 1e0 alike. Any other cell, such as 007, stays as it is.
func className(text *table.Text, row, column int) string {
	cell := text.Cell(row, column)
	if _, err := strconv.ParseInt(cell, 10, 64); err == nil {
		return cell
	}
	if x, err := text.Number(row, column); err == nil && x == math.Round(x) && math.Abs(x) < 1<<53 {
		return strconv.FormatInt(int64(x), 10)
	}
	return cell
}

// classesOf returns the different values of a column: whole numbers by size, and then the rest.
func classesOf(text *table.Text, column int) []string {
	sizes := map[string]float64{}
	for row := range text.Rows() {
		name := className(text, row, column)
		if n, err := strconv.ParseInt(name, 10, 64); err == nil {
			sizes[name] = float64(n)
		} else if name != "" {
			sizes[name] = math.Inf(1)
		}
	}
	classes := slices.Sorted(maps.Keys(sizes))
	slices.SortStableFunc(classes, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
	return classes
}

func classTarget[T dot.Float](text *table.Text, column int, classes []string) (target[T], error) {
	t := target[T]{names: []string{text.Names[column]}, loss: train.CrossEntropy, classes: classes, width: len(classes)}
	if int64(text.Rows())*int64(t.width) > 1<<30 {
		return t, fmt.Errorf("%d rows of %d classes are too many to hold in memory", text.Rows(), t.width)
	}
	positions := map[string]int{}
	for i, class := range classes {
		positions[class] = i
	}
	t.want = make([]T, text.Rows()*t.width)
	for row := range text.Rows() {
		cell := text.Cell(row, column)
		i, known := positions[cell]
		if !known {
			i, known = positions[className(text, row, column)]
		}
		if !known {
			return t, fmt.Errorf("%s: %.40q is not one of the model's classes: %.200s", text.Place(row, column), cell, strings.Join(classes, ", "))
		}
		t.want[row*t.width+i] = 1
	}
	return t, nil
}

func numberTarget[T dot.Float](text *table.Text, columns []int, loss train.Loss) (target[T], error) {
	t := target[T]{loss: loss, width: len(columns)}
	for _, column := range columns {
		t.names = append(t.names, text.Names[column])
	}
	for row := range text.Rows() {
		for _, column := range columns {
			x, err := text.Number(row, column)
			switch {
			case err != nil:
				return t, err
			case !graph.IsFinite(T(x)):
				return t, fmt.Errorf("%s: %v is too large to train on", text.Place(row, column), x)
			case loss == train.BinaryCrossEntropy && (x < 0 || x > 1):
				return t, fmt.Errorf("%s: %v is not from 0 to 1, as the target of a yes-or-no output must be", text.Place(row, column), x)
			}
			t.want = append(t.want, T(x))
		}
	}
	return t, nil
}
