package safetensors

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/npy"
)

const modelName = "model.safetensors"

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// readCase returns the architecture of a case and what its error should mention.
func readCase(t *testing.T, dir string) (arch Architecture, mention string) {
	var c struct {
		Activations []string
		Mention     string
	}
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "case.json"))), &c); err != nil {
		t.Fatal(err)
	}
	for _, name := range c.Activations {
		arch.Activations = append(arch.Activations, must(forward.ParseActivation(name)))
	}
	return arch, c.Mention
}

func TestAgreesWithPyTorch(t *testing.T) {
	for name, precision := range map[string]Precision{
		"bfloat16": BFloat16, "deep": Float32, "float16_no_bias": Float16, "float64": Float64, "named": Float32,
	} {
		t.Run(name, func(t *testing.T) {
			dir := "../testdata/models/safetensors_" + name
			if info, err := Inspect(filepath.Join(dir, modelName)); err != nil || info.Precision != precision {
				t.Errorf("Inspect gave %v, %v, want %v", info, err, precision)
			}
			testCase[float32](t, dir, 1e-5)
			if precision == Float64 {
				testCase[float64](t, dir, 1e-12)
			}
		})
	}
}

func testCase[T dot.Float](t *testing.T, dir string, tolerance float64) {
	arch, _ := readCase(t, dir)
	path := filepath.Join(dir, modelName)
	in, _, inErr := npy.ReadFile[T](filepath.Join(dir, "input.npy"))
	want, _, wantErr := npy.ReadFile[float64](filepath.Join(dir, "output.npy"))
	if err := errors.Join(inErr, wantErr); err != nil {
		t.Fatal(err)
	}
	limit := tolerance * max(slices.Max(want), -slices.Min(want))
	for source, network := range map[string]*forward.Network[T]{
		"Load":      must(Load[T](path, arch)),
		"LoadFS":    must(LoadFS[T](os.DirFS(dir), modelName, arch)),
		"LoadBytes": must(LoadBytes[T](must(os.ReadFile(path)), arch)),
	} {
		got := make([]T, len(want))
		if err := network.Run(got, in); err != nil {
			t.Fatal(err)
		}
		for i := range want {
			if !(math.Abs(float64(got[i])-want[i]) <= limit) {
				t.Fatalf("%s: output %d is %v, want %v", source, i, got[i], want[i])
			}
		}
	}
}

func TestDamagedCasesNameFileAndCause(t *testing.T) {
	for _, name := range []string{
		"safetensors_bad_offsets/" + modelName, "safetensors_huge_length/" + modelName, "safetensors_leftovers/" + modelName,
		"git_pointer/model.onnx", "renamed_checkpoint/model.onnx", "zero_bytes/model.onnx",
	} {
		path := filepath.Join("../testdata/edges", name)
		arch, mention := readCase(t, filepath.Dir(path))
		_, loadErr := Load[float32](path, arch)
		_, inspectErr := Inspect(path)
		for _, err := range []error{loadErr, inspectErr} {
			if cause, named := strings.CutPrefix(fmt.Sprint(err), path); !named || !strings.Contains(cause, mention) {
				t.Errorf("%s: got %v, want the file and %q", name, err, mention)
			}
		}
	}
}

func file(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

func entry(name, dtype, shape string, start, end int) string {
	return fmt.Sprintf(`%q:{"dtype":%q,"shape":[%s],"data_offsets":[%d,%d]}`, name, dtype, shape, start, end)
}

func object(entries ...string) string { return "{" + strings.Join(entries, ",") + "}" }

const (
	one = "\x00\x3c" // in F16
	nan = "\x00\x7e"
)

var (
	weight   = entry("weight", "F16", "1,1", 0, 2)
	oneLayer = Architecture{Activations: []forward.Activation{forward.Identity}}
	badFiles = map[string][]byte{
		"not a safetensors":         []byte("\x08\x0a\x12\x07pytorch"),
		"no tensors":                file(`{"__metadata__":{"a":"b"}}`, ""),
		"damaged header":            file("{"+weight, one),
		"more follows":              file(object(weight)+"{}", one),
		"two numbers":               file(`{"weight":{}}`, ""),
		"occurs twice":              file(object(weight, weight), one),
		"limit of 1024":             file(object(entry(strings.Repeat("a", 1025), "F16", "1", 0, 2)), one),
		"over the limit":            file(object(`"__metadata__":{"`+strings.Repeat("a", 1024)+`.weight":"weight"}`, weight), one),
		"cut short":                 file(object(weight), "\x00"),
		"no tensor":                 file(object(weight), one+one),
		"next free byte":            file(object(weight, entry("bias", "F16", "1", 0, 2)), one),
		"offsets [0 -2]":            file(object(entry("weight", "F16", "1,1", 0, -2)), one),
		`type "I16"`:                file(object(entry("weight", "I16", "1,1", 0, 2)), one),
		"takes 4":                   file(object(entry("weight", "F16", "1,2", 0, 2)), one),
		"shape [0 1]":               file(object(entry("weight", "F16", "0,1", 0, 0)), ""),
		"must have 1 to":            file(object(entry("weight", "F16", "65536,65536", 0, 0)), ""),
		"has 2 elements":            file(object(weight, entry("bias", "F16", "2", 2, 6)), one+one+one),
		"a bias has one":            file(object(weight, entry("bias", "F16", "", 2, 4)), one+one),
		`layer: "lowweight"`:        file(object(entry("lowweight", "F16", "1,1", 0, 2)), one),
		`"weight": weight 0 is NaN`: file(object(weight), nan),
		"finite float32":            file(object(entry("weight", "F64", "1,1", 0, 8)), "\x00\x00\x00\x00\x00\x00\x00\x7f"),
	}
)

func TestBadFiles(t *testing.T) {
	for want, data := range badFiles {
		if _, err := LoadBytes[float32](data, oneLayer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mention of %q", err, want)
		}
	}
}

func TestLimitsApplyBeforeAnythingIsAllocated(t *testing.T) {
	start := string(binary.LittleEndian.AppendUint64(nil, 16<<20+1)) + "{"
	for size, want := range map[int64]string{maxFileSize + 1: "limit of 2 GiB", maxFileSize: "limit of 16 MiB"} {
		if _, _, err := readLayers(strings.NewReader(start), size); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mention of %q", err, want)
		}
	}
}

func TestSharedBias(t *testing.T) { testCase[float32](t, "../testdata/production/tied_bias", 1e-6) }

func TestReusedLayerRunsTwiceAndStaysShared(t *testing.T) {
	const two = "\x00\x40"
	metadata := `"__metadata__":{"2.weight":"0.weight","2.bias":"0.bias","format":"pt","frozen":"0.bias","has_bias":"yes","epoch":3}`
	data := file(object(metadata, entry("0.weight", "F16", "1,1", 0, 2), entry("0.bias", "F16", "1", 2, 4)), two+one)
	wantOutput := func(network *forward.Network[float32], want float32) {
		t.Helper()
		out := []float32{0}
		if err := network.Run(out, []float32{5}); err != nil || out[0] != want {
			t.Errorf("got %v, %v, want %v", out[0], err, want)
		}
	}
	network := must(LoadBytes[float32](data, Architecture{Activations: make([]forward.Activation, 2)}))
	wantOutput(network, 2*(2*5+1)+1)
	if err := network.SetWeights([]float32{3, 4}); err != nil {
		t.Fatal(err)
	}
	wantOutput(network, 3*(3*5+4)+4)
	wantOutput(must(LoadBytes[float32](data, Architecture{Activations: oneLayer.Activations, Layers: []string{"2"}})), 2*5+1)
}

func TestActivationsMustMatchLayers(t *testing.T) {
	_, err := Load[float32]("../testdata/models/safetensors_named/"+modelName, oneLayer)
	if !errors.Is(err, ErrActivations) || !strings.Contains(err.Error(), `"fc1" (13 to 32), "fc2" (32 to 16), "out" (16 to 3)`) {
		t.Errorf("got %v", err)
	}
}

func TestTenThousandLayers(t *testing.T) {
	const count = 10_000
	var entries []string
	for i := range count {
		entries = append(entries, entry(fmt.Sprintf("net.%d.weight", i), "F16", "1,1", 4*i, 4*i+2),
			entry(fmt.Sprintf("net.%d.bias", i), "F16", "1", 4*i+2, 4*i+4))
	}
	data := file(object(entries...), strings.Repeat(one, 2*count))
	network := must(LoadBytes[float32](data, Architecture{Activations: make([]forward.Activation, count)}))
	out := []float32{0}
	if err := network.Run(out, []float32{5}); err != nil || out[0] != 5+count {
		t.Errorf("got %v, %v, want %d", out[0], err, 5+count)
	}
}

// Whatever loads must also run.
func FuzzLoad(f *testing.F) {
	f.Add(file(object(weight), one), uint8(1))
	f.Add(file(object(entry("b.weight", "BF16", "1,2", 0, 4), entry("a1.weight", "F16", "1,1", 4, 6)), one+one+one), uint8(2))
	f.Add(file(object(`"__metadata__":{"1.weight":"0.weight"}`, entry("0.weight", "F16", "1,1", 0, 2)), one), uint8(2))
	for _, data := range badFiles {
		f.Add(data, uint8(1))
	}
	f.Fuzz(func(t *testing.T, data []byte, layers uint8) {
		network, err := LoadBytes[float32](data, Architecture{Activations: make([]forward.Activation, layers)})
		if err != nil {
			return
		}
		if err := network.Run(make([]float32, 2*network.Outputs()), make([]float32, 2*network.Inputs())); err != nil {
			t.Error(err)
		}
	})
}
