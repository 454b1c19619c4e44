package tokenizer

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// A trie finds the pieces that a text begins with. It branches on the bytes of
// UTF-8. A node is an index, and the children of one node lie side by side.
type trie struct {
	nodes  []trieNode // with one more at the end, where the last node's children end
	labels []byte     // the byte that leads to each node
}

type trieNode struct {
	children int32 // the first; they end where the next node's begin
	id       int32 // of the piece that ends here, or none
}

const (
	root = 0
	none = -1
)

type piece struct {
	text string
	id   int32
}

// newTrie reorders the pieces. Of several with the same text, the highest id counts.
func newTrie(pieces []piece) *trie {
	slices.SortFunc(pieces, func(a, b piece) int { return strings.Compare(a.text, b.text) })
	t := &trie{labels: []byte{0}}
	// Each node of a level stands for the pieces that share their first depth bytes.
	level, below := [][]piece{pieces}, [][]piece{}
	for depth := 0; len(level) > 0; depth++ {
		for _, shared := range level {
			node := trieNode{children: int32(len(t.labels)), id: none}
			for ; len(shared) > 0 && len(shared[0].text) == depth; shared = shared[1:] {
				node.id = max(node.id, shared[0].id)
			}
			t.nodes = append(t.nodes, node)
			for len(shared) > 0 {
				label, n := shared[0].text[depth], 1
				for n < len(shared) && shared[n].text[depth] == label {
					n++
				}
				t.labels, below, shared = append(t.labels, label), append(below, shared[:n]), shared[n:]
			}
		}
		level, below = below, level[:0]
	}
	t.nodes = append(t.nodes, trieNode{children: int32(len(t.labels))})
	return t
}

// child returns the node that a byte leads to, or none.
func (t *trie) child(node int32, label byte) int32 {
	first := t.nodes[node].children
	if i := bytes.IndexByte(t.labels[first:t.nodes[node+1].children], label); i >= 0 {
		return first + int32(i)
	}
	return none
}

// step returns the node that a character leads to, or none.
func (t *trie) step(node int32, r rune) int32 {
	if r < utf8.RuneSelf {
		return t.child(node, byte(r))
	}
	var encoded [utf8.UTFMax]byte
	for _, label := range utf8.AppendRune(encoded[:0], r) {
		if node = t.child(node, label); node == none {
			break
		}
	}
	return node
}

// walk returns the node that a text leads to, or none.
func (t *trie) walk(text string) int32 {
	node := int32(root)
	for i := 0; i < len(text) && node != none; i++ {
		node = t.child(node, text[i])
	}
	return node
}

// find returns the id of a piece, or none.
func (t *trie) find(text string) int32 {
	if node := t.walk(text); node != none {
		return t.nodes[node].id
	}
	return none
}

// longest returns the longest piece that continues from node with the start of
// word, and its length. That is 0 if there is no such piece.
func (t *trie) longest(node int32, word []char) (id int32, length int) {
	for i := 0; i < len(word) && node != none; i++ {
		if node = t.step(node, word[i].r); node != none && t.nodes[node].id != none {
			id, length = t.nodes[node].id, i+1
		}
	}
	return id, length
}
