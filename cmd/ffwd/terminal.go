package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
)

// printable spells out the characters that could command a terminal or
// reorder what it shows.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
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
