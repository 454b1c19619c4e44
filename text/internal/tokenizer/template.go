package tokenizer

import (
	"fmt"
	"slices"
)

// A Template lays out one text or two among special tokens, as in [CLS] A [SEP] B [SEP].
type Template []Slot

// A Slot is a special token or a text.
type Slot struct {
	Text int   // 0 or 1, or Special
	ID   int32 // of a special token
	Type int32
}

// Special is the Text of a [Slot] for a special token.
const Special = -1

// Specials returns the number of special tokens.
func (t Template) Specials() (n int) {
	for _, slot := range t {
		if slot.Text == Special {
			n++
		}
	}
	return n
}

type processorSpec struct {
	Type       string
	Processors []processorSpec

	Cls, Sep       tokenID
	TrimOffsets    *bool `json:"trim_offsets"`
	AddPrefixSpace *bool `json:"add_prefix_space"`

	Single, Pair  []struct{ SpecialToken, Sequence *slotSpec }
	SpecialTokens map[string]struct{ IDs []int32 } `json:"special_tokens"`
}

type slotSpec struct {
	ID   string
	Type int32 `json:"type_id"`
}

func (t *Tokenizer) addProcessor(spec processorSpec) (err error) {
	if spec.Type == "RobertaProcessing" || spec.Type == "ByteLevel" {
		t.trimOffsets, t.keepPrefixSpace = orTrue(spec.TrimOffsets), orTrue(spec.AddPrefixSpace)
	}
	if spec.Type != "ByteLevel" && t.Single.Specials() > 0 {
		return fmt.Errorf("the post-processor %q is not implemented after another that adds tokens", spec.Type)
	}
	cls, sep := Slot{Special, int32(spec.Cls), 0}, Slot{Special, int32(spec.Sep), 0}
	switch spec.Type {
	case "ByteLevel":
	case "Sequence":
		for _, inner := range spec.Processors {
			if err := t.addProcessor(inner); err != nil {
				return err
			}
		}
	case "BertProcessing":
		t.Single, t.Pair = Template{cls, {}, sep}, Template{cls, {}, sep, {Text: 1, Type: 1}, {Special, sep.ID, 1}}
	case "RobertaProcessing":
		t.Single, t.Pair = Template{cls, {}, sep}, Template{cls, {}, sep, sep, {Text: 1}, sep}
	case "TemplateProcessing":
		if t.Single, err = spec.template(1); err == nil {
			t.Pair, err = spec.template(2)
		}
	default:
		err = fmt.Errorf("the post-processor %q is not implemented", spec.Type)
	}
	return err
}

func (spec processorSpec) template(texts int) (t Template, err error) {
	names, items := []string{"A"}, spec.Single
	if texts == 2 {
		names, items = []string{"A", "B"}, spec.Pair
	}
	var used []string
	for _, item := range items {
		switch {
		case item.Sequence != nil:
			used = append(used, item.Sequence.ID)
			t = append(t, Slot{Text: slices.Index(names, item.Sequence.ID), Type: item.Sequence.Type})
		case item.SpecialToken != nil:
			token, ok := spec.SpecialTokens[item.SpecialToken.ID]
			if !ok {
				return nil, fmt.Errorf("the template's %q is not among its special_tokens", item.SpecialToken.ID)
			}
			for _, id := range token.IDs {
				t = append(t, Slot{Special, id, item.SpecialToken.Type})
			}
		}
	}
	if slices.Sort(used); !slices.Equal(used, names) {
		return nil, fmt.Errorf("a template has the texts %q, but needs %q", used, names)
	}
	return t, nil
}
