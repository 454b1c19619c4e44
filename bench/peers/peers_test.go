package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/forward"
)

// tables runs the program briefly and returns what it prints.
func tables(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	if err := parseFlags(append(args, "-time", "1ms")).race(&out, io.Discard); err != nil {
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
	s := parseFlags([]string{"-time", "1ms"})
	peers := []peer{s.ours(ourName, byRun), {simdName, enterSIMD}, {gonumName, enterGonum}, {gonnxName, enterGonnx}}
	for _, c := range s.networkSuite("", 1, shapes, peers).cells {
		o, err := c.race()
		if err != nil {
			t.Fatalf("%v: %v", c, err)
		}
		for _, p := range peers {
			_, ran := o[p.name]
			if want := p.name != gonnxName || c.subject == "tiny"; ran != want {
				t.Errorf("%v: %s ran: %v, want %v", c, p.name, ran, want)
			}
		}
	}
}

func needRuntime(t *testing.T) {
	if os.Getenv(libraryVariable) == "" {
		t.Skip(libraryVariable, "is not set")
	}
}

func TestRuntimeAgreesAndIsCharted(t *testing.T) {
	needRuntime(t)
	file := filepath.Join(t.TempDir(), "chart.svg")
	got := tables(t, "-suite", "^(workloads|quantized|threads)$", "-run", "^policy/(1|16)$", "-peers", "onnxruntime|int8", "-svg", file)
	if n := strings.Count(got, "| policy | 1"); n != 3 {
		t.Errorf("got %d lines in\n%s", n, got)
	}
	if image, err := os.ReadFile(file); err != nil || !strings.Contains(string(image), ">its error ") {
		t.Errorf("got error %v and chart %s", err, image)
	}
}

func TestRuntimeAgreesOnEveryTypedModel(t *testing.T) {
	needRuntime(t)
	got := tables(t, "-suite", "recommenders|operators", "-run", "/(16|500)$")
	if n := len(regexp.MustCompile(`(?m)^\| [a-z-]+ \| (16|500) \| [^|]+s \| [*0-9]`).FindAllString(got, -1)); n != 9 {
		t.Errorf("got %d lines with a ratio in\n%s", n, got)
	}
}

func TestRuntimeAgreesOnSequencesAndSignals(t *testing.T) {
	needRuntime(t)
	got := tables(t, "-suite", "^(sequences|signals)$", "-run", "^(history/16|bag/16|lstm-256-step/1)$")
	if n := len(regexp.MustCompile(`(?m)^\| [a-z0-9-]+ \| 16? \| [^|]+s \|( [*0-9.]+ \|){3,5}$`).FindAllString(got, -1)); n != 3 {
		t.Errorf("got %d lines full of ratios in\n%s", n, got)
	}
}

func TestProductTable(t *testing.T) {
	got := tables(t, "-suite", "product", "-run", "^17/")
	if !regexp.MustCompile(`(?m)^\| 17 \| float32, float64 \|[^|]+\|( [*0-9.]+, [*0-9.]+ \|){4}$`).MatchString(got) {
		t.Errorf("got no line with four pairs of ratios in\n%s", got)
	}
}

func TestAPeerThatDisagreesIsNotTimed(t *testing.T) {
	constant := func(name string, score float32, id int64, quantized bool) peer {
		e := newEntry([]tensor{{floats: []float32{score}}, {port: idPort("", 1, 2), ids: []int64{id}}}, func(int) error { return nil })
		e.quantized = quantized
		return peer{name, func(*heat) (entry, error) { return e, nil }}
	}
	for _, p := range []peer{constant("sloppy", 1.001, 0, false), constant("coarse", 1.5, 0, true), constant("lost", 1, 1, false)} {
		h := &heat{rows: 1, batches: make([][]tensor, 1)}
		if _, err := parseFlags(nil).runHeat(h, constant(ourName, 1, 0, false), p); err == nil || !strings.HasPrefix(err.Error(), p.name) {
			t.Errorf("%s: got error %v", p.name, err)
		}
	}
}

func TestImpossibleSelectionsAreRefused(t *testing.T) {
	for _, args := range [][]string{
		{"-suite", "none"},
		{"-run", "none"},
		{"-svg", "chart.svg", "-suite", "product"},
		{"-svg", "chart.svg", "-peers", "gonum"},
		{"-page", "page.md", "-peers", "gonum"},
		{"-page", "page.md", "-path", "generic"},
	} {
		if _, err := parseFlags(args).selected(); err == nil {
			t.Errorf("%v is accepted", args)
		}
	}
}

func against(theirs float64) outcome {
	return outcome{ourName: {time: 10}, runtimeName: {time: theirs}}
}

func twoLines() []line {
	return []line{{"a", []string{"16"}, []outcome{against(30)}}, {"b", []string{"1", "16"}, []outcome{against(80), against(5)}}}
}

func TestChartPlacesRatiosByBatchSize(t *testing.T) {
	chart := parseFlags(nil).chart(twoLines(), nil)
	if !slices.Equal(chart.Series, []string{"1 row", "16 rows", "256 rows"}) || len(chart.Groups) != 2 ||
		!slices.Equal(chart.Groups[0].Ratios, []float64{0, 3, 0}) || !slices.Equal(chart.Groups[1].Ratios, []float64{8, 0.5, 0}) {
		t.Errorf("got %+v", chart)
	}
}

func TestTableMarksLossesAndDropsEmptyColumns(t *testing.T) {
	st := suite{subject: "Model", variant: "Rows", columns: []column{ratio("Absent", ourName, gonumName), ratio("Peer", ourName, runtimeName)}}
	const want = "| Model | Rows | Peer |\n| --- | --- | --: |\n| a | 16 | 3.00 |\n| b | 1, 16 | 8.00, **0.50** |\n"
	if got := st.markdown(twoLines()); got != want {
		t.Errorf("got\n%s", got)
	}
}
