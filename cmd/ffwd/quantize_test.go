package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

// quantizable saves a model whose first layer is large enough to gain, and returns rows for it, also as a table.
func quantizable(t *testing.T) (model string, rows []float32, table string) {
	t.Helper()
	const width = 128
	net, err := forward.New(bench.Layers[float32](bench.Workload{Widths: []int{width, 256, 1}, Hidden: forward.ReLU}))
	model = saveNetwork(t, net, err)
	rows, _ = bench.Vectors[float32](20 * width)
	for row := range slices.Chunk(rows, width) {
		table += strings.Trim(fmt.Sprint(row), "[]") + "\n"
	}
	return model, rows, table
}

func outputsOfFile(t *testing.T, path string, rows []float32) []float32 {
	t.Helper()
	model, err := onnx.Load[float32](path)
	if err != nil {
		t.Fatal(err)
	}
	out := make([]float32, len(rows)/model.Inputs()*model.Outputs())
	if err := model.Run(out, rows); err != nil {
		t.Fatal(err)
	}
	return out
}

func TestQuantizeKeepsTheTolerance(t *testing.T) {
	model, rows, table := quantizable(t)
	want := outputsOfFile(t, model, rows)
	scale := float64(max(slices.Max(want), -slices.Min(want)))
	for _, c := range []struct {
		tolerance  float64
		arithmetic string
		size       float64 // of the file, as a share of the original's
	}{{0, "float32", 1}, {0.001, "int16", 0.5}, {0.1, "int8", 0.25}} {
		out := filepath.Join(t.TempDir(), "small.onnx")
		text := ffwd(table, "quantize", model, "-", "-o", out, fmt.Sprint("--tolerance=", c.tolerance)).succeeds(t)
		var deviation bench.Deviation
		for i, got := range outputsOfFile(t, out, rows) {
			deviation.Add(float64(got), float64(want[i]))
		}
		largest := deviation.Largest() / scale
		wantText(t, text, "0 128 256 "+c.arithmetic, fmt.Sprintf("Largest error %.2g in 20 rows", largest), "Weights 133.1 kB", "Time per row")
		size := float64(len(readText(t, out))) / float64(len(readText(t, model)))
		if largest > c.tolerance || math.Abs(size-c.size) > 0.07 {
			t.Errorf("tolerance %g: error %g, size %.2f of the original", c.tolerance, largest, size)
		}
	}
}

func TestQuantizeKeepsTheClasses(t *testing.T) {
	out := filepath.Join(t.TempDir(), "small.onnx")
	wantText(t, ffwd("", "quantize", iris, irisInput, "-o", out).succeeds(t), "Labels changed 0 of")
	if got, want := ffwd("", "run", out, irisInput).succeeds(t), ffwd("", "run", iris, irisInput).succeeds(t); got != want {
		t.Errorf("a model with no layer that gains gives\n%s\nnot\n%s", got, want)
	}
}

func TestFailedQuantizeLosesNothing(t *testing.T) {
	original := readText(t, iris)
	out := saveText(t, "old.onnx", original)
	ffwd("", "quantize", iris, irisInput).fails(t, exitUsage, "--output")
	ffwd("", "quantize", iris, irisInput, "-o", "samples.csv").fails(t, exitUsage, "ends in .onnx")
	ffwd("", "quantize", iris, irisInput, "-o", out, "--tolerance=-1").fails(t, exitUsage, "--tolerance")
	ffwd("", "quantize", out, irisInput, "-o", out).fails(t, exitUsage, "the model itself")
	ffwd("1,2,3,x\n1,2,3,4\n1,2,3,y\n", "quantize", iris, "-", "-o", out, "--no-header").fails(t, exitFailure, "line 1")
	ffwd("a,b,c,d\n", "quantize", iris, "-", "-o", out).fails(t, exitFailure, "no rows")
	if files, err := os.ReadDir(filepath.Dir(out)); err != nil || len(files) != 1 || readText(t, out) != original {
		t.Errorf("the old file changed, or the folder has %v (error %v)", files, err)
	}
}

// The layer takes the difference of two large inputs, which neither its weights nor its bias show.
func TestQuantizingStopsAtAGrossError(t *testing.T) {
	const width = 64
	layer := forward.Layer[float32]{In: width, Out: width, Weights: make([]float32, width*width)}
	for i := range width {
		layer.Weights[i*width+i], layer.Weights[i*width+(i+1)%width] = 1, -1
	}
	g := forward.NewGraph[float32](width)
	scores := g.Dense(g.Input(), layer)
	_, best := g.TopK(scores, 1)
	table := func(mean float32) (text string) {
		values, _ := bench.Vectors[float32](20 * width)
		for i, x := range values {
			text += fmt.Sprint(mean+x) + map[bool]string{false: ",", true: "\n"}[i%width == width-1]
		}
		return text
	}
	for _, out := range []forward.Value{scores, g.Convert(best, forward.Int)} {
		model := saveGraph(t, g, out)
		for _, command := range []string{"run", "check"} {
			ffwd(table(0), command, model, "-", "--quantize=int8").succeeds(t)
			got := ffwd(table(1000), command, model, "-", "--quantize=int8")
			if got.fails(t, exitFailure, `use "ffwd quantize"`); command == "run" && strings.Count(got.stdout, "\n") > 1 {
				t.Errorf("rows were written:\n%s", got.stdout)
			}
		}
	}
}

func saveGraph(t *testing.T, g *forward.Graph[float32], out forward.Value) string {
	t.Helper()
	net, err := g.Build(out)
	return saveNetwork(t, net, err)
}

func TestInspectCountsASharedParameterOnce(t *testing.T) {
	g := forward.NewGraph[float32](3)
	shared := g.Parameter(1, 2, 3)
	model := saveGraph(t, g, g.Combine(forward.Min, g.Combine(forward.Max, g.Input(), shared), shared))
	wantText(t, ffwd("", "inspect", model).succeeds(t), "max 3 3 3 3", "min 3 3 3 3", "total 3 6")
}
