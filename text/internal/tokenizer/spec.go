package tokenizer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A fileSpec is tokenizer.json. Its padding and its length do not count, as
// transformers replaces them in each call.
type fileSpec struct {
	Truncation    struct{ Direction string }
	AddedTokens   []addedToken `json:"added_tokens"`
	Normalizer    *normalizerSpec
	PreTokenizer  *splitterSpec  `json:"pre_tokenizer"`
	PostProcessor *processorSpec `json:"post_processor"`
	Model         modelSpec
}

type modelSpec struct {
	Type   string
	Vocab  vocabulary
	Merges *merges

	UnknownToken string  `json:"unk_token"`
	UnknownID    *int32  `json:"unk_id"`
	FuseUnknown  bool    `json:"fuse_unk"`
	Prefix       *string `json:"continuing_subword_prefix"`
	Suffix       string  `json:"end_of_word_suffix"`
	MaxWordChars *int    `json:"max_input_chars_per_word"`
	ByteFallback bool    `json:"byte_fallback"`
	IgnoreMerges bool    `json:"ignore_merges"`
	Dropout      float64
}

// kind returns the type, and infers it for old files that name none, such as RoBERTa's.
func (spec *modelSpec) kind() string {
	switch {
	case spec.Type != "":
		return spec.Type
	case spec.Merges != nil:
		return "BPE"
	case spec.Vocab.scores != nil:
		return "Unigram"
	case spec.MaxWordChars != nil:
		return "WordPiece"
	}
	return "WordLevel"
}

// A vocabulary is {"piece": id, …} or, for Unigram, [["piece", score], …].
type vocabulary struct {
	pieces []piece
	scores []float64
}

func (v *vocabulary) UnmarshalJSON(data []byte) error {
	v.pieces = make([]piece, 0, len(data)/16)
	for rest := scalars(data); rest.more(); {
		text, err := rest.text()
		number, numberErr := rest.number()
		if err := cmp.Or(err, numberErr); err != nil {
			return fmt.Errorf("entry %d of the vocabulary: %w", len(v.pieces), err)
		}
		if data[0] == '[' {
			v.scores, number = append(v.scores, number), float64(len(v.scores))
		}
		if number < 0 || number >= 1<<30 || number != math.Trunc(number) {
			return fmt.Errorf("the token %q has the id %v", text, number)
		}
		v.pieces = append(v.pieces, piece{text, int32(number)})
	}
	return nil
}

// merges are ["left right", …] or [["left", "right"], …].
type merges [][2]string

func (m *merges) UnmarshalJSON(data []byte) error {
	nested := bytes.HasPrefix(bytes.TrimSpace(data[1:]), []byte("["))
	*m = make(merges, 0, len(data)/16)
	for rest := scalars(data); rest.more(); {
		left, err := rest.text()
		var right string
		if nested && err == nil {
			right, err = rest.text()
		} else {
			left, right, _ = strings.Cut(left, " ")
		}
		if err != nil {
			return fmt.Errorf("merge %d: %w", len(*m), err)
		}
		*m = append(*m, [2]string{left, right})
	}
	return nil
}

// A tokenID is written ["token", id].
type tokenID int32

func (id *tokenID) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[2]any{new(string), (*int32)(id)})
}

// scalars yields the strings and numbers of valid JSON, whatever they are nested in.
// A vocabulary is most of a file, and encoding/json would double the time that loading takes.
type scalars string

func (s *scalars) more() bool {
	*s = scalars(strings.TrimLeft(string(*s), " \t\r\n,:[]{}"))
	return *s != ""
}

func (s *scalars) text() (string, error) {
	if !s.more() || (*s)[0] != '"' {
		return "", errors.New("a string is missing")
	}
	all, end, escaped := string(*s), 1, false
	for ; all[end] != '"'; end++ {
		if all[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	if *s = scalars(all[end+1:]); !escaped {
		return all[1:end], nil
	}
	var text string
	err := json.Unmarshal([]byte(all[:end+1]), &text)
	return text, err
}

// number rounds as Python's tokenizers do: the digits to a float, and then their quotient
// by a power of ten. That can be one bit off, which decides ties such as "▁.." "." against "▁." "..".
func (s *scalars) number() (float64, error) {
	s.more()
	rest := strings.TrimLeft(string(*s), "0123456789+-.eE")
	text := string((*s)[:len(*s)-len(rest)])
	if *s = scalars(rest); text == "" {
		return 0, errors.New("a number is missing")
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if digits, err := strconv.ParseInt(whole+fraction, 10, 64); err == nil {
		return float64(digits) / math.Pow10(len(fraction)), nil
	}
	return strconv.ParseFloat(text, 64)
}
