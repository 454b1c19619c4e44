package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// printable spells out the characters that could command a terminal or
// reorder what it shows.
func printable(text string) string { return spellOut(text, isControl) }

// printableCell keeps the line breaks and tabs that a quoted cell can hold.
func printableCell(text string) string {
	return spellOut(text, func(r rune) bool { return isControl(r) && r != '\n' && r != '\t' })
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r)
}

func spellOut(text string, unsafe func(rune) bool) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if unsafe(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// A listing gathers lines whose tab-separated cells are printed in columns.
type listing struct{ text strings.Builder }

func (l *listing) addf(format string, args ...any) {
	fmt.Fprintf(&l.text, format+"\n", args...)
}

func (l *listing) print(w io.Writer) error {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(columns, l.text.String()); err != nil {
		return err
	}
	return columns.Flush()
}
