package tokenizer

import (
	"errors"
	"math"
	"slices"
)

// unigram cuts a word into the pieces whose scores have the highest sum, by Viterbi's algorithm.
type unigram struct {
	pieces       *trie
	scores       []float64
	unknown      int32
	unknownScore float64 // of a character that is no piece
}

// A lastPiece ends the best way to cut a word up to some character.
type lastPiece struct {
	score      float64 // of the whole way
	id, length int32
}

func newUnigram(spec *modelSpec) (*unigram, error) {
	scores := spec.Vocab.scores
	if spec.UnknownID == nil || *spec.UnknownID < 0 || int(*spec.UnknownID) >= len(scores) {
		return nil, errors.New("the model Unigram needs an unk_id within its vocabulary")
	}
	const penalty = 10 // SentencePiece's
	return &unigram{newTrie(spec.Vocab.pieces), scores, *spec.UnknownID, slices.Min(scores) - penalty}, nil
}

func (u *unigram) id(text string) int32 { return u.pieces.find(text) }

func (u *unigram) tokenize(s *Scanner, word []char) {
	s.lattice = slices.Grow(s.lattice[:0], len(word)+1)[:len(word)+1]
	best := s.lattice
	for i := range best {
		best[i] = lastPiece{math.Inf(-1), u.unknown, 1}
	}
	best[0].score = 0
	for start := range word {
		offer := func(id int32, length int, score float64) {
			if score += best[start].score; score > best[start+length].score {
				best[start+length] = lastPiece{score, id, int32(length)}
			}
		}
		node := u.pieces.step(root, word[start].r)
		if node == none || u.pieces.nodes[node].id == none {
			offer(u.unknown, 1, u.unknownScore)
		}
		for length := 1; node != none; length++ {
			if id := u.pieces.nodes[node].id; id != none {
				offer(id, length, u.scores[id])
			}
			if start+length == len(word) {
				break
			}
			node = u.pieces.step(node, word[start+length].r)
		}
	}

	before := len(s.Tokens)
	for end := len(word); end > 0; {
		id, start := best[end].id, end-int(best[end].length)
		for id == u.unknown && start > 0 && best[start].id == u.unknown {
			start -= int(best[start].length) // unknown neighbours are one token
		}
		s.emit(id, word[start:end], start > 0)
		end = start
	}
	slices.Reverse(s.Tokens[before:])
}
