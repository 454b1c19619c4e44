package table

import "math"

// A decimal is the number digits × 10^exponent.
type decimal struct {
	digits    uint64 // the first 19 that are significant
	exponent  int32
	mark      byte // '.', ',' or 0
	negative  bool
	truncated bool // further digits were not all zero
}

// scan reads a cell that is a numeral with either decimal mark, and reports whether it is one.
func (d *decimal) scan(cell string) bool {
	*d = decimal{}
	at := 0
	if at < len(cell) && (cell[0] == '-' || cell[0] == '+') {
		d.negative, at = cell[0] == '-', 1
	}
	start, markAt, dropped := at, 0, 0
	var digits uint64
	for ; at < len(cell); at++ {
		if c := cell[at]; c-'0' <= 9 && digits < 1e18 {
			digits = digits*10 + uint64(c-'0')
		} else if c-'0' <= 9 {
			dropped++
			d.truncated = d.truncated || c != '0'
		} else if d.mark == 0 && (c == '.' || c == ',') {
			d.mark, markAt = c, at
		} else {
			break
		}
	}
	d.digits, d.exponent = digits, int32(dropped)
	if d.mark != 0 {
		decimals := at - markAt - 1
		if decimals == 0 && (d.mark == ',' || markAt == start) {
			return false
		}
		d.exponent -= int32(decimals)
	}
	return at > start && (at == len(cell) || d.scanExponent(cell[at:]))
}

// scanExponent reads an ending such as "e-05".
func (d *decimal) scanExponent(text string) bool {
	if len(text) < 2 || text[0] != 'e' && text[0] != 'E' {
		return false
	}
	negative := text[1] == '-'
	if text = text[1:]; negative || text[0] == '+' {
		text = text[1:]
	}
	var exponent int32
	for _, c := range []byte(text) {
		if c-'0' > 9 {
			return false
		}
		exponent = min(exponent*10+int32(c-'0'), 1e8) // more than a line has digits
	}
	if negative {
		exponent = -exponent
	}
	d.exponent += exponent
	return text != ""
}

func isNumeral(cell string) bool {
	var d decimal
	return d.scan(cell)
}

// estimate returns d to within four units in the last place, and exactly
// rounded if its digits and its power of ten are both float64 values.
func (d *decimal) estimate() float64 {
	x := float64(d.digits)
	if d.exponent < 0 {
		x /= math.Pow10(int(-d.exponent))
	} else if d.exponent > 0 {
		x *= math.Pow10(int(d.exponent))
	}
	if d.negative {
		return -x
	}
	return x
}

// quickFloat returns a value that rounds to the float of the given size that
// is nearest to d, if one multiplication or division can tell.
func (d *decimal) quickFloat(bits int) (x float64, ok bool) {
	x = d.estimate()
	if bits == 64 {
		return x, d.digits <= 1<<53 && -22 <= d.exponent && d.exponent <= 22
	}
	// The estimate has 29 bits more than a normal float32. Its error can change
	// the rounding only if they are next to one half.
	const extra, half, margin = 1<<29 - 1, 1 << 28, 16
	nearTie := math.Float64bits(x)&extra-(half-margin) <= 2*margin
	size := math.Abs(x)
	return x, !nearTie && size <= math.MaxFloat32 && (size >= 0x1p-126 || d.digits == 0)
}

// integer returns d if it is whole and fits an int64.
func (d *decimal) integer() (n int64, whole, fits bool) {
	digits, exponent := d.digits, d.exponent
	if digits == 0 {
		return 0, true, true
	}
	for ; exponent < 0 && digits%10 == 0; exponent++ {
		digits /= 10
	}
	for ; exponent > 0 && digits <= math.MaxInt64/10; exponent-- {
		digits *= 10
	}
	whole = exponent > 0 || exponent == 0 && !d.truncated
	if d.negative {
		return -int64(digits), whole, exponent <= 0 && digits <= 1<<63
	}
	return int64(digits), whole, exponent <= 0 && digits <= math.MaxInt64
}
