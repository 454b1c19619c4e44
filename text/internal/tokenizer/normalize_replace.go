package tokenizer

import "slices"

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
