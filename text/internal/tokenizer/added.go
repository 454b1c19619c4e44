package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// An addedToken, such as [SEP], is found in the text before that is split into words.
type addedToken struct {
	ID         int32 `json:"-"`
	Content    string
	SingleWord bool `json:"single_word"` // it must not touch a letter or a digit
	Lstrip     bool // it takes the white space before it
	Rstrip     bool
	Normalized bool // it is found after normalisation, not before
}

// addedTokens is a set of them. The trie's ids are indices of the list.
type addedTokens struct {
	list   []addedToken
	trie   *trie
	begins [256]bool // the first bytes
}

func newAddedTokens(list []addedToken) *addedTokens {
	a := &addedTokens{list: list}
	var pieces []piece
	for i, token := range list {
		if token.Content != "" {
			pieces = append(pieces, piece{token.Content, int32(i)})
			a.begins[token.Content[0]] = true
		}
	}
	a.trie = newTrie(pieces)
	return a
}

// find returns the first token that begins in text[from:to], and its bytes
// with the spaces that it takes. Without one, start and end are both to.
func (a *addedTokens) find(text string, from, to int) (token *addedToken, start, end int) {
	for start = from; start < to; start++ {
		if !a.begins[text[start]] {
			continue
		}
		if token, end = a.longestAt(text, start); token == nil {
			continue
		}
		if token.SingleWord {
			before, _ := utf8.DecodeLastRuneInString(text[:start])
			after, _ := utf8.DecodeRuneInString(text[end:])
			if is(before, wordlike) || is(after, wordlike) {
				start = end - 1
				continue
			}
		}
		if token.Lstrip {
			start = from + len(strings.TrimRightFunc(text[from:start], unicode.IsSpace))
		}
		if token.Rstrip {
			end = len(text) - len(strings.TrimLeftFunc(text[end:], unicode.IsSpace))
		}
		return token, start, end
	}
	return nil, to, to
}

func (a *addedTokens) longestAt(text string, start int) (token *addedToken, end int) {
	node := int32(root)
	for i := start; i < len(text); i++ {
		if node = a.trie.child(node, text[i]); node == none {
			break
		}
		if index := a.trie.nodes[node].id; index != none {
			token, end = &a.list[index], i+1
		}
	}
	return token, end
}

// mayOccurIn is a quick test on characters, so that most texts need not be turned into UTF-8 for find.
func (a *addedTokens) mayOccurIn(text []char) bool {
	if len(a.list) == 0 {
		return false
	}
	for i, c := range text {
		if c.r >= utf8.RuneSelf || a.begins[c.r] {
			if _, n := a.trie.longest(root, text[i:]); n > 0 {
				return true
			}
		}
	}
	return false
}
