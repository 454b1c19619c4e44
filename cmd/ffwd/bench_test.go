package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
)

// briefBench runs ffwd bench with the fewest turns. It must succeed.
func briefBench(t *testing.T, args ...string) outcome {
	t.Helper()
	got := ffwd("", append([]string{"bench", "--time=1ms"}, args...)...)
	if got.status != exitSuccess {
		t.Fatalf("got %+v", got)
	}
	return got
}

func TestBenchTimesEveryPath(t *testing.T) {
	got := briefBench(t, "--filter=^tiny/16$")
	wantText(t, got.stdout, "CPU", "float32, one thread", "FMA peak", "tiny/16 generic float32", "int16", "int8", "error", "can exceed 100%")
	if rows := strings.Count(got.stdout, "×"); rows != len(dot.Paths())+2 {
		t.Errorf("%d results for paths %v in:\n%s", rows, dot.Paths(), got.stdout)
	}
	if got.stderr != "[1/1] tiny/16\n" {
		t.Errorf("progress is %q", got.stderr)
	}
}

func TestBenchQuantizesOnEveryPath(t *testing.T) {
	got := briefBench(t, "--filter=^ranker/1$", "--quantize=int8")
	for _, p := range dot.Paths() {
		wantText(t, got.stdout, p.String()+" float32", p.String()+" int8")
	}
	if strings.Contains(got.stdout, "int16") {
		t.Errorf("int16 is timed too:\n%s", got.stdout)
	}
	ffwd("", "bench", "--quantize=int8", "--float64").fails(t, exitUsage, "needs float32")
}

func TestBenchModelInGoFormatWithChart(t *testing.T) {
	model := saveText(t, "R&D net.onnx", readText(t, iris))
	chart := filepath.Join(t.TempDir(), "chart.svg")
	got := briefBench(t, model, "--rows=3", "--threads=2", "--float64", "--format=go", "--svg", chart)
	wantText(t, got.stdout, "BenchmarkRun/model=R&D_net.onnx/rows=3/threads=2/type=float64/path=generic", "ns/op")
	wantText(t, readText(t, chart), ">R&amp;D net.onnx/3<")
}

func TestBenchProfilesAModel(t *testing.T) {
	got := briefBench(t, stateDict, "--activations=relu,relu,identity", "--rows=1,8", "--quantize=int16")
	wantText(t, got.stdout, "share of the time and of the peak ("+dot.Paths()[0].String()+" int16", "rows: 1 rows: 8 step time peak time peak node dense", "the rest")
}

func TestBenchRefusesBadArguments(t *testing.T) {
	for mention, arg := range map[string]string{
		"at least 1 row":    "--rows=1,0",
		"at least 1 thread": "--threads=0",
		"needs a model":     "--select=score",
		"positive":          "--time=0s",
		"--filter":          "--filter=(",
		"--format":          "--format=json",
		"ends in .svg":      "--svg=model.onnx",
		"need a safetensor": "--activations=relu",
	} {
		ffwd("", "bench", arg).fails(t, exitUsage, mention)
	}
	ffwd("", "bench", stateDict).fails(t, exitUsage, "with --activations")
	ffwd("", "bench", "missing.onnx").fails(t, exitFailure, "missing.onnx")
	ffwd("", "bench", "--svg", filepath.Join(t.TempDir(), "missing", "chart.svg")).fails(t, exitFailure, "cannot write")
}

func TestFailedBenchKeepsAnOldChart(t *testing.T) {
	chart := saveText(t, "chart.svg", "old")
	ffwd("", "bench", "--filter=nothing", "--svg", chart).fails(t, exitFailure, "no case matches")
	if got := readText(t, chart); got != "old" {
		t.Errorf("the chart became %q", got)
	}
}
