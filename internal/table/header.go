package table

import (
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
	// placeholder matches what programs write for a missing or infinite value.
	placeholder = regexp.MustCompile(`(?i)^([+-]?(nan|inf|infinity)|na|n/a|<na>|null|none|#.*[!?]|#n/a)$`)
	// pandasIndex matches the name that pandas gives an unnamed column it has read.
	pandasIndex = regexp.MustCompile(`^Unnamed: 0(\.\d+)?$`)
)

// findHeader returns the position in head of the record that names the
// columns, or -1. Whatever precedes it is a title.
func findHeader(head []record, opts Options) (int, error) {
	if opts.Header == WithoutHeader {
		return -1, nil
	}
	start := slices.IndexFunc(head, record.isData)
	if start < 0 {
		start = len(head) - 1
	}
	if len(opts.Columns) > 0 {
		// The names sought may be numbers, so the header may look like data.
		return findNamed(head[:start+1], opts.Columns), nil
	}
	// Taking the first row of words leaves a second to be refused as data.
	first := head[start]
	fits := func(r record) bool { return len(r.names()) == len(first.names()) }
	if i := slices.IndexFunc(head[:start+1], func(r record) bool { return r.isWords() && fits(r) }); i >= 0 {
		return i, nil
	}
	if _, err := locate(opts.Names, first.names()); err == nil && len(opts.Names) > 0 && first.count(isWord) > 0 {
		return start, nil // numbered classes after a "label" column
	}
	if names, unnamed := first.names(), first.unnamed(); countsFromZero(names[unnamed:]) {
		if opts.Header == WithHeader || unnamed > 0 && len(names) > opts.Width {
			return start, nil
		}
		if unnamed == 0 && len(names) == opts.Width {
			return 0, fmt.Errorf("line %d is ambiguous: it counts from 0 like pandas' default header, but could be data; pass --header or --no-header", first.line)
		}
	}
	if opts.Header == WithHeader {
		return slices.IndexFunc(head, fits), nil
	}
	// A header that does not fit is kept, so that the mismatch is reported.
	return firstBest(head[:start], func(r record) int {
		if !r.isWords() {
			return 0
		}
		return r.filled()
	}), nil
}

// findNamed returns the first record with the most of the given names, or
// failing that the widest, for an error to quote.
func findNamed(records []record, names []string) int {
	isWanted := oneOf(names)
	if i := firstBest(records, func(r record) int { return r.count(isWanted) }); i >= 0 {
		return i
	}
	return firstBest(records, record.filled)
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

// isData reports whether most of the record is numbers, so that it can be
// neither a title nor, without doubt, a header.
func (r record) isData() bool {
	return !r.isComment() && 2*r.count(numeral.MatchString) > r.filled()
}

// isWords reports whether the record can only be names: a row of numbers
// with a mistake in it must be refused, not skipped as a header.
func (r record) isWords() bool {
	if r.isComment() || r.count(numeral.MatchString) > 0 {
		return false
	}
	lone := r.filled() == 1
	return slices.ContainsFunc(r.cells, func(cell string) bool {
		return isWord(cell) && (!lone || !strings.ContainsAny(cell[:1], "0123456789+-."))
	})
}

func isWord(cell string) bool {
	return strings.ContainsFunc(cell, unicode.IsLetter) && !numeral.MatchString(cell) && !placeholder.MatchString(cell)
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

func countsFromZero(cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}
