package main

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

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

// A textStream gives texts or pairs from lines, a table or JSON Lines, with a field for each.
type textStream struct {
	*stream[float32]
	pairing
	isTable bool
}

// A pairing says how rows make pairs of texts.
type pairing struct {
	query  *string // goes before each text
	always bool    // every row is a pair, even if its second text is empty
}

// openTexts takes a file for a table by its name or by the flags, since any line could be a text.
func openTexts(in *input, flags textFlags, tables tableFlags, keep []string) (*textStream, error) {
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
	s, opts := &textStream{pairing: pairing{query: flags.Query}}, tables.options()
	opts.Keep = keep
	switch kind := extension(in.name); {
	case !flags.Lines && (isJSONLines(kind) || kind != ".txt" && kind != ".csv" && kind != ".tsv" && jsonl.Recognize(decoded)):
		s.openJSON(in, decoded, opts)
	case !flags.Lines && (kind == ".csv" || kind == ".tsv" || len(opts.Columns)+len(keep) > 0 || tables.Header != nil || opts.Delimiter != 0):
		err = s.openTable(in, decoded, opts)
	case len(opts.Columns)+len(keep) > 0:
		err = cli.Usagef("--columns and --keep need a table or JSON Lines, not --lines")
	default:
		s.stream = &stream[float32]{rowSource: &lineSource{in, lines.NewBuffer(decoded, 1<<30)}, fields: textFields(textColumns[:1])}
	}
	return s, err
}

func textFields(names []string) (fields []forward.Field) {
	for i, name := range names {
		fields = append(fields, forward.Field{Name: name, Type: forward.Text, Offset: i, Width: 1, FillsGaps: true})
	}
	return fields
}

func (s *textStream) openJSON(in *input, decoded *bufio.Reader, opts table.Options) {
	source, keys, optional := jsonl.Open(decoded), opts.Columns, []string(nil)
	if s.always = len(keys) == 2; keys == nil {
		keys, optional, s.always = textColumns, textColumns[1:], slices.Contains(source.FirstKeys(), textColumns[1])
	}
	fields := textFields(keys)
	fields[0].FillsGaps = false // null is no text
	reader := jsonl.NewReader(source, jsonl.Options{Fields: fields, Optional: optional, Keep: opts.Keep})
	s.stream = &stream[float32]{&jsonSource[float32]{in, reader, fields}, fields, opts.Keep}
}

func (s *textStream) openTable(in *input, decoded *bufio.Reader, opts table.Options) error {
	source, err := table.Open(decoded)
	if err != nil {
		return in.named(err)
	}
	if extension(in.name) == ".tsv" && opts.Delimiter == 0 {
		opts.Delimiter = '\t'
	}
	if opts.Columns == nil {
		opts.Columns = textColumns[:1]
		header, named := source.FirstRow(opts, textColumns[0])
		if !named {
			return cli.Usagef("%s has no column named %q: name one with --columns, or take whole lines with --lines", in.name, textColumns[0])
		}
		if slices.ContainsFunc(header, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), textColumns[1]) }) {
			opts.Columns = textColumns
		}
	}
	s.isTable, s.always = true, len(opts.Columns) == 2
	opts.Fields, opts.Verbatim = textFields(opts.Columns), true
	s.stream, err = newStream[float32](contents{input: in, text: source}, opts)
	return err
}

// A textBatch is what a text model runs on.
type textBatch struct {
	pairs  []text.Pair // the Second is "" for a single text
	paired bool        // even then it is a pair
}

// batch returns the texts of some rows, and with an error those before the faulty one.
func (p pairing) batch(in *rows[float32]) (textBatch, error) {
	b := textBatch{paired: p.always || p.query != nil}
	for row := range in.Count {
		pair := text.Pair{First: in.Fields[0].Texts[row]}
		if len(in.Fields) > 1 {
			pair.Second = in.Fields[1].Texts[row]
		}
		if p.query != nil && pair.Second != "" {
			return b, fmt.Errorf("%s: the row is a pair already, so it cannot take --query", in.source.place(in.Lines[row], wholeRow))
		}
		if p.query != nil {
			pair = text.Pair{First: *p.query, Second: pair.First}
		}
		b.pairs = append(b.pairs, pair)
	}
	return b, nil
}

// readBatch reads all the texts as one batch.
func (s *textStream) readBatch() (textBatch, error) {
	all, err := s.readAll(textsPerThread)
	if err != nil {
		return textBatch{}, err
	}
	return s.batch(all)
}
