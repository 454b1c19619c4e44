package jsonl

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// Parse appends the rows of a chunk. After an error, rows ends just before the faulty one.
func Parse[T dot.Float](rows *batch.Rows[T], c Chunk) error {
	p := parser[T]{Reader: c.reader, rows: rows, line: c.line, lastSeen: make([]int, len(c.reader.keys))}
	for line := range strings.Lines(c.text) {
		if line = strings.TrimSpace(line); line != "" {
			p.scanner = scanner{text: line}
			if err := p.row(); err != nil {
				rows.Resize(rows.Count)
				return err
			}
		}
		p.line++
	}
	return nil
}

type parser[T dot.Float] struct {
	*Reader
	scanner
	rows     *batch.Rows[T]
	line     int
	lastSeen []int // for each key, the last line that had it

	// These describe the value at hand.
	field int
	count int   // its elements so far
	shape []int // the length of its arrays at each depth; -1 until the first has ended
}

// A fieldError has its place already.
type fieldError struct{ error }

func (p *parser[T]) fault(key string, value int, err error) error {
	return fieldError{fmt.Errorf("%s: %w", Place(p.line, key, value), err)}
}

func (p *parser[T]) row() error {
	p.rows.Kept.Resize(p.rows.Count + 1)
	if err := p.object(p.member); errors.As(err, new(fieldError)) {
		return err
	} else if err != nil {
		return fmt.Errorf("line %d: %w", p.line, err)
	}
	for i, k := range p.keys {
		switch {
		case p.lastSeen[i] == p.line:
		case k.optional:
			p.scanner = scanner{text: "null"}
			if err := p.member(k.name); err != nil {
				return err
			}
		case k.field >= 0 && p.opts.Fields[k.field].FillsGaps:
			return p.fault(k.name, -1, errors.New("the row has no such key; write null for a missing value"))
		default:
			return p.fault(k.name, -1, errors.New("the row has no such key"))
		}
	}
	p.rows.Count, p.rows.Lines = p.rows.Count+1, append(p.rows.Lines, p.line)
	return nil
}

// member reads the value of one key.
func (p *parser[T]) member(name string) (err error) {
	i, wanted := p.index[name]
	if wanted && p.lastSeen[i] == p.line {
		return p.fault(name, -1, errors.New("the row has this key twice"))
	}
	p.peek()
	start := p.at
	if wanted && p.keys[i].field >= 0 {
		err = p.value(p.keys[i].field)
	} else {
		err = p.skipValue()
	}
	if wanted && err == nil {
		if p.lastSeen[i] = p.line; p.keys[i].kept >= 0 {
			p.rows.Kept.Texts[p.rows.Count*p.rows.Kept.Width+p.keys[i].kept], err = kept(p.text[start:p.at])
		}
	}
	if err != nil && !errors.As(err, new(fieldError)) {
		return p.fault(name, -1, err)
	}
	return err
}

// value appends one row of a field.
func (p *parser[T]) value(field int) error {
	v := &p.rows.Fields[field]
	p.field, p.count, p.shape = field, 0, p.shape[:0]
	if err := p.array(v, 0); err != nil {
		return err
	}
	if v.Axis != "" {
		return p.addSteps(v)
	}
	if p.count != v.Width {
		return fmt.Errorf("the number of values is %d, but the model needs %d", p.count, v.Width)
	}
	return nil
}

// addSteps notes the length of a row with an open axis. Pairs of steps count as one long axis.
func (p *parser[T]) addSteps(v *batch.Values[T]) error {
	runs, axes := max(v.Runs, 1), 1
	if v.InnerAxis != "" {
		axes = 2
	}
	if p.count%v.Width != 0 {
		return fmt.Errorf("the number of values is %d, but the model needs %d for each step", p.count, v.Width)
	}
	// Nested arrays show whether the steps are where the model has them.
	fits := len(p.shape) <= 1 || p.count == 0
	for i := 0; i+axes <= len(p.shape); i++ {
		fits = fits || product(p.shape[:i]) == runs && product(p.shape[i+axes:]) == v.Width/runs
	}
	if !fits {
		return fmt.Errorf("the arrays have the shape %s, but the model needs %s", strings.ReplaceAll(fmt.Sprint(p.shape), " ", ", "), Shape(v.Field))
	}
	v.AddLength(p.count/v.Width, 1)
	return nil
}

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}

// Shape describes the arrays of a field with an open axis, as in "[tokens, 384]".
func Shape(f forward.Field) string {
	runs := max(f.Runs, 1)
	sizes := []string{strconv.Itoa(runs), f.Axis, f.InnerAxis, strconv.Itoa(f.Width / runs)}
	return "[" + strings.Join(slices.DeleteFunc(sizes, func(size string) bool { return size == "1" || size == "" }), ", ") + "]"
}

// maxDepth is more axes than any tensor has.
const maxDepth = 32

var errRagged = errors.New("the arrays within it differ in length or depth")

// array reads an element or, recursively, an array.
func (p *parser[T]) array(v *batch.Values[T], depth int) error {
	if !p.take('[') {
		if depth != len(p.shape) {
			return errRagged
		}
		return p.element(v)
	}
	switch {
	case depth < len(p.shape):
	case p.count > 0:
		return errRagged
	case depth == maxDepth:
		return fmt.Errorf("arrays are nested more than %d deep", maxDepth)
	default:
		p.shape = append(p.shape, -1)
	}
	length := 0
	for more := !p.take(']'); more; length++ {
		if err := p.array(v, depth+1); err != nil {
			return err
		}
		if more = p.take(','); !more && !p.take(']') {
			return p.expected(`a comma or "]"`)
		}
	}
	if p.shape[depth] >= 0 && p.shape[depth] != length {
		return errRagged
	}
	p.shape[depth] = length
	return nil
}

func (p *parser[T]) element(v *batch.Values[T]) (err error) {
	var text string
	isString := p.peek() == '"'
	if isString {
		text, err = p.string()
	} else if text = p.word(); text == "" {
		err = p.expected("a number, a boolean or a string")
	}
	switch {
	case err != nil:
	case !isString && text == "null", v.Type != forward.Text && p.isMissing(text), v.Type == forward.Text && !isString && text == "NaN":
		err = appendGap(v, text)
	case v.Type == forward.Float && isString && v.FillsGaps && table.IsMissing(text):
		err = appendGap(v, text)
	case v.Type == forward.Text:
		err = p.appendText(v, text, isString)
	default:
		err = appendNumber(v, text)
	}
	if p.count++; err == nil {
		return nil
	}
	if len(p.shape) == 0 {
		return err
	}
	return p.fault(v.Name, p.count-1, err)
}

func appendGap[T dot.Float](v *batch.Values[T], mark string) error {
	switch {
	case !v.FillsGaps:
		return fmt.Errorf("%.40s is a missing value, which the model does not fill", mark)
	case v.Type == forward.Text:
		v.Texts = append(v.Texts, "")
	default:
		v.Floats = append(v.Floats, T(math.NaN()))
	}
	return nil
}

// appendText takes a number or a boolean for the category of that spelling, as a table would.
func (p *parser[T]) appendText(v *batch.Values[T], text string, isString bool) error {
	at := category.Place{Field: p.field, Column: p.count % v.Width}
	if spellings, isBool := booleans[text]; !isString && isBool {
		for _, spelling := range spellings {
			if _, known := p.opts.Categories[at].Find(spelling); known {
				text = spelling
			}
		}
	} else if !isString {
		if _, err := table.ParseFloat[float64](text); err != nil {
			return fmt.Errorf("%.40q needs double quotes", text)
		}
	}
	if known, ok := p.matcher.Match(at, text, p.line); ok {
		text = known
	}
	v.Texts = append(v.Texts, text)
	return nil
}

// booleans holds how spreadsheets, pandas and JSON spell them.
var booleans = map[string][]string{"true": {"TRUE", "True", "true"}, "false": {"FALSE", "False", "false"}}

// appendNumber also reads what a string holds, since that is how JSON carries large integers.
func appendNumber[T dot.Float](v *batch.Values[T], text string) error {
	switch text {
	case "true":
		text = "1"
	case "false":
		text = "0"
	case infinity, "-" + infinity:
		text = strings.Replace(text, infinity, "inf", 1)
	}
	if v.Type == forward.Float {
		x, err := table.ParseFloat[T](text)
		v.Floats = append(v.Floats, x)
		return err
	}
	n, err := table.ParseInt(text)
	if v.Ints = append(v.Ints, n); v.Type == forward.Bool && (err != nil || n != 0 && n != 1) {
		return fmt.Errorf("%.40q is not true, false, 1 or 0", text)
	}
	return err
}
