package table

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/lines"
)

const (
	// maxLineSize holds some 160,000 numbers as numpy.savetxt writes them.
	maxLineSize = 4 << 20
	// headLines is how many lines decide a table's layout.
	headLines = 200
)

// preamble matches the line that some programs add for Excel's sake.
var preamble = regexp.MustCompile(`^(?m:"?sep=."?$)?`)

// A Source is the text of a table, of which the first lines have been read.
type Source struct {
	lines.Buffer
	head string // the first lines of all
}

// Open reads the first lines of text that [lines.Decode] has returned.
func Open(text io.Reader) (*Source, error) {
	s := &Source{Buffer: lines.NewBuffer(text, maxLineSize)}
	end := 0
	for n := 0; n < headLines && end < 2*maxLineSize; n++ {
		if end == len(s.Text) && !s.Fill() {
			break
		}
		end += strings.IndexByte(s.Text[end:], '\n') + 1
	}
	if end == len(s.Text) && s.Err != nil && !errors.Is(s.Err, io.EOF) {
		return nil, s.Err
	}
	start := len(preamble.FindString(s.Text[:end]))
	s.Text, s.head = s.Text[start:], s.Text[start:end]
	if strings.IndexByte(s.head, 0) >= 0 {
		return nil, errors.New("this is not a text table: save it as CSV in UTF-8, as JSON Lines or as .npy")
	}
	if object := jsonLine.FindStringIndex(s.head); object != nil && !strings.ContainsAny(s.head[:object[0]], "\"\t") {
		return nil, fmt.Errorf("line %d is a JSON object, but JSON Lines can have nothing else before those", 1+strings.Count(s.head[:object[0]], "\n"))
	}
	return s, nil
}

// jsonLine matches an object on a line of its own, as it follows a comment or a Markdown fence.
var jsonLine = regexp.MustCompile(`(?m)^\{\s*"[^"\n]*"\s*:.*\}\s*$`)

// IsEmpty reports whether the first lines are blank.
func (s *Source) IsEmpty() bool { return strings.TrimSpace(s.head) == "" }

// take consumes up to limit whole records. It waits for input only while it has none.
func (s *Source) take(limit int, delimiter byte) (scanner, error) {
	for {
		ahead := scanner{text: s.Text, line: s.Line, delimiter: delimiter}
		taken := ahead
		for n := 0; n < limit && ahead.skip(); n++ {
		}
		if taken.text = s.Text[:len(s.Text)-len(ahead.text)]; taken.text != "" {
			s.Text, s.Line = ahead.text, ahead.line
			return taken, nil
		}
		// An unclosed quote must not gather the rest of the file into one cell.
		if len(s.Text) > maxLineSize {
			return scanner{}, fmt.Errorf("line %d: the row is longer than the limit of %d MiB: is a quote left open?", s.Line, maxLineSize>>20)
		}
		if s.Fill() {
			continue
		}
		if s.Text != "" && errors.Is(s.Err, io.EOF) {
			return scanner{}, fmt.Errorf("line %d: %w", s.Line, errOpenQuote)
		}
		return scanner{}, s.Err
	}
}
