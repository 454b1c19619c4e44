package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxLineSize holds some 160,000 numbers as numpy.savetxt writes them.
	maxLineSize = 4 << 20
	// readSize is large enough for a good batch of wide rows.
	readSize = 1 << 20
	// headLines is how many lines decide a table's layout.
	headLines = 200
)

var errLongLine = fmt.Errorf("longer than the limit of %d MiB", maxLineSize>>20)

// preamble matches a byte-order mark, and the line that some programs add for Excel's sake.
var preamble = regexp.MustCompile(`^\x{feff}?(?m:"?sep=."?$)?`)

// A Source is the text of a table, of which the first lines have been read.
type Source struct {
	input   io.Reader
	partial []byte // the start of a line whose end has not come yet
	afterCR bool   // the last byte read was a carriage return
	err     error  // what follows text

	text string // whole lines that are not yet consumed, each ending in a line feed
	line int    // the number of the first of them
	head string // the first lines of all
}

// Open reads the first lines of r.
func Open(r io.Reader) (*Source, error) {
	buffered := bufio.NewReader(r)
	s := &Source{input: buffered, line: 1}
	mark, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// UTF-8 bypasses the decoder, which would hand it on 4 KB at a time.
	if string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		s.input = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	end := 0
	for lines := 0; lines < headLines && end < 2*maxLineSize; lines++ {
		if end == len(s.text) && !s.fill() {
			break
		}
		end += strings.IndexByte(s.text[end:], '\n') + 1
	}
	if end == len(s.text) && s.err != nil && !errors.Is(s.err, io.EOF) {
		return nil, s.err
	}
	start := len(preamble.FindString(s.text[:end]))
	s.text, s.head = s.text[start:], s.text[start:end]
	if strings.IndexByte(s.head, 0) >= 0 {
		return nil, errors.New("this is not a text table: save it as CSV in UTF-8, or as .npy")
	}
	return s, nil
}

// fill adds to text the lines that the input has ready, and waits for no more
// than one. It reports whether there was any.
func (s *Source) fill() bool {
	for s.err == nil {
		old := len(s.partial)
		buffer := slices.Grow(s.partial, readSize)
		var n int
		n, s.err = s.input.Read(buffer[old : old+readSize])
		buffer = buffer[:old+s.unifyLineEnds(buffer[old:old+n])]
		if errors.Is(s.err, io.EOF) && len(buffer) > 0 && buffer[len(buffer)-1] != '\n' {
			buffer = append(buffer, '\n')
		}
		rest, _, ended := bytes.Cut(buffer[old:], []byte("\n"))
		if old+len(rest) > maxLineSize {
			s.err = fmt.Errorf("line %d: %w", s.line+strings.Count(s.text, "\n"), errLongLine)
			return false
		}
		if s.partial = buffer; ended {
			end := bytes.LastIndexByte(buffer, '\n') + 1
			s.text += string(buffer[:end])
			s.partial = append(buffer[:0], buffer[end:]...)
			return true
		}
	}
	return false
}

// unifyLineEnds turns CRLF, and the lone CR of Excel's "CSV (Macintosh)", into
// line feeds. It works in place and returns the new length.
func (s *Source) unifyLineEnds(data []byte) (length int) {
	for rest := data; len(rest) > 0; {
		if s.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		}
		var line []byte
		line, rest, s.afterCR = bytes.Cut(rest, []byte("\r"))
		if length += copy(data[length:], line); s.afterCR {
			data[length] = '\n'
			length++
		}
	}
	return length
}

// take consumes up to limit whole records. It waits for input only while it has none.
func (s *Source) take(limit int, delimiter byte) (scanner, error) {
	for {
		ahead := scanner{text: s.text, line: s.line, delimiter: delimiter}
		taken := ahead
		for n := 0; n < limit && ahead.skip(); n++ {
		}
		if taken.text = s.text[:len(s.text)-len(ahead.text)]; taken.text != "" {
			s.text, s.line = ahead.text, ahead.line
			return taken, nil
		}
		// An unclosed quote must not gather the rest of the file into one cell.
		if len(s.text) > maxLineSize {
			return scanner{}, fmt.Errorf("line %d: the row is %w: is a quote left open?", s.line, errLongLine)
		}
		if s.fill() {
			continue
		}
		if s.text != "" && errors.Is(s.err, io.EOF) {
			return scanner{}, fmt.Errorf("line %d: %w", s.line, errOpenQuote)
		}
		return scanner{}, s.err
	}
}
