package tokenizer

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A char is a character on its way to a token, with the bytes of the chunk that it came from.
type char struct {
	r          rune
	start, end int32
}

// as returns another character from the same bytes.
func (c char) as(r rune) char { return char{r, c.start, c.end} }

// appendAs appends the characters of text, all from c's bytes.
func (c char) appendAs(dst []char, text string) []char {
	for _, r := range text {
		dst = append(dst, c.as(r))
	}
	return dst
}

// A normalizer appends src, rewritten, to the empty dst.
type normalizer func(s *Scanner, dst, src []char) []char

type normalizerSpec struct {
	Type        string
	Normalizers []normalizerSpec

	CleanText    bool  `json:"clean_text"`
	Chinese      bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`
	Lowercase    bool

	StripLeft  bool `json:"strip_left"`
	StripRight bool `json:"strip_right"`

	Pattern struct{ String, Regex string }
	Content string
	Prepend string

	Charsmap []byte `json:"precompiled_charsmap"`
}

func (t *Tokenizer) addNormalizer(spec normalizerSpec) error {
	add := func(wanted bool, steps ...normalizer) {
		if wanted {
			t.normalizers = append(t.normalizers, steps...)
		}
	}
	switch spec.Type {
	case "Sequence":
		for _, step := range spec.Normalizers {
			if err := t.addNormalizer(step); err != nil {
				return err
			}
		}
	case "BertNormalizer":
		add(spec.CleanText, clean)
		add(spec.Chinese, isolateIdeographs)
		add(*cmp.Or(spec.StripAccents, &spec.Lowercase), decompose(norm.NFD), remove(nonspacing))
		add(spec.Lowercase, lowercase)
	case "Lowercase":
		add(true, lowercase)
	case "StripAccents":
		add(true, remove(mark))
	case "NFD", "NFC":
		add(true, decompose(norm.NFD))
		add(spec.Type == "NFC", compose)
	case "NFKD", "NFKC":
		add(true, decompose(norm.NFKD))
		add(spec.Type == "NFKC", compose)
	case "Strip":
		add(true, strip(spec.StripLeft, spec.StripRight))
	case "Prepend":
		add(true, prepend(spec.Prepend))
	case "Replace":
		match := knownExpressions[spec.Pattern.Regex]
		if text := spec.Pattern.String; text != "" {
			match = literal([]rune(text))
		}
		if match == nil {
			return fmt.Errorf("the normalizer Replace is not implemented for the expression %q", spec.Pattern.Regex)
		}
		replacesSpaces := match([]char{{r: ' '}}) > 0 && spec.Content != " "
		t.joinsWords = t.joinsWords || replacesSpaces || spansWords(spec.Pattern.String)
		add(true, replace(match, spec.Content))
	case "Precompiled":
		if len(spec.Charsmap) > 0 {
			table, err := newCharsmap(spec.Charsmap)
			add(err == nil, table.normalize)
			return err
		}
	default:
		return fmt.Errorf("the normalizer %q is not implemented", spec.Type)
	}
	return nil
}

// clean drops control characters and makes all white space plain spaces.
func clean(_ *Scanner, dst, src []char) []char {
	for _, c := range src {
		switch {
		case c.r == '\t', c.r == '\n', c.r == '\r':
			c.r = ' '
		case c.r == utf8.RuneError, is(c.r, control):
			continue
		case is(c.r, space):
			c.r = ' '
		}
		dst = append(dst, c)
	}
	return dst
}

func isolateIdeographs(_ *Scanner, dst, src []char) []char {
	for _, c := range src {
		if within(c.r, ideographs) {
			dst = append(dst, c.as(' '), c, c.as(' '))
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

func lowercase(_ *Scanner, dst, src []char) []char {
	for _, c := range src {
		switch {
		case !is(c.r, capital):
			dst = append(dst, c)
		case c.r == 'İ':
			dst = append(dst, c.as('i'), c.as('\u0307'))
		default:
			dst = append(dst, c.as(lower(c.r)))
		}
	}
	return dst
}

func remove(unwanted class) normalizer {
	return func(_ *Scanner, dst, src []char) []char {
		for _, c := range src {
			if !is(c.r, unwanted) {
				dst = append(dst, c)
			}
		}
		return dst
	}
}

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

func strip(left, right bool) normalizer {
	return func(s *Scanner, dst, src []char) []char {
		if left && s.atStart {
			src = src[leading(src, space):]
		}
		if right && s.atEnd {
			src = src[:len(src)-trailing(src, space)]
		}
		return append(dst, src...)
	}
}

func prepend(prefix string) normalizer {
	return func(s *Scanner, dst, src []char) []char {
		if s.atStart && len(src) > 0 {
			dst = src[0].appendAs(dst, prefix)
		}
		return append(dst, src...)
	}
}

// A matcher returns the length of the match at the start of text, or 0.
type matcher func(text []char) int

// knownExpressions are those that transformers writes when it converts a
// SentencePiece model. Go's regexp would read \s otherwise than Python's tokenizers.
var knownExpressions = map[string]matcher{
	` {2,}`: func(text []char) int { return atLeastTwo(leadingSpaces(text)) },
	`\s+`:   func(text []char) int { return leading(text, space) },
	`\s{2,}|[\n\r\t]`: func(text []char) int {
		if r := text[0].r; r == '\n' || r == '\r' || r == '\t' {
			return leading(text, space)
		}
		return atLeastTwo(leading(text, space))
	},
}

func atLeastTwo(n int) int {
	if n < 2 {
		return 0
	}
	return n
}

func literal(pattern []rune) matcher {
	return func(text []char) int {
		if len(text) < len(pattern) || !slices.EqualFunc(text[:len(pattern)], pattern, func(c char, r rune) bool { return c.r == r }) {
			return 0
		}
		return len(pattern)
	}
}

func replace(match matcher, content string) normalizer {
	return func(_ *Scanner, dst, src []char) []char {
		for len(src) > 0 {
			if n := match(src); n > 0 {
				dst, src = src[n-1].appendAs(dst, content), src[n:]
			} else {
				dst, src = append(dst, src[0]), src[1:]
			}
		}
		return dst
	}
}

// leading counts the characters of a class at the start of text.
func leading(text []char, c class) (n int) {
	for n < len(text) && is(text[n].r, c) {
		n++
	}
	return n
}

// leadingOther counts the characters at the start of text that are not of a class.
func leadingOther(text []char, c class) (n int) {
	for n < len(text) && !is(text[n].r, c) {
		n++
	}
	return n
}

func leadingSpaces(text []char) (n int) {
	for n < len(text) && text[n].r == ' ' {
		n++
	}
	return n
}

func trailing(text []char, c class) (n int) {
	for n < len(text) && is(text[len(text)-1-n].r, c) {
		n++
	}
	return n
}
