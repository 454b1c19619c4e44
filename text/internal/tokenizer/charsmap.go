package tokenizer

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A charsmap is SentencePiece's precompiled normaliser. Its file form is the
// size of a double-array trie, the trie, and replacements that end in zero bytes.
type charsmap struct {
	units        []uint32
	replacements string
}

func newCharsmap(data []byte) (*charsmap, error) {
	if len(data) < 8 {
		return nil, errDamagedCharsmap
	}
	size, data := binary.LittleEndian.Uint32(data), data[4:]
	if size < 4 || uint64(size) > uint64(len(data)) {
		return nil, errDamagedCharsmap
	}
	m := &charsmap{units: make([]uint32, size/4), replacements: string(data[size:])}
	_, err := binary.Decode(data, binary.LittleEndian, m.units)
	return m, err
}

var errDamagedCharsmap = errors.New("the precompiled_charsmap is damaged")

// lookup returns the replacement for the shortest key that text begins with.
func (m *charsmap) lookup(text []byte) (replacement string, found bool) {
	const leafBit, valueBit = 1 << 8, 1 << 31
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	size := uint32(len(m.units))
	at := offset(m.units[0])
	for _, b := range text {
		if at ^= uint32(b); b == 0 || at >= size || m.units[at]&(valueBit|0xFF) != uint32(b) {
			break
		}
		unit := m.units[at]
		if at ^= offset(unit); unit&leafBit != 0 && at < size {
			start := min(int(m.units[at]&^valueBit), len(m.replacements))
			replacement, _, _ = strings.Cut(m.replacements[start:], "\x00")
			return replacement, true
		}
	}
	return "", false
}

// normalize does as Python's tokenizers do, which is not quite as SentencePiece does:
// a short grapheme is replaced whole if it begins with a key, and any other by its characters.
func (m *charsmap) normalize(s *Scanner, dst, src []char) []char {
	const short = 5 // bytes
	s.bytes = s.bytes[:0]
	for _, c := range src {
		s.bytes = utf8.AppendRune(s.bytes, c.r)
	}
	for clusters := graphemes.FromBytes(s.bytes); clusters.Next(); {
		cluster := clusters.Value()
		if n := utf8.RuneCount(cluster); n > 1 && len(cluster) <= short {
			if replacement, found := m.lookup(cluster); found {
				i := 0
				for _, r := range replacement {
					dst, i = append(dst, src[i].as(r)), min(i+1, n-1)
				}
				src = src[n:]
				continue
			}
		}
		for ; len(cluster) > 0; src = src[1:] {
			size := utf8.RuneLen(src[0].r)
			if replacement, found := m.lookup(cluster[:size]); found {
				dst = src[0].appendAs(dst, replacement)
			} else {
				dst = append(dst, src[0])
			}
			cluster = cluster[size:]
		}
	}
	return dst
}
