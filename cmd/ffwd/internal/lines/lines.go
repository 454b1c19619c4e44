// Package lines gathers whole lines of text from a stream, as soon as it has them.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadSize is large enough for a good batch of wide rows.
const ReadSize = 1 << 20

// Decode returns the text of r as UTF-8, without a byte-order mark.
func Decode(r io.Reader) (*bufio.Reader, error) {
	buffered := bufio.NewReader(r)
	mark, err := buffered.Peek(3)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.HasPrefix(mark, []byte("\xff\xfe")) || bytes.HasPrefix(mark, []byte("\xfe\xff")):
		return bufio.NewReader(transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))), nil
	case string(mark) == "\ufeff": // UTF-8 bypasses the decoder, which would hand it on 4 KB at a time
		_, err = buffered.Discard(len(mark))
		return buffered, err
	}
	return buffered, nil
}

// A Buffer holds the lines that have been read. Its user consumes them by advancing Text and Line.
type Buffer struct {
	Text string // whole lines, each ending in a line feed
	Line int    // the number of the first of them
	Err  error  // what follows Text

	input   io.Reader
	longest int
	partial []byte // the start of a line whose end has not come yet
	afterCR bool   // the last byte read was a carriage return
}

// NewBuffer refuses a line of more than longest bytes.
func NewBuffer(r io.Reader, longest int) Buffer { return Buffer{Line: 1, input: r, longest: longest} }

// Fill adds to Text the lines that the input has ready, and waits for no more
// than one. It reports whether there was any.
func (b *Buffer) Fill() bool {
	for b.Err == nil {
		old := len(b.partial)
		buffer := slices.Grow(b.partial, ReadSize)
		var n int
		n, b.Err = b.input.Read(buffer[old : old+ReadSize])
		buffer = buffer[:old+b.unifyLineEnds(buffer[old:old+n])]
		if errors.Is(b.Err, io.EOF) && len(buffer) > 0 && buffer[len(buffer)-1] != '\n' {
			buffer = append(buffer, '\n')
		}
		rest, _, ended := bytes.Cut(buffer[old:], []byte("\n"))
		if old+len(rest) > b.longest {
			b.Err = fmt.Errorf("line %d: longer than the limit of %d MiB", b.Line+strings.Count(b.Text, "\n"), b.longest>>20)
			return false
		}
		if b.partial = buffer; ended {
			end := bytes.LastIndexByte(buffer, '\n') + 1
			b.Text += string(buffer[:end])
			b.partial = append(buffer[:0], buffer[end:]...)
			return true
		}
	}
	return false
}

// unifyLineEnds turns CRLF, and the lone CR of Excel's "CSV (Macintosh)", into
// line feeds. It works in place and returns the new length.
func (b *Buffer) unifyLineEnds(data []byte) (length int) {
	for rest := data; len(rest) > 0; {
		if b.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		}
		var line []byte
		line, rest, b.afterCR = bytes.Cut(rest, []byte("\r"))
		if length += copy(data[length:], line); b.afterCR {
			data[length] = '\n'
			length++
		}
	}
	return length
}
