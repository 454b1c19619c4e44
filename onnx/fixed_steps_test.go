package onnx

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/internal/testkit"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// TestSequencesAtFixedLengths writes the lengths of a row into each file, as an export with fixed shapes has them.
func TestSequencesAtFixedLengths(t *testing.T) {
	paths, _ := filepath.Glob("../testdata/attention/*/model.onnx")
	for _, path := range append(paths, "../testdata/sequences/bert_attention_op/model.onnx", "../testdata/sequences/bert_optimised/model.onnx") {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			m, err := Load[float32](path)
			must(t, err)
			records := readRecords(t, filepath.Join(filepath.Dir(path), "input.jsonl"))
			for _, r := range records[1:4] {
				file, err := ir.Decode(readFile(t, path))
				must(t, err)
				for i, f := range m.InputFields {
					if d := file.Inputs[i].Dims[1:]; f.Axis != "" {
						d[slices.Index(d, ir.Dynamic)] = int64(len(r[f.Name]) / f.Width)
					}
				}
				got := mustRunRecords(t, load[float32](t, &sketch{*file}).Network, r, r)
				for name, want := range mustRunRecords(t, m.Network, r, r) {
					if err := testkit.Within(converted[float64](got[name]), converted[float64](want), testkit.Absolute(2e-5)); err != nil {
						t.Errorf("%s: %v", name, err)
					}
				}
			}
		})
	}
}

// causalAverage attends evenly to all earlier steps, with its length spelled out in shapes and constants.
func causalAverage(rows, length int64) *sketch {
	n, positions := float64(length), make(row, length)
	for i := range positions {
		positions[i] = float64(i)
	}
	hidden := stored("", ir.Float32, dims{1}, math.Inf(-1))
	return model(20, rows, length, 2).floats("positions", dims{1, length, 1}, positions...).floats("w", dims{2, 2}, 0, 0, 0, 0).
		ints("heads", -1, n, 2, 1).ints("square", n, n).index("above", 1).
		op("h = Add x positions").op("q = MatMul h w").op("q4 = Reshape q heads").op("v4 = Reshape h heads").
		op("queries = Transpose q4", ir.Ints("perm", 0, 2, 1, 3)).op("keys = Transpose v4", ir.Ints("perm", 0, 2, 3, 1)).op("values = Transpose v4", ir.Ints("perm", 0, 2, 1, 3)).
		op("all = ConstantOfShape square", ir.TensorAttribute("value", &hidden)).op("mask = Trilu all above").
		op("s = MatMul queries keys").op("masked = Add s mask").op("p = Softmax masked").op("y = MatMul p values")
}

func TestLongFixedLengths(t *testing.T) {
	for _, c := range []struct {
		rows, length int64
		inSteps      bool
	}{{batch, 100, false}, {batch, 1000, true}, {1, 1030, true}, {batch, 5000, true}} {
		t.Run(fmt.Sprint(c.length), func(t *testing.T) {
			m := load[float32](t, causalAverage(c.rows, c.length))
			if names := strings.Fields(steps(m)); slices.Contains(names, "scores") != c.inSteps || c.inSteps && slices.Contains(names, "gather") {
				t.Fatalf("it runs %v", names)
			}
			if c.length > 1000 && testing.Short() {
				return
			}
			var want row
			for _, x := range []float64{1, -3} {
				for i := range c.length {
					want = append(want, x+float64(i)/2)
				}
			}
			checkClose(t, run(t, m.Network, slices.Repeat([]float32{1, -3}, int(c.length))), want, 1e-4, 1e-4)
		})
	}
}

func TestWideRowsStayRows(t *testing.T) {
	const width = 1030
	ones := slices.Repeat(row{1}, width*width)
	m := load[float32](t, model(20, batch, width).floats("a", dims{width, width}, ones...).scalar("b", 2).
		op("w = Mul a b").op("y = MatMul x w"))
	if names := strings.Fields(steps(m)); !slices.Equal(names, []string{"dense"}) {
		t.Errorf("it runs %v, want one layer", names)
	}
}
