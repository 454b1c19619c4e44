package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLineSize holds some 160,000 numbers as numpy.savetxt writes them.
const maxLineSize = 4 << 20

// headLines is how many lines decide a table's layout.
const headLines = 200

var errLongLine = fmt.Errorf("longer than the limit of %d MiB", maxLineSize>>20)

// excelHint matches the first line that some programs add for Excel's sake.
var excelHint = regexp.MustCompile(`^"?sep=."?$`)

// lineReader yields text as encoding/csv wants it: in UTF-8, each line ending
// in a line feed with no spaces before it.
type lineReader struct {
	scanner *bufio.Scanner
	count   int // lines scanned so far
	bare    int // the last of them that had delimiters but no values, or 0
	unread  bytes.Buffer
}

func newLineReader(r io.Reader) *lineReader {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLineSize+len("\r\n"))
	scanner.Split(splitLines)
	return &lineReader{scanner: scanner}
}

func (r *lineReader) Read(p []byte) (int, error) {
	if r.unread.Len() == 0 {
		if err := r.scan(); err != nil {
			return 0, err
		}
	}
	return r.unread.Read(p)
}

// peek returns the first lines without consuming them.
func (r *lineReader) peek() ([]byte, error) {
	for r.count < headLines && r.unread.Len() < 2*maxLineSize {
		if err := r.scan(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return r.unread.Bytes(), nil
}

// scan appends one line to r.unread.
func (r *lineReader) scan() error {
	// After a failed read, Scan offers the fragment before it as a last line.
	more, err := r.scanner.Scan(), r.scanner.Err()
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d: %w", r.count+1, errLongLine)
	case err != nil:
		return err
	case !more:
		return io.EOF
	}
	r.count++
	line := r.scanner.Bytes()
	if len(bytes.TrimLeft(line, delimiters+`"`)) == 0 && len(bytes.TrimLeft(line, ` "`)) > 0 {
		r.bare = r.count
	}
	if len(bytes.TrimSpace(line)) > 0 && (r.count > 1 || !excelHint.Match(line)) {
		r.unread.Write(bytes.TrimRight(line, " "))
	}
	return r.unread.WriteByte('\n')
}

// splitLines is bufio.ScanLines with the lone carriage return of Excel's
// "CSV (Macintosh)" as a third line ending.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	// On a long line, two searches are far faster than bytes.IndexAny.
	end := bytes.IndexByte(data, '\n')
	if cr := bytes.IndexByte(data[:cmp.Or(end+1, len(data))], '\r'); cr >= 0 {
		end = cr
	}
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, !atEOF && string(data[end:]) == "\r": // which may be half of a CRLF
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}
