package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Header says whether a table's first row names its columns.
type Header int

const (
	DetectHeader Header = iota
	WithHeader
	WithoutHeader
)

var (
	// placeholder matches the values that are spelt with letters, and a spreadsheet's errors.
	placeholder = regexp.MustCompile(`(?i)^([+-]?(nan|inf|infinity)|true|false|#.*[!?])$`)
	// pandasIndex matches the name that pandas gives an unnamed column it has read.
	pandasIndex = regexp.MustCompile(`^Unnamed: 0(\.\d+)?$`)
)

// findHeader returns the position in head of the record that names the
// columns, or -1. Whatever precedes it is a title.
func findHeader(head []record, opts Options) (int, error) {
	if opts.Header == WithoutHeader {
		return -1, nil
	}
	start := slices.IndexFunc(head, func(r record) bool { return r.isData(opts) })
	if start < 0 {
		start = len(head) - 1
	}
	// The names sought may be numbers, so the header may look like data.
	first, candidates := head[start], head[:start+1]
	if required := opts.required(); len(required) > 0 {
		return findNamed(candidates, required), nil
	}
	fits := func(r record) bool { return len(first.names()) <= len(r.names()) && len(r.names()) <= len(first.cells) }
	if i := slices.IndexFunc(candidates, func(r record) bool { return fits(r) && r.hasNames(opts.Names) }); i >= 0 {
		return i, nil
	}
	if opts.Header == DetectHeader && len(opts.Fields) > 0 && !slices.Contains(opts.isText(), false) {
		return 0, errors.New("the model takes only text, so the first line could be a header or data; pass --header or --no-header")
	}
	// Taking the first row of words leaves a second to be refused as data.
	if i := firstBest(candidates, func(r record) int { return r.widthIf(fits(r) && r.isNames(opts)) }); i >= 0 {
		return i, nil
	}
	if names, unnamed := first.names(), first.unnamed(); isSequence(names[unnamed:]) {
		// With pandas' index before it, the row is too wide to be data.
		if opts.Header == WithHeader || unnamed > 0 && len(names) > opts.width() {
			return start, nil
		}
		if below := head[start+1:]; unnamed == 0 && 2*countSequences(below) < len(below) {
			return 0, fmt.Errorf("line %d is ambiguous: unlike the rows below, it is whole numbers in order, as a header may be; pass --header or --no-header", first.line)
		}
	}
	if opts.Header == WithHeader {
		return slices.IndexFunc(head, fits), nil
	}
	// A header that does not fit is kept, so that the mismatch is reported.
	return firstBest(head[:start], func(r record) int { return r.widthIf(r.isNames(opts)) }), nil
}

// findNamed returns the first record with the most of the given names, or
// failing that the widest, for an error to quote.
func findNamed(records []record, names []string) int {
	if i := firstBest(records, namesIn(names)); i >= 0 {
		return i
	}
	return firstBest(records, record.filled)
}

// namesIn counts how many of the names a record holds.
func namesIn(names []string) func(record) int {
	isWanted := oneOf(names)
	return func(r record) int { return r.count(isWanted) }
}

// firstBest returns the first record with the highest positive score, or -1.
func firstBest(records []record, score func(record) int) int {
	best, highest := -1, 0
	for i, r := range records {
		if s := score(r); s > highest {
			best, highest = i, s
		}
	}
	return best
}

func (r record) widthIf(condition bool) int {
	if !condition {
		return 0
	}
	return len(r.names())
}

// isData reports whether the record can be neither a title nor, without doubt,
// a header: it is mostly numbers or, where rows hold text too, wide and has one.
func (r record) isData(opts Options) bool {
	numbers := r.count(isNumeral)
	switch {
	case r.isComment() || numbers == 0:
		return false
	case opts.hasText() && len(opts.Fields) > 0:
		return len(r.cells) >= opts.width()
	}
	return 2*numbers > r.filled()
}

// hasNames reports whether the record has all the names, and is more than
// numbers: classes may be numbered, and then follow a "label" column.
func (r record) hasNames(names []string) bool {
	return r.count(isNumeral) < r.filled() && r.holds(names)
}

func (r record) holds(names []string) bool {
	if len(names) == 0 || len(r.cells) < len(names) {
		return false
	}
	isThere := oneOf(r.cells)
	return !slices.ContainsFunc(names, func(name string) bool { return !isThere(name) })
}

// isNames reports whether the record can be a header of words. A row whose
// numbers are all missing is words too, but has them only in columns of text.
func (r record) isNames(opts Options) bool {
	isText := opts.isText()
	if !slices.Contains(isText, true) || len(r.cells) != len(isText) {
		return r.isWords()
	}
	for i, cell := range r.cells {
		if !isText[i] && isWord(cell) {
			return r.isWords()
		}
	}
	return false
}

// isWords reports whether the record is words and no number: a row of numbers
// with a mistake in it must be refused, not skipped as a header.
func (r record) isWords() bool {
	if r.isComment() || r.count(isNumeral) > 0 {
		return false
	}
	lone := r.filled() == 1
	return slices.ContainsFunc(r.cells, func(cell string) bool {
		return isWord(cell) && (!lone || !strings.ContainsAny(cell[:1], "0123456789+-."))
	})
}

func isWord(cell string) bool {
	return strings.ContainsFunc(cell, unicode.IsLetter) && !isNumeral(cell) && !special.MatchString(cell) &&
		!placeholder.MatchString(cell) && !missing.MatchString(cell)
}

// isSequence reports whether cells are whole numbers that strictly rise or
// fall, such as years, wavelengths or pandas' default names, the shortest of
// which is a lone 0.
func isSequence(cells []string) bool {
	var last int64
	direction := 0
	for i, cell := range cells {
		n, err := strconv.ParseInt(cell, 10, 64)
		step := cmp.Compare(n, last)
		if i == 1 {
			direction = step
		}
		if err != nil || i > 0 && (step == 0 || step != direction) {
			return false
		}
		last = n
	}
	return len(cells) > 1 || len(cells) == 1 && last == 0
}

func countSequences(records []record) (n int) {
	for _, r := range records {
		if isSequence(r.names()) {
			n++
		}
	}
	return n
}

// unnamed counts the leading cells that head an index rather than a feature.
func (r record) unnamed() int {
	return max(0, slices.IndexFunc(r.names(), func(name string) bool { return name != "" && !pandasIndex.MatchString(name) }))
}

// names returns the cells of a header, without the empty ones at its end and
// without the "#" that numpy.savetxt sets apart at its start.
func (r record) names() []string {
	names := r.cells
	if r.spaced && names[0] == "#" {
		names = names[1:]
	}
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names
}
