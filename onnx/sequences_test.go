package onnx

import (
	"bytes"
	"encoding/json"
	"flag"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/testkit"
)

// flatNumbers reads a number, or arrays of them at any depth.
type flatNumbers row

func (f *flatNumbers) UnmarshalJSON(text []byte) error {
	flat := bytes.NewBufferString("[")
	flat.Write(bytes.Trim(bytes.Join(bytes.FieldsFunc(text, func(r rune) bool { return r == '[' || r == ']' }), nil), ", "))
	flat.WriteString("]")
	return json.Unmarshal([]byte(strings.NewReplacer("true", "1", "false", "0").Replace(flat.String())), (*row)(f))
}

func readRecords(t testing.TB, path string) (records []record) {
	t.Helper()
	for line := range bytes.Lines(readFile(t, path)) {
		var fields map[string]flatNumbers
		must(t, json.Unmarshal(line, &fields))
		r := record{}
		for name, numbers := range fields {
			r[name] = row(numbers)
		}
		records = append(records, r)
	}
	return records
}

var sequenceCases = flag.String("sequences", "", "a folder of cases to run in the place of those in testdata")

func TestSequences(t *testing.T) {
	folders, err := filepath.Glob("../testdata/sequences/*/case.json")
	if err != nil || len(folders) == 0 {
		t.Fatal("no cases: ", err)
	}
	operators, _ := filepath.Glob("../testdata/attention/*/case.json")
	folders = append(folders, operators...)
	if *sequenceCases != "" {
		folders, _ = filepath.Glob(filepath.Join(*sequenceCases, "*", "case.json"))
	}
	for _, path := range folders {
		folder := filepath.Dir(path)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			var first map[string][]float32
			for _, p := range testkit.Paths(t) {
				results := checkSequences[float32](t, folder, p)
				if first == nil {
					first = results
				}
				for name := range results {
					if err := testkit.SameBits(results[name], first[name]); err != nil && p != dot.Generic {
						t.Errorf("%s differs on %v: %v", name, p, err)
					}
				}
			}
			checkSequences[float64](t, folder, testkit.Paths(t)[0])
		})
	}
}

// checkSequences compares a batch with the reference, and with each row alone, open and at a fixed length.
func checkSequences[T dot.Float](t *testing.T, folder string, p dot.Path) map[string][]T {
	t.Helper()
	var about struct{ Tolerance float64 }
	must(t, json.Unmarshal(readFile(t, filepath.Join(folder, "case.json")), &about))
	path := filepath.Join(folder, "model.onnx")
	m, err := Load[T](path, forward.WithPath(p))
	must(t, err)
	inputs, outputs := readRecords(t, filepath.Join(folder, "input.jsonl")), readRecords(t, filepath.Join(folder, "output.jsonl"))
	batch := mustRunRecords(t, m.Network, inputs...)
	for name := range outputs[0] {
		var want row
		var alone []T
		for i, r := range outputs {
			want, alone = append(want, r[name]...), append(alone, mustRunRecords(t, m.Network, inputs[i])[name]...)
		}
		bound := about.Tolerance * math.Max(slices.Max(want), -slices.Min(want))
		if err := testkit.Within(converted[float64](batch[name]), want, testkit.Absolute(bound)); err != nil {
			t.Errorf("%v, %T, %s: %v", p, T(0), name, err)
		}
		if err := testkit.SameBits(alone, batch[name]); err != nil {
			t.Errorf("%v, %T, %s, row by row: %v", p, T(0), name, err)
		}
	}

	last, opts := inputs[len(inputs)-2], []forward.Option{forward.WithPath(p)}
	for _, f := range m.InputFields {
		if f.Axis != "" {
			opts = append(opts, forward.WithLength(f.Name, len(last[f.Name])/f.Width))
		}
	}
	fixed, err := Load[T](path, opts...)
	must(t, err)
	var in row
	for _, f := range fixed.InputFields {
		in = append(in, last[f.Name]...)
	}
	out, want := run(t, fixed.Network, converted[T](in)), mustRunRecords(t, m.Network, last)
	for _, f := range fixed.OutputFields {
		if err := testkit.SameBits(out[f.Offset:][:f.Width], want[f.Name]); err != nil {
			t.Errorf("%v, %T, %s, at a fixed length: %v", p, T(0), f.Name, err)
		}
	}
	return batch
}
