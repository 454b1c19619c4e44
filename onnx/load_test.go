package onnx

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func TestSourcesAgree(t *testing.T) {
	path := samplePath("keras_dense")
	data := readFile(t, path)
	fromPath, err := Load[float32](path)
	must(t, err)
	fromFS, err := LoadFS[float32](fstest.MapFS{"a/m.onnx": {Data: data}}, "a/m.onnx")
	must(t, err)
	in := slices.Repeat([]float32{0.5}, fromPath.Inputs())
	want := run(t, fromPath.Network, in)
	if got := run(t, fromFS.Network, in); !slices.Equal(got, want) {
		t.Errorf("LoadFS gives %v, want %v", got, want)
	}
	// Weights are read in place, at any alignment, and neither written nor kept.
	for offset := range 4 {
		shifted := append(make([]byte, offset), data...)[offset:]
		m, err := LoadBytes[float32](shifted)
		must(t, err)
		if !bytes.Equal(shifted, data) {
			t.Error("LoadBytes changed its argument")
		}
		clear(shifted)
		if got := run(t, m.Network, in); !slices.Equal(got, want) {
			t.Errorf("LoadBytes gives %v, want %v", got, want)
		}
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	data := readFile(t, samplePath("torch_vector_input"))
	for size := range len(data) {
		if _, err := LoadBytes[float32](data[:size]); err == nil {
			t.Fatalf("the first %d of %d bytes load", size, len(data))
		}
	}
}

func TestOtherFiles(t *testing.T) {
	_, err := Load[float32]("../testdata/models/safetensors_named/model.safetensors")
	checkError(t, err, "model.safetensors", "this is a safetensors file")
	_, err = Load[float32]("../testdata/models/sklearn_digits/input.csv")
	checkError(t, err, "input.csv", "not an ONNX model")
	_, err = Load[float32]("../testdata")
	checkError(t, err, "../testdata: not a regular file")
	if _, err = Load[float32]("absent.onnx"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
}

// A load allocates the packed weights, and must not make another copy of them on the way.
func TestQuantizedLayersAreNotCopied(t *testing.T) {
	const layers, width = 16, 512
	s := model(21, batch, width).op("h0 = Identity x").vector("s", slices.Repeat([]float64{0.01}, width)...)
	weights := stored("", ir.Int8, dims{width, width}, slices.Repeat([]float64{1, -2}, width*width/2)...)
	for i := range layers {
		weights.Name = fmt.Sprint("w", i)
		s.tensor(weights).op(fmt.Sprintf("q%d s%[1]d z%[1]d = DynamicQuantizeLinear h%[1]d", i)).op(fmt.Sprintf("x%d = DequantizeLinear q%[1]d s%[1]d z%[1]d", i)).
			op(fmt.Sprintf("f%d = DequantizeLinear w%[1]d s", i)).op(fmt.Sprintf("h%d = MatMul x%d f%[2]d", i+1, i))
	}
	file := s.Encode()
	for _, name := range []string{"quantised", "saved"} {
		before := memory()
		m, err := LoadBytes[float32](file)
		must(t, err)
		after := memory()
		garbage := after.TotalAlloc - before.TotalAlloc - (after.HeapAlloc - before.HeapAlloc)
		if garbage > uint64(len(file))*2/3 || strings.Count(steps(m), "int8") != layers {
			t.Errorf("the %s file of %d bytes leaves %d of garbage, and runs %s", name, len(file), garbage, steps(m))
		}
		var saved bytes.Buffer
		must(t, Write(&saved, m.Network))
		runtime.KeepAlive(file)
		file = saved.Bytes()
	}
}
