package table

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A vocabulary is the text that a model knows. A model may ignore any other,
// so a stray space or capital would go unnoticed.
type vocabulary struct {
	spellings map[string]string // the categories, under themselves and their plain spellings
	gists     map[string]string // and under their gists
}

func newVocabulary(categories []string) vocabulary {
	v := vocabulary{map[string]string{}, map[string]string{}}
	for _, category := range categories {
		v.spellings[plainSpelling(category)], v.gists[gist(category)] = category, category
	}
	// A category always finds itself, even if another has the same plain spelling.
	for _, category := range categories {
		v.spellings[category] = category
	}
	delete(v.gists, "")
	return v
}

// plainSpelling drops differences that cannot be seen.
func plainSpelling(text string) string { return norm.NFC.String(strings.TrimSpace(text)) }

// gist drops case, width and punctuation too. These may matter, so it only serves to warn.
func gist(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(text))
}

// category reads a cell of text. Where gaps are allowed, a missing value is "".
// For text that the model does not know, similar is any that it does and that is nearly the same.
func (v vocabulary) category(cell string, gaps bool) (text, similar string, err error) {
	if !gaps && !isFilled(cell) {
		return "", "", errEmptyCell
	}
	if known, ok := v.spellings[cell]; ok {
		return known, "", nil
	}
	if known, ok := v.spellings[plainSpelling(cell)]; ok {
		return known, "", nil
	}
	if cell = strings.TrimSpace(cell); gaps && missing.MatchString(cell) {
		return "", "", nil
	}
	return cell, v.gists[gist(cell)], checkEncoding(cell)
}

func checkEncoding(cell string) error {
	if !utf8.ValidString(cell) {
		return fmt.Errorf("%.40q is not UTF-8: save the table in that encoding", cell)
	}
	return nil
}
