package table

import "math/bits"

// splitAt appends the cells of a line that has no quotes. It finds the
// delimiters of 64 bytes at once, because a loop over single bytes would
// mispredict the end of nearly every cell.
func splitAt(cells []string, line string, delimiter byte) []string {
	start := 0
	for at := 0; at < len(line); at += 64 {
		for found := positionsOf(line[at:min(at+64, len(line))], delimiter); found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)
			cells, start = append(cells, line[start:end]), end+1
		}
	}
	return append(cells, line[start:])
}

// positionsOf returns a bit for each byte that is c, in a text of up to 64.
func positionsOf(text string, c byte) (positions uint64) {
	const (
		eachByte   = 0x0101010101010101
		lowBits    = 0x7f * eachByte
		gatherBits = 0x0102040810204080 // moves the lowest bit of each byte into the last byte
	)
	at, pattern := uint(0), uint64(c)*eachByte
	for ; len(text) >= 8; text, at = text[8:], at+8 {
		word := pattern ^ (uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
			uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56)
		isZero := ^(word&lowBits + lowBits | word | lowBits) >> 7
		positions |= isZero * gatherBits >> 56 << (at & 63)
	}
	for i := range len(text) {
		var bit uint64
		if text[i] == c {
			bit = 1
		}
		positions |= bit << ((at + uint(i)) & 63)
	}
	return positions
}
