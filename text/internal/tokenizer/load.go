package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/fastforward/fastforward/internal/textfolder"
)

// settings are tokenizer_config.json and special_tokens_map.json. As in transformers, they override tokenizer.json.
type settings struct {
	Class          string          `json:"tokenizer_class"`
	InputNames     []string        `json:"model_input_names"`
	MaxLength      float64         `json:"model_max_length"` // 1e30 for none
	OldMaxLength   float64         `json:"max_len"`
	Lowercase      *bool           `json:"do_lower_case"`
	StripAccents   *bool           `json:"strip_accents"`
	Chinese        *bool           `json:"tokenize_chinese_chars"`
	AddPrefixSpace *bool           `json:"add_prefix_space"`
	TruncationSide string          `json:"truncation_side"`
	SplitSpecial   bool            `json:"split_special_tokens"`
	Added          map[int]special `json:"added_tokens_decoder"`

	Unknown    special   `json:"unk_token"`
	Cls        special   `json:"cls_token"`
	Sep        special   `json:"sep_token"`
	Pad        special   `json:"pad_token"`
	Mask       special   `json:"mask_token"`
	Additional []special `json:"additional_special_tokens"`
}

// A special is an added token, or just its text.
type special addedToken

func (s *special) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &s.Content)
	}
	return json.Unmarshal(data, (*addedToken)(s))
}

// Load reads a folder's tokenizer.json or, without one, the vocab.txt of a BERT.
// With lowerFirst, texts are put in lower case before the file's own normalisers.
func Load(fsys fs.FS, lowerFirst bool) (*Tokenizer, error) {
	var config settings
	for _, name := range []string{"special_tokens_map.json", "tokenizer_config.json"} {
		if _, err := textfolder.ReadJSON(fsys, name, &config); err != nil {
			return nil, err
		}
	}
	spec, source := &fileSpec{}, "tokenizer.json"
	found, err := textfolder.ReadJSON(fsys, source, spec)
	if !found {
		source = "vocab.txt"
		spec, err = config.readVocabulary(fsys)
	}
	if err != nil {
		return nil, err
	}
	if err := config.override(spec); err != nil {
		return nil, err
	}
	if lowerFirst {
		steps := []normalizerSpec{{Type: "Lowercase"}}
		if spec.Normalizer != nil {
			steps = append(steps, *spec.Normalizer)
		}
		spec.Normalizer = &normalizerSpec{Type: "Sequence", Normalizers: steps}
	}
	t, err := build(spec)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if length := cmp.Or(config.MaxLength, config.OldMaxLength); length >= 1 && length < 1<<30 {
		t.MaxLength = int(length)
	}
	if config.InputNames != nil {
		t.HidesTypes = !slices.Contains(config.InputNames, "token_type_ids")
	} else {
		t.HidesTypes = strings.HasPrefix(config.Class, "DistilBert") || strings.Contains(config.Class, "Roberta")
	}
	return t, nil
}

func (c *settings) override(spec *fileSpec) error {
	switch {
	case strings.EqualFold(cmp.Or(c.TruncationSide, spec.Truncation.Direction), "left"):
		return errors.New(`the tokenizer's truncation_side "left" is not implemented`)
	case c.SplitSpecial:
		return errors.New("tokenizer_config.json: split_special_tokens is not implemented")
	}
	for _, id := range slices.Sorted(maps.Keys(c.Added)) {
		spec.AddedTokens = append(spec.AddedTokens, addedToken(c.Added[id]))
	}
	if n := spec.Normalizer; n != nil && n.Type == "BertNormalizer" && !strings.HasPrefix(c.Class, "PreTrained") {
		n.Lowercase, n.Chinese = *cmp.Or(c.Lowercase, &n.Lowercase), *cmp.Or(c.Chinese, &n.Chinese)
		n.StripAccents = cmp.Or(c.StripAccents, n.StripAccents)
	}
	if p := spec.PreTokenizer; p != nil && p.Type == "ByteLevel" {
		p.AddPrefixSpace = cmp.Or(c.AddPrefixSpace, p.AddPrefixSpace)
	}
	return nil
}

// readVocabulary describes the tokenizer that transformers makes of vocab.txt.
func (c *settings) readVocabulary(fsys fs.FS) (*fileSpec, error) {
	data, err := textfolder.ReadText(fsys, "vocab.txt")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is neither tokenizer.json nor vocab.txt; in Python, AutoTokenizer's save_pretrained writes the former")
	}
	if err != nil {
		return nil, err
	}
	if class := strings.TrimSuffix(c.Class, "Fast"); !slices.Contains([]string{"", "BertTokenizer", "DistilBertTokenizer", "ElectraTokenizer"}, class) {
		return nil, fmt.Errorf("tokenizer_config.json: the tokenizer_class %q is not implemented without a tokenizer.json", c.Class)
	}
	var pieces []piece
	for line := range strings.Lines(string(data)) {
		pieces = append(pieces, piece{strings.TrimRightFunc(line, unicode.IsSpace), int32(len(pieces))})
	}

	spec := &fileSpec{
		Normalizer:    &normalizerSpec{Type: "BertNormalizer", CleanText: true, Chinese: true, Lowercase: true},
		PreTokenizer:  &splitterSpec{Type: "BertPreTokenizer"},
		PostProcessor: &processorSpec{Type: "BertProcessing"},
	}
	for token, usual := range map[*special]string{&c.Unknown: "[UNK]", &c.Cls: "[CLS]", &c.Sep: "[SEP]", &c.Pad: "[PAD]", &c.Mask: "[MASK]"} {
		token.Content = cmp.Or(token.Content, usual)
	}
	for i, id := range []*tokenID{&spec.PostProcessor.Cls, &spec.PostProcessor.Sep} {
		text := []string{c.Cls.Content, c.Sep.Content}[i]
		if *id = tokenID(slices.IndexFunc(pieces, func(p piece) bool { return p.text == text })); *id == none {
			return nil, fmt.Errorf("vocab.txt lacks the token %q", text)
		}
	}
	spec.Model = modelSpec{Type: "WordPiece", Vocab: vocabulary{pieces: pieces}, UnknownToken: c.Unknown.Content}

	var added map[string]int
	if _, err := textfolder.ReadJSON(fsys, "added_tokens.json", &added); err != nil {
		return nil, err
	}
	specials := append([]special{c.Unknown, c.Cls, c.Sep, c.Pad, c.Mask}, c.Additional...)
	for _, text := range slices.SortedFunc(maps.Keys(added), func(a, b string) int { return added[a] - added[b] }) {
		spec.AddedTokens = append(spec.AddedTokens, addedToken{Content: text, Normalized: true})
	}
	for _, token := range specials {
		spec.AddedTokens = append(spec.AddedTokens, addedToken(token))
	}
	return spec, nil
}
