package bench

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

func offBy(difference, changed float64) inaccuracy {
	a := inaccuracy{changed: changed}
	a.Add(2+difference, 2)
	return a
}

// fixedReport has one case of 16 rows and 40,000 operations.
func fixedReport(name string) *Report {
	return &Report{
		cpu: "Some CPU", precision: "float32", threads: 1,
		paths: []dot.Path{dot.Generic, dot.AVX2},
		cases: []measured{{
			subject: subject{name: name, size: 16},
			flops:   40_000,
			results: []result{
				{Variant{dot.Generic, 0}, "float32", Timing{3, []float64{7000, 8000, 90_000}}, inaccuracy{}},
				{Variant{dot.AVX2, 0}, "float32", Timing{50, slices.Repeat([]float64{490, 510}, goSamples)}, offBy(2.5e-7, 0)},
				{Variant{dot.AVX2, forward.Int8}, "int8", Timing{7, []float64{200}}, offBy(0.02, 0.05)},
			},
			peaks: []float64{10, 100},
		}},
	}
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestWriteText(t *testing.T) {
	got := strings.Join(strings.Fields(written(t, fixedReport("my\tnet").WriteText)), " ")
	for _, want := range []string{
		"CPU Some CPU",
		"generic 10.0, avx2 100 GFLOP/s",
		"my_net/16 generic float32 8.00 µs 2.00M 5.00 50% 1.00× 0 0% avx2 float32 500 ns 32.0M 80.0 80% 16.0× 2.5e-07",
		"avx2 int8 200 ns 80.0M 200 200% 40.0× 0.02 1%, 5% of ids",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from %q", want, got)
		}
	}
}

func TestWriteGo(t *testing.T) {
	got := written(t, fixedReport("my net/v2").WriteGo)
	const name = "BenchmarkRun/model=my_net_v2/rows=16/threads=1/type=float32/path="
	for line, want := range map[string]int{
		"/type=int8/path=avx2\t7\t200.000 ns/op\t200 GFLOP/s\t0.01 relative-error\n": 1,
		"cpu: Some CPU\n":                               1,
		name + "generic\t3\t":                           3,
		name + "avx2\t100\t500.000 ns/op\t80 GFLOP/s\n": goSamples,
	} {
		if n := strings.Count(got, line); n != want {
			t.Errorf("%q comes %d times, want %d, in\n%s", line, n, want, got)
		}
	}
}

type svg struct {
	Texts []string `xml:"text"`
	Rects []struct {
		X     int    `xml:"x,attr"`
		Width int    `xml:"width,attr"`
		Fill  string `xml:"fill,attr"`
	} `xml:"rect"`
}

func parseSVG(t *testing.T, write func(io.Writer) error) svg {
	t.Helper()
	var image svg
	if err := xml.Unmarshal([]byte(written(t, write)), &image); err != nil {
		t.Fatal(err)
	}
	return image
}

func TestNamesInAChartStayText(t *testing.T) {
	texts := parseSVG(t, fixedReport("<b>R&D \"ü\"\x01").WriteSVG).Texts
	for _, want := range []string{"<b>R&D \"ü\"_/16", "avx2", "16.0×", "avx2 int8: error 1%, 5% of ids"} {
		if !slices.Contains(texts, want) {
			t.Errorf("%q is missing from %q", want, texts)
		}
	}
}

func TestChartBarsStartAtOne(t *testing.T) {
	chart := Chart{Series: []string{"s"}}
	for _, ratio := range []float64{4, 0, 2, 0.5} {
		chart.Groups = append(chart.Groups, Group{Ratios: []float64{ratio}})
	}
	var starts, widths []int
	for _, r := range parseSVG(t, chart.WriteSVG).Rects {
		if r.Fill == colour(0) {
			starts, widths = append(starts, r.X), append(widths, r.Width)
		}
	}
	if len(starts) != 4 {
		t.Fatalf("got %d rectangles, want the legend's and three bars", len(starts))
	}
	const four, two, half = 1, 2, 3
	near := func(a, b int) bool { return max(a-b, b-a) <= 1 }
	if starts[four] != starts[two] || starts[half]+widths[half] != starts[two] ||
		!near(widths[four], 2*widths[two]) || !near(widths[half], widths[two]) {
		t.Errorf("bars start at %v with widths %v", starts[1:], widths[1:])
	}
}

func TestFormatTime(t *testing.T) {
	for ns, want := range map[float64]string{
		0.5: "0.50 ns", 9.996: "10.0 ns", 999.4: "999 ns", 999.6: "1.00 µs", 12_340_000: "12.3 ms", 2e12: "2000 s",
	} {
		if got := FormatTime(ns); got != want {
			t.Errorf("FormatTime(%v) = %q, want %q", ns, got, want)
		}
	}
}

func TestStandardMeasuresTheChosenCasesOnEveryPath(t *testing.T) {
	var announced []string
	r, err := Standard[float32](Options{
		Rows: []int{1, 16}, Threads: 1, Budget: time.Millisecond,
		Filter:   regexp.MustCompile(`^(product/100|policy/16)$`),
		Progress: func(_, _ int, name string) { announced = append(announced, name) },
	})
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"product/100", "policy/16"}; !slices.Equal(announced, want) {
		t.Fatalf("announced %v, want %v", announced, want)
	}
	if r.paths[0] != dot.Generic {
		t.Errorf("the paths are %v", r.paths)
	}
	if got, dense := r.cases[1].flops, 16*2*(17*64+64*64+64*6.0); got < dense || got > 1.1*dense {
		t.Errorf("policy/16 counts %v operations, of which the products are %v", got, dense)
	}
	for _, c := range r.cases {
		if len(c.results) != len(dot.Paths()) || len(c.peaks) != len(c.results) ||
			slices.ContainsFunc(c.results, func(r result) bool { return r.inaccuracy.Largest() > 1e-5 }) {
			t.Errorf("%v: results %v, peaks %v", c, c.results, c.peaks)
		}
	}
}

func TestQuantizedVariantsComeWithTheirErrors(t *testing.T) {
	best := dot.Paths()[0]
	r, err := Standard[float32](Options{
		Rows: []int{16}, Threads: 1, Budget: time.Millisecond, Filter: regexp.MustCompile("ranker"),
		Quantized: []Variant{{best, forward.Int16}, {best, forward.Int8}},
	})
	if err != nil {
		t.Fatal(err)
	}
	results := r.cases[0].results[len(dot.Paths())-1:]
	float, fine, coarse := results[0].inaccuracy.Relative(), results[1].inaccuracy.Relative(), results[2].inaccuracy.Relative()
	if float >= fine || fine >= coarse || coarse > 0.05 || results[2].arithmetic != "int8" {
		t.Errorf("errors are %g, %g and %g in %v", float, fine, coarse, results)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"no batch size":   func(o *Options) { o.Rows = nil },
		"1 row, not 0":    func(o *Options) { o.Rows = []int{1, 0} },
		"is too large":    func(o *Options) { o.Rows = []int{1 << 30} },
		"1 thread":        func(o *Options) { o.Threads = 0 },
		"be positive":     func(o *Options) { o.Budget = 0 },
		"no case matches": func(o *Options) { o.Filter = regexp.MustCompile("huge") },
	} {
		o := Options{Rows: []int{1}, Threads: 1, Budget: time.Millisecond, Filter: regexp.MustCompile("tiny")}
		spoil(&o)
		if _, err := Standard[float32](o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestModelPassesOnTheBuildersError(t *testing.T) {
	unreadable := errors.New("unreadable")
	build := func(...forward.Option) (*forward.Network[float64], error) { return nil, unreadable }
	if _, err := Model("m", build, Options{Rows: []int{1}, Threads: 1, Budget: time.Millisecond}); !errors.Is(err, unreadable) {
		t.Errorf("got error %v", err)
	}
}
