package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

func TestCheckPasses(t *testing.T) {
	wantText(t, ffwd("", "check", iris).succeeds(t), "Rows: 1000")
	wantText(t, ffwd("", "check", iris, irisInput, irisExpected).succeeds(t), "Rows: 12", "generic expected ok")
	for name, tolerance := range map[string]string{"torch_defaults": " 1e-05 ", "torch_half": " 0.005 ", "sklearn_double": " 1e-12 "} {
		dir := models + name
		wantText(t, ffwd("", "check", dir+"/model.onnx", dir+"/input.npy", dir+"/output.npy").succeeds(t), tolerance)
	}
}

func TestCheckShowsTheWorstPlace(t *testing.T) {
	input := strings.Repeat("5.1,3.5,1.4,0.2\n", 1500)
	lines := strings.Split(ffwd(input, "run", iris).succeeds(t), "\n")
	cells := strings.Split(lines[1200], ",")
	cells[2] = "0.25"
	lines[1200] = strings.Join(cells, ",")
	expected := saveText(t, "expected.csv", strings.Join(lines, "\n"))

	got := ffwd(input, "check", iris, "-", expected)
	got.fails(t, exitFailure, "more than the tolerance")
	wantText(t, got.stdout, "generic expected FAIL 0.25", "row 1200, column 2 (versicolor)", "instead of 0.25")
	ffwd(input, "check", iris, "-", expected, "--tolerance=0.3").succeeds(t)
}

func TestEachOutputHasItsOwnScale(t *testing.T) {
	model, input := production+"id_returned/model.onnx", "1099511627777,1,0,0,2\n"
	header, row, _ := strings.Cut(ffwd(input, "run", model).succeeds(t), "\n")
	_, score, _ := strings.Cut(row, ",")
	check := func(row string) outcome {
		return ffwd(input, "check", model, "-", saveText(t, "expected.csv", header+"\n"+row))
	}
	check("1099511627777," + score).succeeds(t)
	for row, worst := range map[string]string{"1099511627777,100": "instead of 100", "1099511627776," + score: "1099511627777 instead of 1099511627776"} {
		got := check(row)
		got.fails(t, exitFailure, "more than the tolerance")
		wantText(t, got.stdout, "generic expected FAIL", worst)
	}
}

func TestCheckComparesLabels(t *testing.T) {
	full := readText(t, irisExpected)
	labels := strings.Join(firstColumn(full), "\n")
	for _, expected := range []string{
		full, strings.Replace(full, "label", "output_label", 1), strings.ReplaceAll(full, ",", ";"),
		labels, strings.TrimPrefix(labels, "label\n"), strings.Replace(labels, "label", "species", 1),
	} {
		wantText(t, ffwd(expected, "check", iris, irisInput, "-").succeeds(t), "generic expected labels ok 0 of 12")
		got := ffwd(strings.Replace(expected, "\nsetosa", "\nvirginica", 1), "check", iris, irisInput, "-")
		got.fails(t, exitFailure, "the labels differ")
		wantText(t, got.stdout, `generic expected labels FAIL 1 of 12 0 row 2: "setosa" instead of "virginica"`)
	}
}

func TestCheckNeedsNoScoresThatTheLoaderAdded(t *testing.T) {
	b := graph.NewBuilder[float32]()
	x := b.Input("x", graph.Float, 2)
	g, err := b.Finish([]graph.Output{{Name: "p", Value: b.Apply(graph.ReLU, x, 2)}, {Name: "best", Value: x}},
		graph.Classifier{Classes: []string{"a", "b"}, Output: 1, LabelName: "best"})
	if err != nil {
		t.Fatal(err)
	}
	settings, _ := network.NewSettings[forward.Option](nil)
	n, err := network.New(g, settings)
	model, input := saveNetwork(t, (*forward.Network[float32])(n), err), saveText(t, "in.csv", "-1,2.5\n")
	array := filepath.Join(t.TempDir(), "p.npy")
	ffwd("", "run", model, input, "--select=p", "-o", array).succeeds(t)
	for _, expected := range []string{readText(t, array), "0,2.5", "label,b,a\nb,2.5,0", "0,2.5,-1,2.5", ffwd("", "run", model, input).succeeds(t)} {
		wantText(t, ffwd(expected, "check", model, input, "-").succeeds(t), "generic expected ok")
	}
	for _, expected := range []string{"0,3.5", "0,2.5,-1,3.5"} {
		ffwd(expected, "check", model, input, "-").fails(t, exitFailure, "more than the tolerance")
	}
}

func TestLabelsAsPythonWritesThem(t *testing.T) {
	for _, c := range []struct {
		got, saved string
		same       bool
	}{
		{"1", "1.0", true}, {"1", "1.000000000000000000e+00", true}, {"1", "True", true}, {"=a", "'=a", true},
		{"0", "True", false}, {"7", "007", false}, {"1", "1.5", false}, {"a", "A", false},
	} {
		if sameLabel(c.got, c.saved) != c.same {
			t.Errorf("%q and %q: want %t", c.got, c.saved, c.same)
		}
	}
}

func TestCheckShowsTheErrorOfQuantization(t *testing.T) {
	const width = 256
	random := rand.New(rand.NewPCG(1, 2))
	weights := make([]float32, forward.NumWeights(width, width))
	for i := range weights {
		weights[i] = float32(random.NormFloat64())
	}
	network, err := forward.FromFlat([]int{width, width}, weights, forward.ReLU, forward.ReLU)
	model := saveNetwork(t, network, err)
	input := saveText(t, "in.txt", strings.Trim(fmt.Sprint(weights[:width]), "[]"))
	expected := saveText(t, "out.csv", ffwd("", "run", model, input).succeeds(t))

	wantText(t, ffwd("", "inspect", model, "--quantize=int8").succeeds(t), "dense_int8+relu")
	wantText(t, ffwd(ffwd("", "run", model, input, "--quantize=int8").succeeds(t), "check", model, input, "-").stdout, "expected FAIL 0.0")
	args := []string{"check", model, input, expected, "--quantize=int8"}
	wantText(t, ffwd("", args...).succeeds(t), "float32 ok 0.0", "float32 expected ok")
	got := ffwd("", append(args, "--tolerance=1e-4")...)
	got.fails(t, exitFailure, "more than the tolerance")
	wantText(t, got.stdout, "float32 FAIL")
}

func TestCheckMakesUpIdsAndText(t *testing.T) {
	wantText(t, ffwd("", "check", production+"rec_neumf/model.onnx").succeeds(t), "Rows: 1000")
	wantText(t, ffwd("", "check", production+"table_full/model.onnx").succeeds(t), "Rows: 1000")
}

func TestCheckCountsRows(t *testing.T) {
	ffwd("1,2,3,4\n", "check", iris, "-", irisExpected).fails(t, exitFailure, "input ends after row 1")
	ffwd("1,0,0\n", "check", iris, irisInput, "-").fails(t, exitFailure, "outputs end after row 1")
	ffwd("a,b,c,d\n", "check", iris, "-").fails(t, exitFailure, "no rows")
}

func TestComparisonOfValuesThatAreNotFinite(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		got, want []float64
		passes    bool
	}{
		{[]float64{nan, inf, 0}, []float64{nan, inf, 0}, true},
		{[]float64{nan, 1}, []float64{1, 1}, false},
		{[]float64{1, 1}, []float64{nan, 1}, false},
		{[]float64{inf, 2}, []float64{inf, 1}, false},
		{[]float64{1}, []float64{0}, false},
	} {
		row := func(x []float64) results[float64] {
			return results[float64]{count: 1, fields: []batch.Values[float64]{{Field: forward.Field{Width: len(x)}, Floats: x}}}
		}
		result := comparison[float64]{got: &trial[float64]{}, want: &trial[float64]{}, tolerance: 0.1}
		result.update(row(c.got), row(c.want))
		if err := result.report(&cli.Listing{}, []string{"a", "b", "c"}); (err == nil) != c.passes {
			t.Errorf("%v against %v: %v", c.got, c.want, err)
		}
	}
}
