package tokenizer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// A stage takes some text, which is never empty, the rest of the way to tokens.
// A pre-tokenizer is a stage that hands each word to the next; the last is the model.
type stage func(s *Scanner, text []char)

type splitterSpec struct {
	Type          string
	Pretokenizers []splitterSpec

	AddPrefixSpace *bool `json:"add_prefix_space"`
	UseRegex       *bool `json:"use_regex"`

	Replacement   string
	PrependScheme string `json:"prepend_scheme"`
	Split         *bool
}

// flatten returns the pre-tokenizers of nested sequences in order.
func (spec splitterSpec) flatten() (all []splitterSpec) {
	if spec.Type != "Sequence" {
		return []splitterSpec{spec}
	}
	for _, inner := range spec.Pretokenizers {
		all = append(all, inner.flatten()...)
	}
	return all
}

func orTrue(b *bool) bool { return b == nil || *b }

// addSplitters puts the pre-tokenizers before the model.
func (t *Tokenizer) addSplitters(specs []splitterSpec, byteLevel bool) error {
	for i, spec := range slices.Backward(specs) {
		splitsAtSpaces := true
		switch spec.Type {
		case "BertPreTokenizer":
			t.pipeline = splitSpaces(splitPunctuation(t.pipeline))
		case "WhitespaceSplit":
			t.pipeline = splitSpaces(t.pipeline)
		case "Whitespace":
			t.pipeline = splitSpaces(splitSymbols(t.pipeline))
		case "Metaspace":
			marker, size := utf8.DecodeRuneInString(spec.Replacement)
			scheme := cmp.Or(spec.PrependScheme, "always")
			if size == 0 || size != len(spec.Replacement) || !slices.Contains([]string{"always", "first", "never"}, scheme) {
				return fmt.Errorf("the pre-tokenizer Metaspace cannot have the replacement %q and the prepend_scheme %q", spec.Replacement, scheme)
			}
			if splitsAtSpaces = orTrue(spec.Split); splitsAtSpaces {
				t.pipeline = splitBefore(marker, t.pipeline)
			}
			if scheme != "never" && orTrue(spec.AddPrefixSpace) {
				t.pipeline = beginWith(marker, scheme == "first", t.pipeline)
			}
			t.pipeline = markSpaces(marker, t.pipeline)
		case "ByteLevel":
			if !byteLevel || i != len(specs)-1 {
				return errors.New("the pre-tokenizer ByteLevel is only implemented directly before the model BPE")
			}
			if splitsAtSpaces = orTrue(spec.UseRegex); splitsAtSpaces {
				t.pipeline = splitLikeGPT2(t.pipeline)
			}
			if orTrue(spec.AddPrefixSpace) {
				t.pipeline = beginWith(' ', false, t.pipeline)
			}
		default:
			return fmt.Errorf("the pre-tokenizer %q is not implemented", spec.Type)
		}
		t.joinsWords = t.joinsWords || i == 0 && !splitsAtSpaces
	}
	if byteLevel && (len(specs) == 0 || specs[len(specs)-1].Type != "ByteLevel") {
		return errors.New("the model BPE is only implemented with the pre-tokenizer ByteLevel")
	}
	t.joinsWords = t.joinsWords || len(specs) == 0
	return nil
}

// splitBy makes a pre-tokenizer of a function that returns the length of the first word.
func splitBy(firstWord func(text []char) int, next stage) stage {
	return func(s *Scanner, text []char) {
		for len(text) > 0 {
			n := firstWord(text)
			next(s, text[:n])
			text = text[n:]
		}
	}
}

// splitSpaces drops the spaces.
func splitSpaces(next stage) stage {
	return func(s *Scanner, text []char) {
		for len(text) > 0 {
			n := leadingOther(text, space)
			if n > 0 {
				next(s, text[:n])
			}
			text = text[min(n+1, len(text)):]
		}
	}
}

// splitPunctuation makes each punctuation mark a word.
func splitPunctuation(next stage) stage {
	return splitBy(func(text []char) int { return max(leadingOther(text, punctuation), 1) }, next)
}

// splitSymbols is \w+|\W+.
func splitSymbols(next stage) stage {
	return splitBy(func(text []char) int { return max(leading(text, wordlike), leadingOther(text, wordlike)) }, next)
}

func splitBefore(marker rune, next stage) stage {
	return splitBy(func(text []char) int {
		n := 1
		for n < len(text) && text[n].r != marker {
			n++
		}
		return n
	}, next)
}

func markSpaces(marker rune, next stage) stage {
	return func(s *Scanner, text []char) {
		for i := range text {
			if text[i].r == ' ' {
				text[i].r = marker
			}
		}
		next(s, text)
	}
}

// beginWith puts a marker before what lacks it: everywhere, or only at the very start of the text.
func beginWith(marker rune, onlyFirst bool, next stage) stage {
	return func(s *Scanner, text []char) {
		if text[0].r == marker || onlyFirst && s.base+int(text[0].start) > 0 {
			next(s, text)
			return
		}
		top := len(s.stack)
		s.stack = append(append(s.stack, text[0].as(marker)), text...)
		next(s, s.stack[top:])
		s.stack = s.stack[:top]
	}
}

var contractions = []matcher{
	literal([]rune("'s")), literal([]rune("'t")), literal([]rune("'re")), literal([]rune("'ve")),
	literal([]rune("'m")), literal([]rune("'ll")), literal([]rune("'d")),
}

// splitLikeGPT2 is 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+.
func splitLikeGPT2(next stage) stage {
	return splitBy(func(text []char) int {
		if text[0].r == '\'' {
			for _, match := range contractions {
				if n := match(text); n > 0 {
					return n
				}
			}
		}
		lead := leadingSpaces(text[:1])
		if rest := text[lead:]; len(rest) > 0 && !is(rest[0].r, space) {
			return lead + max(leading(rest, letter), leading(rest, number), leadingOther(rest, space|letter|number))
		}
		n := leading(text, space)
		if n > 1 && n < len(text) {
			n-- // the last space may belong to the next word
		}
		return n
	}, next)
}
