package tokenizer

import (
	"bytes"
	"encoding/json"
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
	Merges []mergeSpec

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

// kind also knows the old files that name no type, such as RoBERTa's.
func (spec *modelSpec) kind() string {
	switch {
	case spec.Type != "":
		return spec.Type
	case spec.Merges != nil:
		return "BPE"
	case spec.Vocab.scored != nil:
		return "Unigram"
	case spec.MaxWordChars != nil:
		return "WordPiece"
	}
	return "WordLevel"
}

// A vocabulary is {"piece": id, …} or, for Unigram, [["piece", score], …].
type vocabulary struct {
	ids    map[string]int32
	scored [][2]scalar
}

func (v *vocabulary) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		v.scored = make([][2]scalar, 0, len(data)/32)
		return json.Unmarshal(data, &v.scored)
	}
	v.ids = make(map[string]int32, len(data)/16)
	return json.Unmarshal(data, &v.ids)
}

// A scalar is a string or a number.
type scalar struct {
	text   string
	number float64
}

func (s *scalar) UnmarshalJSON(data []byte) (err error) {
	switch {
	case data[0] != '"':
		s.number, err = parseScore(string(data))
	case bytes.IndexByte(data, '\\') < 0:
		s.text = string(data[1 : len(data)-1])
	default:
		err = json.Unmarshal(data, &s.text)
	}
	return err
}

// parseScore rounds as Python's tokenizers do: the digits to a float, and then
// their quotient by a power of ten. That can be one bit off, which decides ties
// such as "▁.." "." against "▁." "..".
func parseScore(text string) (float64, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	if digits, err := strconv.ParseInt(whole+fraction, 10, 64); err == nil {
		return float64(digits) / math.Pow10(len(fraction)), nil
	}
	return strconv.ParseFloat(text, 64)
}

// A mergeSpec is "left right" or ["left", "right"].
type mergeSpec [2]string

func (m *mergeSpec) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[2]string)(m))
	}
	var both scalar
	err := both.UnmarshalJSON(data)
	var ok bool
	if m[0], m[1], ok = strings.Cut(both.text, " "); err == nil && !ok {
		err = fmt.Errorf("the merge %s is not of two tokens", data)
	}
	return err
}
