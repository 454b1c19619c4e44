package vector

// Shuffles is the part of a [Machine] that moves elements from one lane to another.
type Shuffles interface {
	// Compress moves the chosen lanes of v to the front of dst, and counts them.
	Compress(dst Reg, m Mask, v Reg) (count Int)
	// Spread copies one lane of v to all lanes.
	Spread(dst, v Reg, lane int)
	// Swap exchanges each lane i with lane i^distance, a power of two.
	Swap(dst, v Reg, distance int)
	// Transpose returns the columns of a square of lanes, in new registers.
	Transpose(rows []Reg) (columns []Reg)

	// Exchange cuts a and b into runs of distance lanes, a power of two. It
	// interleaves the even runs of the two in low, and the odd runs in high:
	//
	//	a0 a1 a2 a3, b0 b1 b2 b3  →  a0 b0 a2 b2, a1 b1 a3 b3
	Exchange(low, high, a, b Reg, distance int)

	// NewOrder prepares for reading a table that fills one or two vectors. The
	// indices are integers, and count modulo the lanes of the table.
	NewOrder(indices Reg, vectors int) Order
	// Permute sets each lane to the lane of the table that the order names. Only
	// targets whose vectors have 16 bytes take a table of two.
	Permute(dst Reg, table []Reg, o Order)
}

// An Order is lane indices in the form that a back end needs.
type Order []Reg

// CompressTable returns, for each set of lanes in turn, the indices of the
// parts of those lanes, padded with zeros to lanes×parts bytes.
func CompressTable(lanes, parts int) []byte {
	var table []byte
	for set := range 1 << lanes {
		entry := make([]byte, 0, lanes*parts)
		for part := range lanes * parts {
			if set>>(part/parts)&1 == 1 {
				entry = append(entry, byte(part))
			}
		}
		table = append(table, entry[:cap(entry)]...)
	}
	return table
}

// TransposeByZipping transposes a square with a function that interleaves the lanes of two rows.
func TransposeByZipping(rows []Reg, zip func(a, b Reg) (low, high Reg)) []Reg {
	half := len(rows) / 2
	for n := len(rows); n > 1; n /= 2 {
		next := make([]Reg, len(rows))
		for i := range half {
			next[2*i], next[2*i+1] = zip(rows[i], rows[half+i])
		}
		rows = next
	}
	return rows
}
