package tokenizer

import (
	"sync/atomic"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// A class is a set of a character's properties.
//
// Python's tokenizers take each property from another library, and so from
// another version of Unicode. Models were trained on what those say, so we
// follow them, whichever version Go has.
type class uint16

const (
	space       class = 1 << iota
	control           // Unicode 8
	punctuation       // Unicode 8, and ASCII's symbols
	nonspacing        // Unicode 8
	mark              // Unicode 9
	decomposes        // Unicode 9: NFKD changes or may reorder it
	combines          // Unicode 9: NFC may join it to what precedes it
	letter            // Unicode 16
	number            // Unicode 16
	wordlike          // \w
	capital           // lower changes it
)

func is(r rune, c class) bool {
	page := classPages[r>>8].Load()
	if page == nil {
		page = classifyPage(r)
	}
	return page[r&255]&c != 0
}

// classPages holds the classes of 256 characters to a page, each filled on first use.
var classPages [unicode.MaxRune>>8 + 1]atomic.Pointer[[256]class]

func classifyPage(r rune) *[256]class {
	page := new([256]class)
	for i := range page {
		page[i] = classify(r&^255 + rune(i))
	}
	classPages[r>>8].Store(page)
	return page
}

func classify(r rune) (c class) {
	set := func(property class, has bool) {
		if has {
			c |= property
		}
	}
	set(space, unicode.IsSpace(r))
	set(capital, lower(r) != r)
	if unicode.Is(rangetable.Assigned("8.0.0"), r) {
		set(control, unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co))
		set(punctuation, unicode.IsPunct(r) || r < 0x80 && unicode.IsSymbol(r))
		set(nonspacing, unicode.Is(unicode.Mn, r))
	}
	if unicode.Is(rangetable.Assigned("9.0.0"), r) {
		p := norm.NFKD.PropertiesString(string(r))
		set(mark, unicode.IsMark(r))
		set(decomposes, p.CCC() != 0 || !norm.NFKD.IsNormalString(string(r)))
		set(combines, !norm.NFC.PropertiesString(string(r)).BoundaryBefore())
	}
	if unicode.Is(rangetable.Assigned("15.0.0"), r) {
		set(letter, unicode.IsLetter(r))
		set(number, unicode.IsNumber(r))
	}
	set(letter, within(r, lettersOf16))
	set(number, within(r, digitsOf16))
	set(wordlike, c&letter != 0 || within(r, digitsOf16) ||
		unicode.In(r, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc, unicode.Other_Alphabetic, unicode.Join_Control))

	// These have changed their category since.
	switch r {
	case 0x1734, 0x1171E:
		c |= nonspacing
	case 0x1885, 0x1886, 0xA9BD:
		c &^= nonspacing
	case 0x166D:
		c |= punctuation
	case 0x111C9:
		c = c&^(nonspacing|mark) | punctuation
	case 0x1CF2, 0x1CF3:
		c |= mark
	}
	return c
}

func within(r rune, ranges [][2]rune) bool {
	for _, bounds := range ranges {
		if r <= bounds[1] {
			return r >= bounds[0]
		}
	}
	return false
}

// What Unicode 15.1 and 16 added.
var (
	lettersOf16 = [][2]rune{
		{0x1C89, 0x1C8A}, {0xA7CB, 0xA7CD}, {0xA7DA, 0xA7DC}, {0x105C0, 0x105F3}, {0x10D4A, 0x10D65}, {0x10D6F, 0x10D85},
		{0x10EC2, 0x10EC4}, {0x11380, 0x11389}, {0x1138B, 0x1138B}, {0x1138E, 0x1138E}, {0x11390, 0x113B5}, {0x113B7, 0x113B7},
		{0x113D1, 0x113D1}, {0x113D3, 0x113D3}, {0x11BC0, 0x11BE0}, {0x13460, 0x143FA}, {0x16100, 0x1611D}, {0x16D40, 0x16D6C},
		{0x18CFF, 0x18CFF}, {0x1E5D0, 0x1E5ED}, {0x1E5F0, 0x1E5F0}, {0x2EBF0, 0x2EE5D},
	}
	digitsOf16 = [][2]rune{
		{0x10D40, 0x10D49}, {0x116D0, 0x116E3}, {0x11BF0, 0x11BF9}, {0x16130, 0x16139}, {0x16D70, 0x16D79}, {0x1CCF0, 0x1CCF9},
		{0x1E5F1, 0x1E5FA},
	}
)

// ideographs are what BERT takes for Chinese characters, and makes a word each.
var ideographs = [][2]rune{
	{0x3400, 0x4DBF}, {0x4E00, 0x9FFF}, {0xF900, 0xFAFF}, {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F},
}

// lower is unicode.ToLower as of Unicode 17.
func lower(r rune) rune {
	switch {
	case r == 0x1C89, r == 0xA7CC, r == 0xA7CE, r == 0xA7D2, r == 0xA7D4, r == 0xA7DA:
		return r + 1
	case r == 0xA7CB:
		return 0x264
	case r == 0xA7DC:
		return 0x19B
	case 0x10D50 <= r && r <= 0x10D65:
		return r + 0x20
	case 0x16EA0 <= r && r <= 0x16EB8:
		return r + 0x1B
	}
	return unicode.ToLower(r)
}
