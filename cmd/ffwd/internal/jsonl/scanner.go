package jsonl

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A scanner reads the JSON on one line.
type scanner struct {
	text string
	at   int
}

// peek skips spaces and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c != ' ' && c != '\t' {
			return c
		}
	}
	return 0
}

// take consumes c if it comes next.
func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) expected(what string) error {
	if s.peek(); s.at == len(s.text) {
		return fmt.Errorf("the line ends where %s must follow: each row needs to be whole on one line", what)
	}
	return fmt.Errorf("%.20q stands where %s must", s.text[s.at:], what)
}

// object reads a line that is one object. For each key it calls value, which consumes what follows the colon.
func (s *scanner) object(value func(key string) error) error {
	switch {
	case s.peek() == '[':
		return errors.New(`this is an array, but each line must be an object, as pandas' to_json(orient="records", lines=True) writes`)
	case !s.take('{'):
		return s.expected("an object")
	}
	for more := !s.take('}'); more; {
		if s.peek() != '"' {
			return s.expected("a key in double quotes")
		}
		key, err := s.string()
		if err != nil {
			return err
		}
		if !s.take(':') {
			return s.expected("a colon")
		}
		if err := value(key); err != nil {
			return err
		}
		if more = s.take(','); !more && !s.take('}') {
			return s.expected(`a comma or "}"`)
		}
	}
	if s.peek(); s.at < len(s.text) {
		return s.expected("the end of the line")
	}
	return nil
}

// quoted consumes the string that comes next, and returns it with its quotes and escapes.
func (s *scanner) quoted() (string, error) {
	start := s.at
	for at := start + 1; at < len(s.text); at++ {
		switch s.text[at] {
		case '\\':
			at++
		case '"':
			s.at = at + 1
			return s.text[start:s.at], nil
		}
	}
	s.at = len(s.text)
	return "", s.expected("a closing quote")
}

// string consumes the string that comes next. Without escapes, it shares the memory of the line.
func (s *scanner) string() (string, error) {
	quoted, err := s.quoted()
	switch {
	case err != nil:
		return "", err
	case !utf8.ValidString(quoted):
		return "", notUTF8(quoted)
	case strings.IndexByte(quoted, '\\') < 0:
		return quoted[1 : len(quoted)-1], nil
	}
	var text string
	err = json.Unmarshal([]byte(quoted), &text)
	return text, err
}

func notUTF8(text string) error {
	return fmt.Errorf("%.40q is not UTF-8: save the file in that encoding", text)
}

var endsWord = [256]bool{' ': true, '\t': true, ',': true, ':': true, '"': true, '[': true, ']': true, '{': true, '}': true}

// word consumes a number, true, false or null. It is empty if something else comes next.
func (s *scanner) word() string {
	text, n := s.text[s.at:], 0
	for n < len(text) && !endsWord[text[n]] {
		n++
	}
	s.at += n
	return text[:n]
}

// skipValue finds the end of a value, without checking what lies within its brackets.
func (s *scanner) skipValue() error {
	for depth := 0; ; {
		switch c := s.peek(); {
		case c == '"':
			if _, err := s.quoted(); err != nil {
				return err
			}
		case c == '[' || c == '{':
			s.at, depth = s.at+1, depth+1
		case depth > 0 && (c == ']' || c == '}'):
			s.at, depth = s.at+1, depth-1
		case depth > 0 && (c == ',' || c == ':'):
			s.at++
		case s.word() == "":
			return s.expected("a value")
		}
		if depth == 0 {
			return nil
		}
	}
}
