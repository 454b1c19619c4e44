package category

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fastforward/fastforward/forward"
)

// A Matcher finds the categories in one file, and notes what it does not find.
// Its notes are the same in whatever order goroutines come to the lines.
type Matcher struct {
	columns [][]column // by field
	isGap   func(text string) bool
}

type column struct {
	Vocabulary
	fillsGaps bool
	matched   atomic.Bool // some text was known

	sync.Mutex
	unknown         int64
	first, misspelt sighting
}

type sighting struct {
	line          int // 0 for none
	text, similar string
}

// NewMatcher takes a test for the text that stands for a missing value, unless the model knows it.
func NewMatcher(fields []forward.Field, known map[Place]Vocabulary, isGap func(text string) bool) *Matcher {
	m := &Matcher{columns: make([][]column, len(fields)), isGap: isGap}
	for f, field := range fields {
		if field.Type == forward.Text {
			m.columns[f] = make([]column, field.Width)
		}
		for i := range m.columns[f] {
			m.columns[f][i].Vocabulary, m.columns[f][i].fillsGaps = known[Place{f, i}], field.FillsGaps
		}
	}
	return m
}

// Match returns the model's spelling of some text, or "" for a missing value. It reports false for any other text.
func (m *Matcher) Match(at Place, text string, line int) (category string, ok bool) {
	c := &m.columns[at.Field][at.Column]
	if category, ok = c.Find(text); ok {
		if category != "" && !c.matched.Load() {
			c.matched.Store(true)
		}
		return category, true
	}
	if c.fillsGaps && m.isGap(strings.TrimSpace(text)) {
		return "", true
	}
	if len(c.loose) > 0 {
		c.note(sighting{line, text, c.loose[looseSpelling(text)]})
	}
	return "", false
}

func (c *column) note(s sighting) {
	c.Lock()
	defer c.Unlock()
	c.unknown++
	if c.first.line == 0 || s.line < c.first.line {
		c.first = s
	}
	if s.similar != "" && (c.misspelt.line == 0 || s.line < c.misspelt.line) {
		c.misspelt = s
	}
}

// Warnings describes the columns with text that is nearly a category, or with many values and no category at all.
func (m *Matcher) Warnings(name func(at Place, line int) string) (warnings []string) {
	const manyValues, mostWarnings = 20, 5
	for f := range m.columns {
		for i := range m.columns[f] {
			c := &m.columns[f][i]
			c.Lock()
			if s := c.misspelt; s.line > 0 {
				warnings = append(warnings, fmt.Sprintf("%s: the model does not know %.40q, though it knows %.40q", name(Place{f, i}, s.line), strings.TrimSpace(s.text), s.similar))
			} else if s := c.first; c.unknown >= manyValues && !c.matched.Load() {
				warnings = append(warnings, fmt.Sprintf("%s: the model knows neither %.40q nor any other of the %d values in this column; it knows values such as %.40q",
					name(Place{f, i}, s.line), s.text, c.unknown, slices.Min(slices.Collect(maps.Values(c.loose)))))
			}
			c.Unlock()
		}
	}
	return warnings[:min(len(warnings), mostWarnings)]
}
