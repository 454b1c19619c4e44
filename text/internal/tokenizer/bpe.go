package tokenizer

import (
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"
)

// bpe starts from a word's bytes, and merges neighbours in the order of its list of merges.
type bpe struct {
	byteIDs [256]int32 // none for a byte that is dropped
	merges  map[uint64]merge
	ids     map[string]int32
}

type merge struct{ rank, id int32 }

func pairKey(left, right int32) uint64 { return uint64(uint32(left))<<32 | uint64(uint32(right)) }

// A symbol is a token so far, in a linked list.
type symbol struct {
	id             int32 // none once it is merged into the one before
	first, last    int32 // its characters in the word
	previous, next int32
}

func newBPE(spec *modelSpec) (*bpe, error) {
	for _, setting := range []struct {
		name string
		used bool
	}{
		{"dropout", spec.Dropout != 0}, {"continuing_subword_prefix", *cmp.Or(spec.Prefix, new("")) != ""},
		{"end_of_word_suffix", spec.Suffix != ""}, {"ignore_merges", spec.IgnoreMerges},
	} {
		if setting.used {
			return nil, fmt.Errorf("the model BPE is not implemented with %s", setting.name)
		}
	}
	pairs := *cmp.Or(spec.Merges, new(merges))
	b := &bpe{merges: make(map[uint64]merge, len(pairs)), ids: make(map[string]int32, len(spec.Vocab.pieces))}
	for _, p := range spec.Vocab.pieces {
		b.ids[p.text] = p.id
	}
	// The vocabulary spells a byte as itself if that is printable, and else as the next character from U+0100.
	spare := rune(0x100)
	for i := range b.byteIDs {
		r := rune(i)
		if r <= ' ' || 0x7F <= r && r <= 0xA0 || r == 0xAD {
			r, spare = spare, spare+1
		}
		if b.byteIDs[i] = b.id(string(r)); b.byteIDs[i] == none && spec.UnknownToken != "" {
			if spec.FuseUnknown {
				return nil, errors.New("the model BPE is not implemented with fuse_unk")
			}
			b.byteIDs[i] = b.id(spec.UnknownToken)
		}
	}
	for rank, pair := range pairs {
		left, right, merged := b.id(pair[0]), b.id(pair[1]), b.id(pair[0]+pair[1])
		if left == none || right == none || merged == none {
			return nil, fmt.Errorf("the merge of %q and %q is not in the vocabulary", pair[0], pair[1])
		}
		b.merges[pairKey(left, right)] = merge{int32(rank), merged}
	}
	return b, nil
}

func (b *bpe) id(text string) int32 {
	if id, ok := b.ids[text]; ok {
		return id
	}
	return none
}

func (b *bpe) tokenize(s *Scanner, word []char) {
	symbols := s.symbols[:0]
	var encoded [utf8.UTFMax]byte
	for i, c := range word {
		for _, code := range utf8.AppendRune(encoded[:0], c.r) {
			if id, n := b.byteIDs[code], int32(len(symbols)); id != none {
				symbols = append(symbols, symbol{id, int32(i), int32(i), n - 1, n + 1})
			}
		}
	}
	s.symbols = symbols
	end := int32(len(symbols))

	mergeAt := func(left int32) (merge, bool) {
		if left == none || symbols[left].next == end {
			return merge{}, false
		}
		m, ok := b.merges[pairKey(symbols[left].id, symbols[symbols[left].next].id)]
		return m, ok
	}
	offer := func(left int32) {
		if m, ok := mergeAt(left); ok {
			s.queue.push(pairKey(m.rank, left))
		}
	}
	for i := range end {
		offer(i)
	}
	for len(s.queue) > 0 {
		top := s.queue.pop()
		rank, at := int32(top>>32), int32(top)
		m, ok := mergeAt(at)
		if !ok || m.rank != rank {
			continue // one of the two has changed since the offer
		}
		left := &symbols[at]
		right := &symbols[left.next]
		left.id, left.last, left.next, right.id = m.id, right.last, right.next, none
		if left.next != end {
			symbols[left.next].previous = at
		}
		offer(left.previous)
		offer(at)
	}
	for i := int32(0); i != end; i = symbols[i].next {
		s.emit(symbols[i].id, word[symbols[i].first:symbols[i].last+1], i > 0)
	}
}

// A minHeap is container/heap without an allocation for each element.
type minHeap []uint64

func (h *minHeap) push(x uint64) {
	*h = append(*h, x)
	for q, i := *h, len(*h)-1; i > 0 && q[i] < q[(i-1)/2]; i = (i - 1) / 2 {
		q[i], q[(i-1)/2] = q[(i-1)/2], q[i]
	}
}

func (h *minHeap) pop() uint64 {
	q, n := *h, len(*h)-1
	top := q[0]
	q[0], *h = q[n], q[:n]
	for i, child := 0, 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && q[child+1] < q[child] {
			child++
		}
		if q[i] <= q[child] {
			break
		}
		q[i], q[child] = q[child], q[i]
	}
	return top
}
