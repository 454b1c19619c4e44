// Package jsonl reads and writes rows as JSON Lines: an object on each line,
// with a key for each field.
//
// A [Reader] cuts the text into chunks that any goroutine can parse. It has its
// own scanner because encoding/json takes many times as long over numbers, and
// refuses the NaN and Infinity that Python writes.
package jsonl

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/lines"
	"github.com/fastforward/fastforward/forward"
)

// maxLineSize holds an encoder's outputs for some 20,000 tokens.
const maxLineSize = 256 << 20

// Options describe the objects to read. Other keys are ignored.
type Options struct {
	Fields     []forward.Field
	Categories map[category.Place]category.Vocabulary // text that matches none is left exactly as it is
	Missing    []string                               // values that stand for null

	// Optional names the keys that a row may lack, which is then as if they were null.
	// A field can be null only if it fills gaps.
	Optional []string
	// Keep names the keys whose values are copied, as JSON. [Text] decodes those.
	Keep []string
}

// Recognize reports whether text starts as JSON does: with an object, or an array of objects or arrays.
func Recognize(text *bufio.Reader) bool {
	var start []byte
	for n := 1; len(start) < 2; n++ {
		head, err := text.Peek(n)
		if err != nil {
			return false
		}
		if c := head[n-1]; c > ' ' {
			start = append(start, c)
		}
	}
	return start[0] == '{' && strings.IndexByte(`"'}`, start[1]) >= 0 || start[0] == '[' && (start[1] == '{' || start[1] == '[')
}

// A Reader cuts lines into chunks.
type Reader struct {
	lines   lines.Buffer
	opts    Options
	keys    []key
	index   map[string]int // of each key
	matcher *category.Matcher
}

// A key is a field, a value to keep, or both.
type key struct {
	name        string
	field, kept int // -1 for none
	optional    bool
}

// Open takes text that [lines.Decode] has returned.
func Open(text io.Reader) *Source { return &Source{lines.NewBuffer(text, maxLineSize)} }

// A Source is text from which no row has been taken yet.
type Source struct{ lines lines.Buffer }

// FirstKeys returns the keys of the first row, as far as they can be read.
func (s *Source) FirstKeys() (keys []string) {
	for strings.TrimSpace(s.lines.Text) == "" && s.lines.Fill() {
	}
	line, _, _ := strings.Cut(strings.TrimSpace(s.lines.Text), "\n")
	first := scanner{text: line}
	_ = first.object(func(key string) error { // Parse will report any error
		keys = append(keys, key)
		return first.skipValue()
	})
	return keys
}

// NewReader reads the rows of a source.
func NewReader(source *Source, opts Options) *Reader {
	r := &Reader{lines: source.lines, opts: opts, index: map[string]int{}}
	r.matcher = category.NewMatcher(opts.Fields, opts.Categories, r.isMissing)
	keyNamed := func(name string) *key {
		if _, ok := r.index[name]; !ok {
			r.index[name], r.keys = len(r.keys), append(r.keys, key{name, -1, -1, slices.Contains(opts.Optional, name)})
		}
		return &r.keys[r.index[name]]
	}
	for i, field := range opts.Fields {
		keyNamed(field.Name).field = i
	}
	for i, name := range opts.Keep {
		keyNamed(name).kept = i
	}
	return r
}

func (r *Reader) isMissing(value string) bool {
	return len(r.opts.Missing) > 0 && category.IsOneOf(value, r.opts.Missing)
}

// A Chunk is some lines. Chunks can be parsed at once, and in any order.
type Chunk struct {
	reader *Reader
	text   string
	line   int
}

// Next returns a chunk of up to limit rows, which ends with the line that brings it to size bytes.
// After the last it returns io.EOF. It waits for input only while it has no line at all.
func (r *Reader) Next(limit, size int) (Chunk, error) {
	b := &r.lines
	if b.Text == "" && !b.Fill() {
		return Chunk{}, b.Err
	}
	count, end := 0, 0
	for ; count < limit && end < min(size, len(b.Text)); count++ {
		end += strings.IndexByte(b.Text[end:], '\n') + 1
	}
	chunk := Chunk{r, b.Text[:end], b.Line}
	b.Text, b.Line = b.Text[end:], b.Line+count
	return chunk, nil
}

// Place names a field on a line and, unless it is negative, one of the field's values, counted from 0.
func Place(line int, field string, value int) string {
	place := fmt.Sprintf("line %d, field %.80q", line, field)
	if value >= 0 {
		place += fmt.Sprint(", value ", value+1)
	}
	return place
}

// Warnings returns what was doubtful in the chunks that have been parsed.
func (r *Reader) Warnings() []string {
	return r.matcher.Warnings(func(at category.Place, line int) string { return Place(line, r.opts.Fields[at.Field].Name, -1) })
}
