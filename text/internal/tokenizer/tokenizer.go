// Package tokenizer turns text into the ids that Hugging Face's tokenizers give.
//
// A [Scanner] takes each chunk of a text through four stages: added tokens are
// found, normalisers rewrite the characters, pre-tokenizers split them into
// words, and the model cuts each word into pieces. An [Encoder] then cuts the
// tokens to a length, and a [Template] puts the special ones around them.
package tokenizer

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// A Tokenizer never changes, so goroutines may share it.
type Tokenizer struct {
	Single, Pair Template
	// Kind is "WordPiece", "Unigram" or "BPE".
	Kind string
	// MaxLength is the model_max_length of tokenizer_config.json, or 0.
	MaxLength int
	// HidesTypes is set where transformers gives the model no token_type_ids, so that it sees zeros.
	HidesTypes bool

	rawTokens, normalizedTokens *addedTokens // found before and after the normalisers
	normalizers                 []normalizer
	pipeline                    stage // the pre-tokenizers, and then the model

	size            int  // one more than the highest id
	joinsWords      bool // a token may depend on what lies beyond a space
	trimOffsets     bool // a token's offsets leave out the spaces at its ends
	keepPrefixSpace bool // but not one space at the start of the text
}

// A model cuts words into pieces.
type model interface {
	tokenize(s *Scanner, word []char)
	id(piece string) int32 // or none
}

func build(spec *fileSpec) (*Tokenizer, error) {
	t := &Tokenizer{Single: Template{{}}, Pair: Template{{}, {Text: 1, Type: 1}}, Kind: spec.Model.kind()}
	m, err := t.newModel(&spec.Model)
	if err != nil {
		return nil, err
	}
	t.pipeline = m.tokenize
	var splitters []splitterSpec
	if spec.PreTokenizer != nil {
		splitters = spec.PreTokenizer.flatten()
	}
	err = t.addSplitters(splitters, t.Kind == "BPE")
	if err == nil && spec.Normalizer != nil {
		err = t.addNormalizer(*spec.Normalizer)
	}
	if err == nil && spec.PostProcessor != nil {
		err = t.addProcessor(*spec.PostProcessor)
	}
	if err != nil {
		return nil, err
	}
	t.addTokens(spec.AddedTokens, m)
	for _, slot := range slices.Concat(t.Single, t.Pair) {
		if slot.ID < 0 || slot.Type < 0 {
			return nil, errors.New("the post-processor has a negative id")
		}
	}
	return t, nil
}

func (t *Tokenizer) newModel(spec *modelSpec) (model, error) {
	for _, p := range spec.Vocab.pieces {
		t.size = max(t.size, int(p.id)+1)
	}
	switch {
	case t.size == 0:
		return nil, errors.New("it has no vocabulary")
	case spec.ByteFallback:
		return nil, fmt.Errorf("the model %s is not implemented with byte_fallback", t.Kind)
	case t.Kind == "WordPiece":
		return newWordPiece(spec)
	case t.Kind == "Unigram":
		return newUnigram(spec)
	case t.Kind == "BPE":
		return newBPE(spec)
	}
	return nil, fmt.Errorf("the model %q is not implemented", t.Kind)
}

// addTokens numbers the tokens as Python does, whatever ids the file gives them:
// those that the model lacks follow its vocabulary in order. Where a token is
// listed again, its last settings count.
func (t *Tokenizer) addTokens(tokens []addedToken, m model) {
	last := map[string]addedToken{}
	for _, token := range tokens {
		last[token.Content] = token
	}
	var raw, normalized []addedToken
	s := Scanner{Tokenizer: t, atStart: true, atEnd: true}
	for _, listed := range tokens {
		token := last[listed.Content]
		if delete(last, listed.Content); token.Content == "" {
			continue
		}
		if token.ID = m.id(token.Content); token.ID == none {
			token.ID = int32(t.size)
			t.size++
		}
		if token.Normalized {
			token.Content = spell(s.normalize(token.Content))
			first, _ := utf8.DecodeRuneInString(token.Content)
			t.joinsWords = t.joinsWords || token.Rstrip || token.Lstrip && isPlain(first) || spansWords(token.Content)
			normalized = append(normalized, token)
		} else {
			raw = append(raw, token)
		}
	}
	t.rawTokens, t.normalizedTokens = newAddedTokens(raw), newAddedTokens(normalized)
}
