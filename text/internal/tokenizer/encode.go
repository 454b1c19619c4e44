package tokenizer

import (
	"context"
	"math"
)

// An Encoder tokenises texts and pairs, and cuts them to a length. The zero
// value is ready, and keeps its buffers from one call to the next.
type Encoder struct{ scanners [2]Scanner }

// An Encoding is valid until its [Encoder] is used again.
type Encoding struct {
	Template Template
	Texts    [2][]Token
	Cut      bool
}

// Len returns the number of tokens, with the special ones.
func (e Encoding) Len() int { return e.Template.Specials() + len(e.Texts[0]) + len(e.Texts[1]) }

// All yields the tokens in order, with their slots.
func (e Encoding) All(yield func(Token, Slot) bool) {
	for _, slot := range e.Template {
		tokens := []Token{{ID: slot.ID}}
		if slot.Text != Special {
			tokens = e.Texts[slot.Text]
		}
		for _, token := range tokens {
			if !yield(token, slot) {
				return
			}
		}
	}
}

// Encode tokenises one text or two. Unless length is 0, it cuts them to that
// many tokens with the special ones, and the longer of two first. The only error is the context's.
func (e *Encoder) Encode(ctx context.Context, t *Tokenizer, length int, texts ...string) (Encoding, error) {
	result, second := Encoding{Template: t.Single}, ""
	if len(texts) == 2 {
		result.Template, second = t.Pair, texts[1]
	}
	room, maxChunk := math.MaxInt, AnyChunk
	if length > 0 {
		room, maxChunk = max(length-result.Template.Specials(), 0), BoundedChunk
	}
	e.scanners[0].Reset(t, texts[0], maxChunk)
	e.scanners[1].Reset(t, second, maxChunk)
	defer func() { e.scanners[0].text, e.scanners[1].text = "", "" }()

	// Always read on in the text that has fewer tokens so far. Once one has ended, the
	// other is read only until it is known to be both the longer and too long.
	var counts [2]int
	for {
		i := 0
		if counts[1] < counts[0] || counts[1] == counts[0] && e.scanners[0].Done() {
			i = 1
		}
		if e.scanners[i].Done() {
			if i = 1 - i; e.scanners[i].Done() || counts[i] > max(room, counts[1-i]) {
				break
			}
		}
		if err := ctx.Err(); err != nil {
			return result, err
		}
		s := &e.scanners[i]
		before := len(s.Tokens)
		s.Next()
		counts[i] += len(s.Tokens) - before
		s.Tokens = s.Tokens[:min(len(s.Tokens), room)]
	}

	if result.Cut = counts[0] > room-counts[1]; result.Cut {
		short := 0
		if counts[0] > counts[1] {
			short = 1
		}
		counts[short] = min(counts[short], room/2)
		counts[1-short] = room - counts[short]
	}
	for i, n := range counts {
		result.Texts[i] = e.scanners[i].Tokens[:n]
	}
	return result, nil
}
