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

// maxDigits always fit a uint64.
const maxDigits = 19

// scan reads a cell that is a numeral with either decimal mark, and reports whether it is one.
func (d *decimal) scan(cell string) bool {
	if cell == "" {
		return false
	}
	// '+' and '-' lie two apart. This form needs no branch, which random signs would defeat.
	start := 0
	if (cell[0]-'+')&^2 == 0 {
		start = 1
	}
	digits, end := appendDigits(0, cell, start)
	count, decimals, mark := end-start, 0, byte(0)
	if end < len(cell) && (cell[end] == '.' || cell[end] == ',') {
		markAt := end
		digits, end = appendDigits(digits, cell, markAt+1)
		mark, decimals = cell[markAt], end-markAt-1
	}
	d.digits, d.exponent, d.mark, d.negative, d.truncated = digits, int32(-decimals), mark, cell[0] == '-', false
	if count += decimals; count > maxDigits {
		d.truncate(cell[start:end])
	}
	return count > 0 && (decimals > 0 || mark != ',') && (end == len(cell) || d.scanExponent(cell[end:]))
}

// appendDigits continues a number with the digits of text from an index. It returns where they end.
func appendDigits(number uint64, text string, at int) (uint64, int) {
	for ; uint(at) < uint(len(text)) && text[at]-'0' <= 9; at++ {
		number = number*10 + uint64(text[at]-'0')
	}
	return number, at
}

// truncate reads digits again that may have overflowed.
func (d *decimal) truncate(digits string) {
	d.digits = 0
	for _, c := range []byte(digits) {
		switch {
		case c == d.mark:
		case d.digits < 1e18:
			d.digits = d.digits*10 + uint64(c-'0')
		default:
			d.exponent++
			d.truncated = d.truncated || c != '0'
		}
	}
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

// maxExponent reaches every normal float32 from any number of digits.
const maxExponent = 64

// signedPowers holds ±10ⁿ from n = -maxExponent, each within two units in the last place.
var signedPowers = func() (powers [2 * maxExponent][2]float64) {
	for i := range powers {
		power := math.Pow10(i - maxExponent)
		powers[i] = [2]float64{power, -power}
	}
	return powers
}()

func (d *decimal) signedPower(exponent int32) float64 {
	sign := 0
	if d.negative {
		sign = 1
	}
	return signedPowers[uint32(exponent+maxExponent)%(2*maxExponent)][sign]
}

// quickFloat32 returns the float32 nearest to d, if one multiplication can tell.
func (d *decimal) quickFloat32() (x float32, ok bool) {
	// The estimate is off by a few units in its last place, and has 29 bits more
	// than a normal float32. The error can matter only if those are next to one half.
	const extra, half, margin = 1<<29 - 1, 1 << 28, 16
	estimate := float64(d.digits) * d.signedPower(d.exponent)
	nearTie := math.Float64bits(estimate)&extra-(half-margin) <= 2*margin
	size := math.Abs(estimate)
	inRange := -maxExponent <= d.exponent && d.exponent < maxExponent && size <= math.MaxFloat32 && (size >= 0x1p-126 || d.digits == 0)
	return float32(estimate), inRange && !nearTie
}

// quickFloat64 returns the float64 nearest to d, if its digits and its power of ten are exact.
func (d *decimal) quickFloat64() (x float64, ok bool) {
	return float64(d.digits) / d.signedPower(-d.exponent), d.digits <= 1<<53 && -22 <= d.exponent && d.exponent <= 0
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
