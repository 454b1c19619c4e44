package table

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/dot"
)

// wantAsStrconv holds the quick paths to the standard library, and integers to exact arithmetic.
func wantAsStrconv(t *testing.T, cell string) {
	t.Helper()
	wantFloat[float32](t, cell)
	wantFloat[float64](t, cell)
	var d decimal
	if d.scan(cell); d.exponent < -1000 || d.exponent > 1000 {
		return
	}
	got, whole, fits := d.integer()
	if exact, _ := new(big.Rat).SetString(cell); (whole && fits) != (exact.IsInt() && exact.Num().IsInt64()) || whole && fits && got != exact.Num().Int64() {
		t.Fatalf("%s as an integer: got %d, whole %t, fits %t", cell, got, whole, fits)
	}
}

func wantFloat[T dot.Float](t *testing.T, cell string) {
	t.Helper()
	want, wantErr := strconv.ParseFloat(cell, batch.BitsOf[T]())
	var got [1]T
	_, err := parseFloats(got[:], notation{mark: '.'}, []string{cell}, []int{0}, false)
	if (err == nil) != (wantErr == nil) || err == nil && math.Float64bits(float64(got[0])) != math.Float64bits(want) {
		t.Fatalf("%s as %T: got %v, %v, want %v, %v", cell, got[0], got[0], err, want, wantErr)
	}
}

var hardNumbers = []string{
	"0", "-0", "-0.0e5", "0e999999999999", "1e-999999999999", "1e999999999999", "5.", ".5", "+1", "16777217", "9007199254740993", "1e22", "1e23",
	"1e-45", "7e-46", "1.1754942e-38", "3.4028235e38", "3.4028236e38", "5e-324", "1.7976931348623159e308",
	"7.038531e-26", "1.00000005960464477539062500001", "1.000000059604644775390625", "0.000000000000000000000000000001e30",
	"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809", "9223372036854775807.0",
	"9223372036854775807.5", "92233720368547758070", "1.000000000000000000000001", "000000000000000000000012",
}

func TestNumbersAreCorrectlyRounded(t *testing.T) {
	for _, cell := range hardNumbers {
		wantAsStrconv(t, cell)
	}
	for n := range 1001 {
		wantAsStrconv(t, strconv.Itoa(n))
	}
	random, count := rand.New(rand.NewPCG(3, 4)), 30000
	if testing.Short() {
		count = 500
	}
	for range count {
		// Halfway between two float32 values is where rounding twice goes wrong.
		x := math.Float32frombits(random.Uint32N(0x7f7fffff))
		tie := (float64(x) + float64(math.Nextafter32(x, math.MaxFloat32))) / 2
		wantAsStrconv(t, strconv.FormatFloat(tie, 'e', random.IntN(22), 64))
		wantAsStrconv(t, strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(24)-4), 'f', random.IntN(18), 64))
	}
}

func FuzzNumber(f *testing.F) {
	for _, cell := range hardNumbers {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		if d := new(decimal); d.scan(cell) && d.mark != ',' {
			wantAsStrconv(t, cell)
		}
	})
}
