package modelfile

import (
	"math"
	"testing"
)

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		precision Precision
		bytes     string
		want      float64
	}{
		{Float16, "\x00\xbe", -1.5},
		{Float16, "\x01\x00", 0x1p-24},
		{Float16, "\x00\x7c", math.Inf(1)},
		{BFloat16, "\xc0\xbf", -1.5},
		{BFloat16, "\x00\x7f", 0x1p127},
		{Float32, "\x00\x00\xc0\xbf", -1.5},
		{Float64, "\x00\x00\x00\x00\x00\x00\xf8\xbf", -1.5},
	} {
		data := append(make([]byte, Size(c.precision)), c.bytes...)
		if got := Decode(c.precision, data, 1); got != c.want {
			t.Errorf("%v %q is %v, want %v", c.precision, c.bytes, got, c.want)
		}
	}
}
