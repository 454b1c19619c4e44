package main

import (
	"math"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/table"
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
		field := forward.Field{Width: len(c.got)}
		result := comparison[float64]{
			got:       &results[float64]{fields: []table.Values[float64]{{Field: field, Floats: c.got}}},
			want:      &results[float64]{fields: []table.Values[float64]{{Field: field, Floats: c.want}}},
			tolerance: 0.1,
		}
		result.update(1)
		if err := result.report(&listing{}, []string{"a", "b", "c"}); (err == nil) != c.passes {
			t.Errorf("%v against %v: %v", c.got, c.want, err)
		}
	}
}
