package main

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/lines"
)

// A lineSource takes every line as a text, an empty one too, so that results line up with the input.
type lineSource struct {
	in *input
	lines.Buffer
}

func (s *lineSource) next(limit int) (decoder[float32], error) {
	if s.Text == "" && !s.Fill() {
		return nil, s.in.named(s.Err)
	}
	var texts []string
	first := s.Line
	for ; s.Text != "" && len(texts) < limit; s.Line++ {
		line, rest, _ := strings.Cut(s.Text, "\n")
		texts, s.Text = append(texts, line), rest
	}
	return func(rows *batch.Rows[float32]) error {
		for i, line := range texts {
			if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
				return fmt.Errorf("%s: this is not text in UTF-8: save the file in that encoding", s.place(first+i, wholeRow))
			}
			row := rows.Count
			rows.Resize(row + 1)
			rows.Fields[0].Texts[row], rows.Lines[row] = line, first+i
		}
		return nil
	}, nil
}

func (s *lineSource) place(line int, _ category.Place) string {
	return fmt.Sprintf("%s: line %d", s.in.name, line)
}

func (s *lineSource) finish() {}
