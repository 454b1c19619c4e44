package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/npy"
)

func firstColumn(table string) (cells []string) {
	for line := range strings.Lines(table) {
		cell, _, _ := strings.Cut(strings.TrimSpace(line), ",")
		cells = append(cells, cell)
	}
	return cells
}

func TestClassifierTable(t *testing.T) {
	table := ffwd("", "run", iris, irisInput).succeeds(t)
	wantText(t, table, "label,setosa,versicolor,virginica ")
	if got, want := firstColumn(table), firstColumn(readText(t, irisExpected)); !slices.Equal(got, want) {
		t.Errorf("labels are %v, want %v", got, want)
	}
}

func TestFlagsSettleTheTable(t *testing.T) {
	want := ffwd("5.125,3,1,0\n", "run", iris).succeeds(t)
	for input, flags := range map[string]string{
		"id,d,c,b,a\nx,0,1,3,5.125\n": "--columns=a,b,c,d",
		"0,1,2,3\n5.125,3,1,0\n":      "--header",
		"5.125;3;1;0\n":               "--decimal=point",
		"5,125\t3\t1\t0\n":            "--decimal=comma --delimiter=tab --no-header --threads=1",
	} {
		if got := ffwd(input, append([]string{"run", iris}, strings.Fields(flags)...)...).succeeds(t); got != want {
			t.Errorf("%s: got %q, want %q", flags, got, want)
		}
	}
	ffwd("450,550,650,850\n5.1,3.5,1.4,0.2\n", "run", iris).fails(t, exitFailure, "standard input: line 1 is ambiguous")
}

func TestWarningsLeaveTheResultAlone(t *testing.T) {
	got := ffwd("5.1,3.5,1.4,0.2\n,,,\n", "run", iris)
	wantText(t, got.stderr, "ffwd: warning: standard input:", "line 2")
	if want := ffwd("5.1,3.5,1.4,0.2\n", "run", iris).succeeds(t); got.status != exitSuccess || got.stdout != want {
		t.Errorf("got %+v, want %q", got, want)
	}
	ffwd("1,2,3,4\n5.1,3.5,1.4,0.2\n", "run", iris, "--no-header").succeeds(t)
}

func TestEveryRowOfALongInputComesOut(t *testing.T) {
	const repeats = 1500
	rows := "5.1,3.5,1.4,0.2\n6.3,3.3,6,2.5\n7,3.2,4.7,1.4\n"
	header, once, _ := strings.Cut(ffwd(rows, "run", iris).succeeds(t), "\n")
	if got := ffwd(strings.Repeat(rows, repeats), "run", iris).succeeds(t); got != header+"\n"+strings.Repeat(once, repeats) {
		t.Errorf("got %d lines that are not %d times %q", strings.Count(got, "\n"), repeats, once)
	}
}

// Checking against its own output with no tolerance shows that a format keeps every bit.
func TestOutputFormatsRoundTrip(t *testing.T) {
	for _, name := range []string{"sklearn_digits", "sklearn_double", "graph_two_inputs"} {
		model, input := models+name+"/model.onnx", models+name+"/input.npy"
		for _, file := range []string{"out.csv", "out.tsv", "out.NPY"} {
			output := filepath.Join(t.TempDir(), file)
			ffwd("", "run", model, input, "-o", output, "--path=generic").succeeds(t)
			wantText(t, ffwd("", "check", model, input, output, "--tolerance=0").stdout, "generic expected ok 0 0 all equal")
		}
	}
}

func TestArrayOutputHasTheModelsPrecision(t *testing.T) {
	output := filepath.Join(t.TempDir(), "out.npy")
	dir := models + "safetensors_float64/"
	ffwd(readText(t, dir+"input.npy"), "run", dir+"model.safetensors", "--activations=tanh,sigmoid", "-o", output).succeeds(t)
	wantText(t, readText(t, output), "'<f8'")
	if _, shape, err := npy.ReadFile[float64](output); err != nil || len(shape) != 2 || shape[1] != 1 {
		t.Errorf("got the shape %v, %v", shape, err)
	}
}

func TestArrayShapes(t *testing.T) {
	for _, c := range []struct {
		shape []int
		width int
		want  bool
	}{
		{[]int{784}, 784, true}, {[]int{5, 1, 28, 28}, 784, true}, {[]int{2, 5, 3}, 3, true}, {[]int{0, 3}, 3, true}, {[]int{7}, 1, true},
		{[]int{8}, 4, false}, {[]int{4, 6}, 3, false}, {[]int{4, 3}, 4, false}, {[]int{4, 3}, 1, false}, {[]int{4, 0}, 4, false},
	} {
		if got := holdsRows(c.shape, c.width); got != c.want {
			t.Errorf("holdsRows(%v, %d) = %v", c.shape, c.width, got)
		}
	}
	ffwd("", "run", iris, models+"sklearn_digits/input.npy").fails(t, exitFailure, "rows of 4 values")
}

func TestSafetensorsFlags(t *testing.T) {
	unnamed := saveText(t, "weights.bin", readText(t, stateDict))
	args := []string{"run", unnamed, models + "safetensors_named/input.npy", "--activations=relu,tanh,softmax"}
	wantText(t, ffwd("", append(args, "--layers=fc1,fc2,out")...).succeeds(t), "output_0,output_1,output_2 ")
	ffwd("", append(args, "--layers=fc2,fc1,out")...).fails(t, exitFailure, "cannot feed")
}

func TestFailures(t *testing.T) {
	ffwd("", "run", "missing.onnx").fails(t, exitFailure, "missing.onnx")
	ffwd("", "run", iris, "missing.csv").fails(t, exitFailure, "missing.csv")
	ffwd("", "run", iris, irisInput, "-o", "missing/out.csv").fails(t, exitFailure, "cannot write missing/out.csv")
	unusable := dot.NEON
	if unusable.Check() == nil {
		unusable = dot.AVX2
	}
	ffwd("", "run", iris, "--path", unusable.String()).fails(t, exitFailure, unusable.Check().Error())
}
