package tokenizer

import "strings"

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

// leadingSpaces and trailingSpaces count U+0020 alone.
func leadingSpaces(text []char) (n int) {
	for n < len(text) && text[n].r == ' ' {
		n++
	}
	return n
}

func trailingSpaces(text []char) (n int) {
	for n < len(text) && text[len(text)-1-n].r == ' ' {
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

// spell returns the characters as UTF-8.
func spell(text []char) string {
	var b strings.Builder
	for _, c := range text {
		b.WriteRune(c.r)
	}
	return b.String()
}
