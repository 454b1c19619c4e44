package table

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/forward"
)

func TestTextStaysText(t *testing.T) {
	got := string(AppendHeader(nil, ',', []string{"=1+1", " @x", "-1", "-a,b", "007", "a;=b", "say \"hi\"\n"}))
	if want := "'=1+1,' @x,-1,\"'-a,b\",007,\"a;=b\",\"say \"\"hi\"\"\n\"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := string(AppendHeader(nil, ',', []string{""})); got != "\"\"\n" {
		t.Errorf("a lone empty cell is %q", got)
	}
}

func TestIntegersAreWrittenInFull(t *testing.T) {
	got := string(AppendRows(nil, '\t', 2, []batch.Values[float32]{
		{Field: forward.Field{Type: forward.Int, Width: 1}, Ints: []int64{math.MinInt64, 1<<53 + 1}},
		{Field: forward.Field{Width: 1}, Whole: true, Floats: []float32{1e6, float32(math.NaN())}},
	}))
	if want := "-9223372036854775808\t1000000\n9007199254740993\tNaN\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNumbersRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	testRoundTrip(t, func() float32 { return math.Float32frombits(random.Uint32()) })
	testRoundTrip(t, func() float64 { return math.Float64frombits(random.Uint64()) })
}

func testRoundTrip[T float32 | float64](t *testing.T, random func() T) {
	want := []T{T(math.NaN()), T(math.Inf(1)), T(math.Inf(-1)), T(math.Copysign(0, -1))}
	for range 2000 {
		want = append(want, random())
	}
	text := AppendRows(nil, ',', len(want)/2, []batch.Values[T]{{Field: floats(2)[0], Floats: want}})
	got, err := readAll[T](bytes.NewReader(text), Options{Fields: floats(2)})
	if err != nil || len(got) != len(want) {
		t.Fatalf("read %d of %d values: %v", len(got), len(want), err)
	}
	for i := range want {
		x, y := float64(got[i]), float64(want[i])
		if math.Float64bits(x) != math.Float64bits(y) && (!math.IsNaN(x) || !math.IsNaN(y)) {
			t.Errorf("%v came back as %v", y, x)
		}
	}
}
