package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/forward"
)

// tables runs the program briefly and returns what it prints.
func tables(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	if err := parseFlags(append(args, "-time", "1ms")).race(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// Between them these use every activation, LayerNorm and a ragged last block of rows.
func TestGoPeersAgree(t *testing.T) {
	gelu := bench.Workload{Name: "gelu", Widths: []int{9, 300, 3}, Hidden: forward.GELU, Output: forward.Sigmoid}
	shapes := []shape{
		workloadShape(bench.Workloads()[0], 1, 300),
		workloadShape(gelu, 20),
		{"residual", func() model { return residual(5, 12, 2, 3) }, []int{3}},
	}
	for _, c := range parseFlags([]string{"-time", "1ms"}).networkSuite("", "", 1, goPeers, shapes).cells {
		o, err := c.race()
		if err != nil {
			t.Fatalf("%v: %v", c, err)
		}
		for _, p := range goPeers {
			_, ran := o.times[p.name]
			if want := p.name != gonnxName || c.subject == "tiny"; ran != want {
				t.Errorf("%v: %s ran: %v, want %v", c, p.name, ran, want)
			}
		}
	}
}

func TestRuntimeAgreesAndIsCharted(t *testing.T) {
	if os.Getenv(libraryVariable) == "" {
		t.Skip(libraryVariable, "is not set")
	}
	file := filepath.Join(t.TempDir(), "chart.svg")
	got := tables(t, "-run", "^(tiny|residual-64)/(1|16)$", "-peers", runtimeName, "-svg", file)
	if n := strings.Count(got, "×)"); n != 5 { // two workloads, two shapes, one with two threads
		t.Errorf("got %d ratios in\n%s", n, got)
	}
	if image, err := os.ReadFile(file); err != nil || !strings.Contains(string(image), ">16 rows<") {
		t.Errorf("got error %v and chart %s", err, image)
	}
}

func TestProductTable(t *testing.T) {
	got := tables(t, "-suite", "product", "-run", "/17$")
	lines := regexp.MustCompile(`(?m)^\| +float(32|64)/17 \|[^(]+(\([0-9.]+×\) \|[^(\n]+){3}$`)
	if n := len(lines.FindAllString(got, -1)); n != 2 {
		t.Errorf("got %d lines with three ratios in\n%s", n, got)
	}
}

func TestAPeerThatDisagreesIsNotTimed(t *testing.T) {
	constant := func(name string, result float32) entry {
		return productLoop[float32](func(int, []float32, []float32) float32 { return result }).entry(name, nil, nil)
	}
	_, err := checkAndRace([]entry{constant(ourName, 1), constant("sloppy", 1.001)}, 1, 1, time.Millisecond)
	if err == nil || !strings.Contains(err.Error(), "sloppy differs") {
		t.Errorf("got error %v", err)
	}
}

func TestImpossibleSelectionsAreRefused(t *testing.T) {
	for _, args := range [][]string{
		{"-suite", "none"},
		{"-run", "none"},
		{"-svg", "chart.svg", "-suite", "product"},
		{"-svg", "chart.svg", "-peers", "gonum"},
	} {
		if _, err := parseFlags(args).selected(); err == nil {
			t.Errorf("%v is accepted", args)
		}
	}
}

func TestChartPlacesRatiosByBatchSize(t *testing.T) {
	cells := []cell{{subject: "a", size: 16}, {subject: "b", size: 1}, {subject: "b", size: 16}}
	var outcomes []outcome
	for _, theirs := range []float64{30, 80, 5} {
		outcomes = append(outcomes, outcome{times: map[string]float64{ourName: 10, runtimeName: theirs}})
	}
	chart := parseFlags(nil).chart(cells, outcomes)
	if !slices.Equal(chart.Series, []string{"1 row", "16 rows"}) || len(chart.Groups) != 2 ||
		!slices.Equal(chart.Groups[0].Ratios, []float64{0, 3}) || !slices.Equal(chart.Groups[1].Ratios, []float64{8, 0.5}) {
		t.Errorf("got %+v", chart)
	}
}
