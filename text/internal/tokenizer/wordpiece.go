package tokenizer

import (
	"cmp"
	"fmt"
)

// wordPiece takes the longest piece again and again. A word that it cannot finish is unknown as a whole.
type wordPiece struct {
	pieces       *trie
	continuation int32 // the node of "##"
	unknown      int32
	maxChars     int
}

func newWordPiece(spec *modelSpec) (*wordPiece, error) {
	w := &wordPiece{pieces: newTrie(spec.Vocab.pieces), maxChars: *cmp.Or(spec.MaxWordChars, new(100))}
	w.continuation = w.pieces.walk(*cmp.Or(spec.Prefix, new("##")))
	if w.unknown = w.pieces.find(spec.UnknownToken); w.unknown == none {
		return nil, fmt.Errorf("the unk_token %q is not in the vocabulary", spec.UnknownToken)
	}
	return w, nil
}

func (w *wordPiece) id(text string) int32 { return w.pieces.find(text) }

func (w *wordPiece) tokenize(s *Scanner, word []char) {
	if len(word) > w.maxChars {
		s.emit(w.unknown, word, false)
		return
	}
	before := len(s.Tokens)
	for rest, from := word, int32(root); len(rest) > 0; from = w.continuation {
		id, n := w.pieces.longest(from, rest)
		if n == 0 {
			s.Tokens = s.Tokens[:before]
			s.emit(w.unknown, word, false)
			return
		}
		s.emit(id, rest[:n], len(rest) < len(word))
		rest = rest[n:]
	}
}
