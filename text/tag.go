package text

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/fastforward/fastforward/text/internal/tokenizer"
)

// An Entity is a part of a text, such as a name.
type Entity struct {
	Label      string  // without its "B-" or "I-"
	Score      float32 // the mean of its words' probabilities
	Start, End int     // in bytes: it is text[Start:End]
}

// Tag returns the entities of each text, as transformers' pipeline groups them. With
// WordPiece, a word has the label of its first token (the strategy "first"); other
// tokenizers do not mark where words end, so each token has its own ("simple").
//
// Tag never cuts a text. It reads a long one in windows that overlap, and uses no prompt.
func (m *Model) Tag(ctx context.Context, texts []string) ([][]Entity, error) {
	if err := m.require(Tags); err != nil {
		return nil, err
	}
	entities := make([][]Entity, len(texts))
	var scanner tokenizer.Scanner
	return unlessFailed(entities, m.inBatches(ctx, func(b *batch) (err error) {
		for i := 0; i < len(texts) && err == nil; i++ {
			scanner.Reset(m.tokenizer, texts[i], tokenizer.BoundedChunk)
			err = b.addWindows(i, &scanner, &grouper{text: texts[i], entities: &entities[i]})
		}
		return err
	}))
}

// addWindows adds a text as rows that overlap. Only the middle of each counts,
// so that a token is labelled with some context on both sides.
func (b *batch) addWindows(index int, s *tokenizer.Scanner, g *grouper) error {
	template := b.tokenizer.Single
	room, lead := b.length-template.Specials(), slices.IndexFunc(template, func(slot tokenizer.Slot) bool { return slot.Text == 0 })
	margin := room / 8
	for from := 0; ; from = margin {
		for len(s.Tokens) <= room && !s.Done() {
			if err := b.ctx.Err(); err != nil {
				return err
			}
			s.Next()
		}
		window, last := s.Tokens[:min(room, len(s.Tokens))], len(s.Tokens) <= room
		to := len(window)
		if !last {
			to -= margin
		}
		counted := slices.Clone(window[from:to])
		receive := func(logits []float32) error {
			width := len(b.folder.Labels)
			return b.label(g, counted, logits[(lead+from)*width:][:len(counted)*width])
		}
		if err := b.add(row{index, receive}, tokenizer.Encoding{Template: template, Texts: [2][]tokenizer.Token{window}}); err != nil || last {
			return err
		}
		s.Tokens = s.Tokens[to-margin:]
	}
}

func (m *Model) label(g *grouper, tokens []tokenizer.Token, logits []float32) error {
	labels, scores := m.folder.Labels, make([]float32, len(logits))
	if err := m.head.Run(scores, logits); err != nil {
		return err
	}
	for i, token := range tokens {
		own := scores[i*len(labels):][:len(labels)]
		switch best := slices.Index(own, slices.Max(own)); {
		case best < 0:
			return fmt.Errorf("the model gives NaN for the token at byte %d", token.Start)
		case token.Subword && m.tokenizer.Kind == "WordPiece":
			g.extend(token)
		default:
			g.add(token, labels[best], own[best])
		}
	}
	return nil
}

// A grouper joins a text's labelled words into entities.
type grouper struct {
	text     string
	entities *[]Entity

	words int     // in the last entity, or 0 if that has ended
	total float32 // of their scores
}

func (g *grouper) add(word tokenizer.Token, label string, score float32) {
	name, begins := strings.CutPrefix(label, "B-")
	if !begins {
		name = strings.TrimPrefix(label, "I-")
	}
	if name == "O" {
		g.words = 0
		return
	}
	if begins || g.words == 0 || g.last().Label != name {
		// SentencePiece counts the space before a word as part of it.
		start := word.End - len(strings.TrimLeftFunc(g.text[word.Start:word.End], unicode.IsSpace))
		*g.entities, g.words, g.total = append(*g.entities, Entity{Label: name, Start: start}), 0, 0
	}
	g.words, g.total = g.words+1, g.total+score
	g.last().Score = g.total / float32(g.words)
	g.extend(word)
}

// extend takes the rest of a word into the entity that its start belongs to, if any.
func (g *grouper) extend(token tokenizer.Token) {
	if g.words > 0 {
		g.last().End = token.End
	}
}

func (g *grouper) last() *Entity { return &(*g.entities)[len(*g.entities)-1] }
