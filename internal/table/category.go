package table

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A vocabulary maps text to the way that a model spells it. A model may ignore
// a category that it does not know, so a stray space would go unnoticed.
type vocabulary map[string]string

func newVocabulary(categories []string) vocabulary {
	v := make(vocabulary, len(categories))
	for _, category := range categories {
		v[plainSpelling(category)] = category
	}
	// A category always finds itself, even if another has the same plain spelling.
	for _, category := range categories {
		v[category] = category
	}
	return v
}

// plainSpelling drops differences that cannot be seen.
func plainSpelling(text string) string { return norm.NFC.String(strings.TrimSpace(text)) }

// category reads a cell of text. Where gaps are allowed, a missing value is "".
func (v vocabulary) category(cell string, gaps bool) (string, error) {
	if known, ok := v[cell]; ok && (gaps || isFilled(cell)) {
		return known, nil
	}
	if err := checkEncoding(cell); err != nil {
		return "", err
	}
	cell = strings.TrimSpace(cell)
	known, ok := v[plainSpelling(cell)]
	switch {
	case cell == "" && !gaps:
		return "", errEmptyCell
	case ok:
		return known, nil
	case gaps && missing.MatchString(cell):
		return "", nil
	}
	return cell, nil
}

func checkEncoding(cell string) error {
	if !utf8.ValidString(cell) {
		return fmt.Errorf("%.40q is not UTF-8: save the table in that encoding", cell)
	}
	return nil
}
