package table

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func write[T float32 | float64](t *testing.T, names []string, label func([]T) string, rows []T) string {
	t.Helper()
	var text strings.Builder
	w, err := NewWriter(&text, ',', names, label)
	if err != nil {
		t.Fatal(err)
	}
	if err := w.Write(rows); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestNamesStayText(t *testing.T) {
	got := write(t, []string{"=1+1", " @x", "-1", "-a,b"}, func([]float32) string { return "+cmd" }, []float32{0.1, -2, 3e20, 4})
	if want := "label,'=1+1,' @x,-1,\"'-a,b\"\n'+cmd,0.1,-2,3e+20,4\n"; got != want {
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
	got, err := readAll[T](strings.NewReader(write(t, []string{"a", "b"}, nil, want)), Options{Width: 2})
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
