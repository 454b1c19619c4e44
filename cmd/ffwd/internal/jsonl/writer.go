package jsonl

import (
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// infinity stands in for the word that JSON lacks. Python and JavaScript read it as that.
const infinity = "1e999"

// A Form says how a field is written.
type Form uint8

// The forms.
const (
	Array    Form = iota // its elements, nested as [Shape] says if it has an open axis
	Booleans             // an array of true and false
	Single               // its one element
	Verbatim             // its one element, which is text that holds JSON
)

// A Member is a key of each object, and its values.
type Member[T dot.Float] struct {
	Key    string
	Form   Form
	Values batch.Values[T]
}

// AppendRows appends a line for each of count rows. NaN is written as null.
func AppendRows[T dot.Float](text []byte, count int, members []Member[T]) []byte {
	keys := make([][]byte, len(members))
	for i, m := range members {
		keys[i] = append(AppendString(nil, m.Key), ':')
	}
	for row := range count {
		text = append(text, '{')
		for i := range members {
			if i > 0 {
				text = append(text, ',')
			}
			text = members[i].appendRow(append(text, keys[i]...), row)
		}
		text = append(text, "}\n"...)
	}
	return text
}

func (m *Member[T]) appendRow(text []byte, row int) []byte {
	switch m.Form {
	case Verbatim:
		return appendHarmless(text, m.Values.Texts[row])
	case Single:
		return m.appendElement(text, row)
	}
	v, shape := &m.Values, make([]int, 0, 4)
	runs := max(v.Runs, 1)
	if v.Axis == "" {
		return m.appendArray(text, v.Start(row), append(shape, v.Width))
	}
	if runs > 1 {
		shape = append(shape, runs)
	}
	if shape = append(shape, v.Lengths[row]); v.InnerAxis != "" {
		shape = append(shape, v.InnerLengths[row])
	}
	if v.Width > runs {
		shape = append(shape, v.Width/runs)
	}
	return m.appendArray(text, v.Start(row), shape)
}

func (m *Member[T]) appendArray(text []byte, first int, shape []int) []byte {
	text = append(text, '[')
	for i := range shape[0] {
		if i > 0 {
			text = append(text, ',')
		}
		if len(shape) == 1 {
			text = m.appendElement(text, first+i)
		} else {
			text = m.appendArray(text, first+i*product(shape[1:]), shape[1:])
		}
	}
	return append(text, ']')
}

func (m *Member[T]) appendElement(text []byte, i int) []byte {
	v := &m.Values
	var x float64
	switch v.Type {
	case forward.Text:
		return AppendString(text, v.Texts[i])
	case forward.Float:
		x = float64(v.Floats[i])
	default:
		x = float64(v.Ints[i])
	}
	switch {
	case math.IsNaN(x):
		return append(text, "null"...)
	case m.Form == Booleans:
		return strconv.AppendBool(text, x != 0)
	case math.IsInf(x, 1):
		return append(text, infinity...)
	case math.IsInf(x, -1):
		return append(text, "-"+infinity...)
	}
	return v.AppendNumber(text, i)
}

// AppendString appends s in quotes.
func AppendString(text []byte, s string) []byte {
	text = append(text, '"')
	for _, r := range s {
		switch r {
		case '"', '\\':
			text = append(text, '\\', byte(r))
		case '\n':
			text = append(text, `\n`...)
		case '\t':
			text = append(text, `\t`...)
		default:
			text = appendRune(text, r)
		}
	}
	return append(text, '"')
}

// appendHarmless appends valid JSON. Within that, a tab can only lie between values, and other control characters only within strings.
func appendHarmless(text []byte, value string) []byte {
	for _, r := range value {
		if r != '\t' {
			text = appendRune(text, r)
		}
	}
	return text
}

// appendRune escapes what could command a terminal, and what some readers take for the end of a line.
func appendRune(text []byte, r rune) []byte {
	if cli.IsControl(r) || r == '\u2028' || r == '\u2029' {
		return fmt.Appendf(text, `\u%04x`, r)
	}
	return utf8.AppendRune(text, r)
}
