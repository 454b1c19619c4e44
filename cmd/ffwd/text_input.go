package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/jsonl"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/lines"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/npy"
	"github.com/fastforward/fastforward/text"
)

// textColumns are the usual names of a text and of the second of a pair.
var textColumns = []string{"text", "pair"}

// A textReader reads texts or pairs from lines, a table or JSON Lines.
type textReader struct {
	*rows[float32]
	query   *string
	isTable bool
	paired  bool // every row is a pair, even if its second text is empty
	keep    int  // the columns that the user keeps
}

// A textBatch is some rows of input.
type textBatch struct {
	pairs  []text.Pair // the Second is "" for a single text
	paired bool        // as in a textReader
	lines  []int
	kept   [][]string // by column
}

// readTexts takes a file for a table by its name or by the flags, since any line could be a text.
func readTexts(in *input, flags textFlags, tables tableFlags, keep []string) (*textReader, error) {
	if len(tables.Columns) > 2 || len(tables.Columns) == 2 && flags.Query != nil {
		return nil, cli.Usagef("--columns takes a column of texts or, without --query, two of pairs")
	}
	decoded, err := lines.Decode(in)
	if err != nil {
		return nil, in.named(err)
	}
	if head, _ := decoded.Peek(decoded.Buffered()); strings.HasPrefix(string(head), npy.Magic) {
		return nil, in.named(errors.New("a text model needs texts, not a .npy array"))
	}
	r, opts := &textReader{query: flags.Query, keep: len(keep)}, tables.options()
	opts.Keep = keep
	var source rowSource[float32]
	switch kind := extension(in.name); {
	case !flags.Lines && (kind == ".jsonl" || kind == ".ndjson" || kind != ".txt" && kind != ".csv" && kind != ".tsv" && jsonl.Recognize(decoded)):
		source = r.openJSON(in, decoded, &opts)
	case !flags.Lines && (kind == ".csv" || kind == ".tsv" || len(opts.Columns)+len(keep) > 0 || tables.Header != nil || opts.Delimiter != 0):
		source, err = r.openTable(in, decoded, &opts)
	case len(opts.Columns)+len(keep) > 0:
		err = cli.Usagef("--columns and --keep need a table or JSON Lines, not --lines")
	default:
		source, opts.Fields = &lineSource{in, lines.NewBuffer(decoded, 1<<30)}, textFields(textColumns[:1])
	}
	r.rows = newRows(source, opts)
	return r, err
}

func textFields(names []string) (fields []forward.Field) {
	for i, name := range names {
		fields = append(fields, forward.Field{Name: name, Type: forward.Text, Offset: i, Width: 1, FillsGaps: true})
	}
	return fields
}

func (r *textReader) openJSON(in *input, decoded *bufio.Reader, opts *table.Options) rowSource[float32] {
	source, keys, optional := jsonl.Open(decoded), opts.Columns, []string(nil)
	if r.paired = len(keys) == 2; keys == nil {
		keys, optional, r.paired = textColumns, textColumns[1:], slices.Contains(source.FirstKeys(), textColumns[1])
	}
	opts.Fields = textFields(keys)
	opts.Fields[0].FillsGaps = false // null is no text
	return &jsonSource[float32]{in, jsonl.NewReader(source, jsonl.Options{Fields: opts.Fields, Optional: optional, Keep: opts.Keep}), opts.Fields}
}

func (r *textReader) openTable(in *input, decoded *bufio.Reader, opts *table.Options) (rowSource[float32], error) {
	source, err := table.Open(decoded)
	if err != nil {
		return nil, in.named(err)
	}
	if extension(in.name) == ".tsv" && opts.Delimiter == 0 {
		opts.Delimiter = '\t'
	}
	if opts.Columns == nil {
		opts.Columns = textColumns[:1]
		header, named := source.FirstRow(*opts, textColumns[0])
		if !named {
			return nil, cli.Usagef("%s has no column named %q: name one with --columns, or take whole lines with --lines", in.name, textColumns[0])
		}
		if slices.ContainsFunc(header, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), textColumns[1]) }) {
			opts.Columns = textColumns
		}
	}
	// The texts are read as kept columns, which are not trimmed, and in which "NA" is a text like any other.
	r.isTable, r.paired = true, len(opts.Columns) == 2
	opts.Fields, opts.Keep = textFields(opts.Columns), slices.Concat(opts.Keep, opts.Columns)
	return newRowSource[float32](contents{input: in, text: source}, *opts)
}

// next returns up to limit rows, and with an error those before the faulty one. After the last it returns io.EOF.
func (r *textReader) next(limit int) (textBatch, error) {
	r.Resize(0)
	err := r.readMore(limit)
	if errors.Is(err, io.EOF) {
		r.source.finish()
	}
	b := textBatch{paired: r.paired || r.query != nil, lines: slices.Clone(r.Lines), kept: make([][]string, r.keep)}
	for row := range r.Count {
		kept := r.Kept.Texts[row*r.Kept.Width:][:r.Kept.Width]
		var texts [2]string
		for i, field := range r.Fields {
			if texts[i] = field.Texts[row]; r.isTable {
				texts[i] = kept[r.keep+i]
			}
		}
		if r.query != nil && texts[1] != "" {
			return b, fmt.Errorf("%s: the row is a pair already, so it cannot take --query", r.source.place(r.Lines[row], wholeRow))
		}
		if r.query != nil {
			texts = [2]string{*r.query, texts[0]}
		}
		b.pairs = append(b.pairs, text.Pair{First: texts[0], Second: texts[1]})
		for i := range b.kept {
			b.kept[i] = append(b.kept[i], kept[i])
		}
	}
	return b, err
}

// each calls use on every batch.
func (r *textReader) each(limit int, use func(textBatch) error) error {
	for {
		b, readErr := r.next(limit)
		if len(b.pairs) > 0 {
			if err := use(b); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}

// A lineSource takes every line as a text, an empty one too, so that results line up with the input.
type lineSource struct {
	in *input
	lines.Buffer
}

func (s *lineSource) next(limit int) (piece[float32], error) {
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
