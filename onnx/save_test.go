package onnx

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

func randomValues[T dot.Float](r *rand.Rand, count int, scale float64) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = T(r.NormFloat64() * scale)
	}
	return values
}

func TestSaveReplacesOnlyOnSuccess(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "model.onnx")
	must(t, os.WriteFile(path, []byte("old"), 0o600))
	for _, n := range []*forward.Network[float32]{nil, {}} {
		checkError(t, Save(path, n), path, "neither built nor loaded")
		checkError(t, Write(io.Discard, n), "neither built nor loaded")
	}
	if got := string(readFile(t, path)); got != "old" {
		t.Errorf("a failed Save left %q", got)
	}

	m, err := Load[float32](samplePath("graph_residual_layernorm"))
	must(t, err)
	checkError(t, Save(dir, m.Network), dir)
	checkError(t, Save(filepath.Join(dir, "absent", "m.onnx"), m.Network), "m.onnx")
	must(t, Save(path, m.Network))
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
	var written bytes.Buffer
	must(t, Write(&written, m.Network))
	if !bytes.Equal(written.Bytes(), readFile(t, path)) {
		t.Error("Write and Save disagree")
	}
}

func TestWriteReportsFailure(t *testing.T) {
	n, err := forward.New([]forward.Layer[float32]{{In: 1, Out: 1, Weights: []float32{1}}})
	must(t, err)
	r, w := io.Pipe()
	must(t, r.Close())
	if err := Write(w, n); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v from a closed pipe", err)
	}
}
