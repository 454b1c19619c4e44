package onnx

import (
	"bytes"
	"encoding/json"
	"flag"
	"strconv"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/testkit"
)

var signalCases = flag.String("signals", "../testdata/signals/cases.jsonl", "cases that testdata/signals/make.py has written")

// A signalCase is one layer with some attributes, and what ONNX Runtime gives for a few rows.
type signalCase struct {
	About           string
	Model           []byte
	Inputs, Outputs []record
}

func TestSignalLayers(t *testing.T) {
	for i, line := range bytes.Split(bytes.TrimSpace(readFile(t, *signalCases)), []byte("\n")) {
		var c signalCase
		must(t, json.Unmarshal(line, &c))
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Log(c.About)
			checkSignalCase[float32](t, c)
			if !t.Failed() {
				checkSignalCase[float64](t, c)
			}
		})
	}
}

// checkSignalCase compares a batch with the reference, and its first row at a fixed length with the batch.
func checkSignalCase[T dot.Float](t *testing.T, c signalCase) {
	m, err := LoadBytes[T](c.Model)
	must(t, err)
	var lengths []forward.Option
	for _, f := range m.InputFields {
		if size := len(c.Inputs[0][f.Name]); f.Axis != "" {
			lengths = append(lengths, forward.WithLength(f.Name, size/f.Width))
		} else if size != f.Width {
			t.Fatalf("a row of %s has %d elements, want %d", f.Name, f.Width, size)
		}
	}
	fixed, err := LoadBytes[T](c.Model, lengths...)
	must(t, err)
	batch, first := mustRunRecords(t, m.Network, c.Inputs...), mustRunRecords(t, fixed.Network, c.Inputs[0])
	for name, wantFirst := range c.Outputs[0] {
		var want row
		for _, r := range c.Outputs {
			want = append(want, r[name]...)
		}
		checkClose(t, batch[name], want, 2e-6, 2e-6)
		if err := testkit.SameBits(first[name], batch[name][:len(wantFirst)]); err != nil {
			t.Errorf("%s at a fixed length: %v", name, err)
		}
	}
}
