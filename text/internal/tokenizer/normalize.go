package tokenizer

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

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
