package bench

import "strconv"

// FormatTime writes nanoseconds to three digits in a fitting unit: "12.3 µs".
func FormatTime(ns float64) string { return scaled(ns, " ns", " µs", " ms", " s") }

// FormatRatio writes a ratio to three digits: "1.25×".
func FormatRatio(ratio float64) string { return significant(ratio) + "×" }

// FormatError writes a relative error as a percentage of two digits: "0.0081%".
func FormatError(relative float64) string {
	percent, _ := strconv.ParseFloat(strconv.FormatFloat(100*relative, 'e', 1, 64), 64) // parses what it has just written
	return strconv.FormatFloat(percent, 'f', -1, 64) + "%"
}

func formatCount(n float64) string { return scaled(n, "", "k", "M", "G") }

// scaled writes x in the first of units, each a thousand times the one before,
// in which it rounds to less than a thousand.
func scaled(x float64, units ...string) string {
	for len(units) > 1 && x >= 999.5 {
		x, units = x/1000, units[1:]
	}
	return significant(x) + units[0]
}

// significant writes three digits, fewer below 1 and more from 1000, and never
// an exponent.
func significant(x float64) string {
	decimals := 2
	switch {
	case x >= 99.95:
		decimals = 0
	case x >= 9.995:
		decimals = 1
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}
