// Package cli holds what all of the commands need in order to talk to their user.
package cli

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

// Printable spells out the characters that could command a terminal or
// reorder what it shows.
func Printable(text string) string { return spellOut(text, IsControl) }

// PrintableCell keeps the line breaks and tabs that a quoted cell can hold.
func PrintableCell(text string) string {
	return spellOut(text, func(r rune) bool { return IsControl(r) && r != '\n' && r != '\t' })
}

// IsControl reports whether r is such a character.
func IsControl(r rune) bool {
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

// IsTerminal reports whether a stream is one.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// A Listing gathers lines whose tab-separated cells are printed in columns.
type Listing struct{ text strings.Builder }

// Addf adds a line.
func (l *Listing) Addf(format string, args ...any) {
	fmt.Fprintf(&l.text, format+"\n", args...)
}

// Print writes the lines.
func (l *Listing) Print(w io.Writer) error {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(columns, l.text.String()); err != nil {
		return err
	}
	return columns.Flush()
}
