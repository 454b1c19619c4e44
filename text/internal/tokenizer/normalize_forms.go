package tokenizer

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// decompose is NFD or NFKD. It gives package norm one character at a time,
// because norm loses offsets and breaks up runs of more than 30 marks.
func decompose(form norm.Form) normalizer {
	return func(s *Scanner, dst, src []char) []char {
		var encoded [utf8.UTFMax]byte
		for _, c := range src {
			if !is(c.r, decomposes) {
				dst = append(dst, c)
				continue
			}
			parts := form.Properties(utf8.AppendRune(encoded[:0], c.r)).Decomposition()
			if parts == nil { // Hangul, or a mark
				s.bytes = form.AppendString(s.bytes[:0], string(c.r))
				parts = s.bytes
			}
			for _, r := range string(parts) {
				dst = append(dst, c.as(r))
			}
		}
		for i := 0; i < len(dst); i++ {
			first := i
			for i < len(dst) && combiningClass(dst[i].r) != 0 {
				i++
			}
			if i-first > 1 {
				sortMarks(s, dst[:i], first)
			}
		}
		return dst
	}
}

// sortMarks puts the marks text[first:] in canonical order. As in Python, the offsets
// stay in theirs, and a mark that was split off a character shares those of the one before it.
func sortMarks(s *Scanner, text []char, first int) {
	splitOff := func(i int) bool { return i > 0 && text[i].start == text[i-1].start }
	for i := first; i < len(text); i++ {
		s.stack = append(s.stack, text[i])
		if splitOff(i) {
			s.stack[i-first].start = none
		}
	}
	slices.SortStableFunc(s.stack, func(a, b char) int { return cmp.Compare(combiningClass(a.r), combiningClass(b.r)) })
	from, next := max(first-1, 0), first
	for i, c := range s.stack {
		if c.start != none {
			for splitOff(next) {
				next++
			}
			from, next = next, next+1
		}
		s.stack[i] = text[from].as(c.r)
	}
	copy(text[first:], s.stack)
	s.stack = s.stack[:0]
}

func combiningClass(r rune) uint8 {
	if !is(r, decomposes) {
		return 0
	}
	var encoded [utf8.UTFMax]byte
	return norm.NFD.Properties(utf8.AppendRune(encoded[:0], r)).CCC()
}

// compose turns NFD into NFC, and NFKD into NFKC.
func compose(s *Scanner, dst, src []char) []char {
	starter := none
	for _, c := range src {
		order := combiningClass(c.r)
		if starter != none && is(c.r, combines) && (starter == len(dst)-1 || combiningClass(dst[len(dst)-1].r) < order) {
			s.bytes = norm.NFC.AppendString(s.bytes[:0], string([]rune{dst[starter].r, c.r}))
			if r, size := utf8.DecodeRune(s.bytes); size == len(s.bytes) {
				dst[starter].r = r
				continue
			}
		}
		if order == 0 {
			starter = len(dst)
		}
		dst = append(dst, c)
	}
	return dst
}
