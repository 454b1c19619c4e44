package text

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/fastforward/fastforward/text/internal/tokenizer"
)

// A Tokenizer turns text into the ids that Hugging Face's tokenizers give.
// Any number of goroutines may use it at once.
type Tokenizer struct {
	inner  *tokenizer.Tokenizer
	length int
}

// LoadTokenizer reads the tokenizer of a model's folder: tokenizer.json, or else
// vocab.txt. It never cuts a text, unless [Tokenizer.Truncating] tells it to.
func LoadTokenizer(folder string) (*Tokenizer, error) { return inFolder(folder, LoadTokenizerFS) }

// LoadTokenizerFS is [LoadTokenizer] for the folder at the root of fsys.
func LoadTokenizerFS(fsys fs.FS) (*Tokenizer, error) {
	inner, err := tokenizer.Load(fsys, false)
	if err != nil {
		return nil, err
	}
	return &Tokenizer{inner: inner}, nil
}

// inFolder calls load on a folder, and puts the folder's name in its error.
func inFolder[T any](folder string, load func(fs.FS) (*T, error)) (*T, error) {
	info, err := os.Stat(folder)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, but a text model is a folder", folder)
	}
	loaded, err := load(os.DirFS(folder))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	return loaded, nil
}

// Truncating returns a tokenizer that cuts its results to length tokens, the special
// ones included, which always stay. Of a pair it cuts the longer text first. With 0 it cuts nothing.
func (t *Tokenizer) Truncating(length int) *Tokenizer { return &Tokenizer{t.inner, max(length, 0)} }

// An Encoding is the tokens of a text or a pair, with the special tokens around them and no padding.
type Encoding struct {
	IDs   []int64
	Types []int64 // the token_type_ids
	Spans []Span
	Cut   bool // tokens were dropped
}

// A Span is where a token came from.
type Span struct {
	Text       int // 0, or 1 for the second of a pair; -1 for a token that the tokenizer put around them
	Start, End int // in bytes
}

// Encode tokenises a text. Each byte of invalid UTF-8 counts as U+FFFD.
func (t *Tokenizer) Encode(text string) Encoding { return t.encode(text) }

// EncodePair tokenises two texts as one input, such as a query and a passage.
func (t *Tokenizer) EncodePair(first, second string) Encoding { return t.encode(first, second) }

var encoders = sync.Pool{New: func() any { return new(tokenizer.Encoder) }}

func (t *Tokenizer) encode(texts ...string) Encoding {
	encoder := encoders.Get().(*tokenizer.Encoder)
	defer encoders.Put(encoder)
	tokens, _ := encoder.Encode(context.Background(), t.inner, t.length, texts...) // only a context can fail it
	n := tokens.Len()
	e := Encoding{IDs: make([]int64, 0, n), Types: make([]int64, 0, n), Spans: make([]Span, 0, n), Cut: tokens.Cut}
	for token, slot := range tokens.All {
		e.IDs, e.Types = append(e.IDs, int64(token.ID)), append(e.Types, int64(slot.Type))
		e.Spans = append(e.Spans, Span{slot.Text, token.Start, token.End})
	}
	return e
}
