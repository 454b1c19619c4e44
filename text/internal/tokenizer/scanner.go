package tokenizer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Token is an id with the bytes of the text that it stands for.
type Token struct {
	ID         int32
	Subword    bool // it continues a word
	Start, End int
}

// A Scanner tokenises a text a chunk at a time, so that a long text needs little
// memory, and none of it is read beyond what a model can take. The zero value
// is ready for [Scanner.Reset], and keeps its buffers from one text to the next.
type Scanner struct {
	// Tokens is what [Scanner.Next] appends to. The caller may remove those that it has used.
	Tokens []Token

	*Tokenizer
	text     string
	maxChunk int

	base, next     int  // where this chunk and the next begin
	atStart, atEnd bool // the chunk begins or ends at an end of the text, or at an added token

	// Scratch, for the normalisers and pre-tokenizers, for Unigram, and for BPE.
	chars, spare, stack []char
	bytes               []byte
	lattice             []lastPiece
	symbols             []symbol
	queue               minHeap
}

const (
	// A chunk ends at the first safe place after this many bytes.
	minChunk = 1 << 10
	// BoundedChunk, as the most that a chunk may have, keeps a scanner within about 70 MB.
	BoundedChunk = 1 << 20
	// AnyChunk is the most that a char's offsets can count.
	AnyChunk = 1 << 30
)

// Reset starts on a text. A run of more than maxChunk bytes without a space
// between two words is tokenised in parts, which may change the tokens at the seams.
func (s *Scanner) Reset(t *Tokenizer, text string, maxChunk int) {
	s.Tokenizer, s.text, s.maxChunk = t, text, maxChunk
	s.Tokens, s.next, s.atEnd = s.Tokens[:0], 0, true
}

// Done reports whether all the text has been read.
func (s *Scanner) Done() bool { return s.next == len(s.text) }

// Next appends the tokens of one more chunk, which may have none.
func (s *Scanner) Next() {
	s.base, s.atStart = s.next, s.atEnd
	added, start, end := s.findChunk()
	s.next, s.atEnd = end, added != nil || end == len(s.text)

	before := len(s.Tokens)
	s.tokenize(s.normalize(s.text[s.base:start]))
	s.joinUnknown(before)
	if added != nil {
		s.Tokens = append(s.Tokens, Token{ID: added.ID, Start: start, End: end})
		if s.trimOffsets {
			taken := s.text[start:end]
			left, right := strings.TrimLeftFunc(taken, unicode.IsSpace), strings.TrimRightFunc(taken, unicode.IsSpace)
			s.trimLast(utf8.RuneCountInString(taken[:len(taken)-len(left)]), utf8.RuneCountInString(taken[len(right):]))
		}
	}
}

// findChunk returns the added token that ends the chunk, and its bytes. Without one, start and end are both the chunk's end.
func (s *Scanner) findChunk() (added *addedToken, start, end int) {
	limit := s.base + min(len(s.text)-s.base, s.maxChunk)
	for back := 1; back < utf8.UTFMax && limit < len(s.text) && !utf8.RuneStart(s.text[limit]); back++ {
		limit--
	}
	// Looking ever further ahead keeps this linear, however many added tokens a long word has.
	for ahead := 64; ; ahead *= 2 {
		to := s.base + min(ahead, limit-s.base)
		gap := s.safeCut(s.base+min(minChunk, limit-s.base), to)
		if added, start, end = s.rawTokens.find(s.text, s.base, gap); added != nil || gap < to || to == limit {
			return added, start, end
		}
	}
}

// safeCut returns the first place in text[from:to] where cutting changes no token, or to.
// That is before a single space between two letters or digits.
func (s *Scanner) safeCut(from, to int) int {
	for !s.joinsWords && from < to {
		i := strings.IndexByte(s.text[from:to], ' ')
		if i < 0 {
			break
		}
		from += i + 1
		before, _ := utf8.DecodeLastRuneInString(s.text[:from-1])
		after, _ := utf8.DecodeRuneInString(s.text[from:])
		if isPlain(before) && isPlain(after) && !s.rawTokens.begins[s.text[from]] {
			return from - 1
		}
	}
	return to
}

// isPlain tells a letter or digit that no normaliser removes or turns into a space.
func isPlain(r rune) bool {
	hangul := 0xAC00 <= r && r <= 0xD7A3
	return hangul || is(r, letter|number) && (r < utf8.RuneSelf || !is(r, decomposes|mark|nonspacing))
}

// spansWords reports whether a safe cut might fall within a match of pattern.
func spansWords(pattern string) bool {
	return strings.Contains(strings.TrimLeft(pattern, " "), " ")
}

func (s *Scanner) normalize(chunk string) []char {
	s.chars = slices.Grow(s.chars[:0], len(chunk))
	for i := 0; i < len(chunk); {
		r, size := utf8.DecodeRuneInString(chunk[i:])
		s.chars = append(s.chars, char{r, int32(i), int32(i + size)})
		i += size
	}
	for _, step := range s.normalizers {
		s.chars, s.spare = step(s, slices.Grow(s.spare[:0], len(s.chars)), s.chars), s.chars
	}
	return s.chars
}

// tokenize finds the added tokens in normalised text, and splits the rest into words.
func (s *Scanner) tokenize(text []char) {
	if s.normalizedTokens.mayOccurIn(text) {
		plain := spell(text)
		for at := 0; ; {
			added, start, end := s.normalizedTokens.find(plain, at, len(plain))
			if added == nil {
				break
			}
			before, length := utf8.RuneCountInString(plain[at:start]), utf8.RuneCountInString(plain[start:end])
			if before > 0 {
				s.pipeline(s, text[:before])
			}
			taken := text[before:][:length]
			s.append(added.ID, taken, false)
			if s.trimOffsets {
				s.trimLast(leading(taken, space), trailing(taken, space))
			}
			text, at = text[before+length:], end
		}
	}
	if len(text) > 0 {
		s.pipeline(s, text)
	}
}

// joinUnknown makes one token of Tokens[at] and the one before, if they are the two halves
// of a word that a chunk's end has cut, and that WordPiece takes for unknown because it is so long.
func (s *Scanner) joinUnknown(at int) {
	if s.atStart || at == 0 || at == len(s.Tokens) {
		return
	}
	if a, b := &s.Tokens[at-1], s.Tokens[at]; a.ID == b.ID && a.End == b.Start && a.End-a.Start > minChunk {
		a.End = b.End
		s.Tokens = slices.Delete(s.Tokens, at, at+1)
	}
}

// emit appends a token of the model's.
func (s *Scanner) emit(id int32, text []char, subword bool) {
	s.append(id, text, subword)
	if s.trimOffsets {
		s.trimLast(leadingSpaces(text), trailingSpaces(text))
	}
}

func (s *Scanner) append(id int32, text []char, subword bool) {
	s.Tokens = append(s.Tokens, Token{id, subword, s.base + int(text[0].start), s.base + int(text[len(text)-1].end)})
}

// trimLast takes characters off the ends of the last token's offsets.
func (s *Scanner) trimLast(left, right int) {
	token := &s.Tokens[len(s.Tokens)-1]
	if s.keepPrefixSpace && left == 1 && token.Start == 0 {
		left = 0 // the pre-tokenizer may have added this one
	}
	for range left {
		_, size := utf8.DecodeRuneInString(s.text[token.Start:token.End])
		token.Start += size
	}
	for range right {
		_, size := utf8.DecodeLastRuneInString(s.text[token.Start:token.End])
		token.End -= size
	}
}
