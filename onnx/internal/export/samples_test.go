package export_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

var moreSamples = flag.String("samples", "", "a pattern for further ONNX files")

// TestLoadedModels saves every sample that loads. The loader's own tests say which must.
func TestLoadedModels(t *testing.T) {
	inBothTypes(t, checkLoadedModels[float32], checkLoadedModels[float64])
}

func checkLoadedModels[T dot.Float](t *testing.T) {
	patterns, saved := []string{"../../../testdata/quantized/*.onnx", *moreSamples}, 0
	if !testing.Short() {
		patterns = append(patterns, "../../../testdata/*/*/model.onnx")
	}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		must(t, err)
		for _, path := range paths {
			var sample struct{ Outputs []string }
			var opts []forward.Option
			if text, err := os.ReadFile(filepath.Join(filepath.Dir(path), "case.json")); err == nil {
				must(t, json.Unmarshal(text, &sample))
			}
			if sample.Outputs != nil {
				opts = append(opts, forward.WithOutputs(sample.Outputs...))
			}
			if m, err := onnx.Load[T](path, opts...); err == nil {
				saved++
				name := strings.TrimSuffix(filepath.Base(strings.TrimSuffix(filepath.ToSlash(path), "/model.onnx")), ".onnx")
				t.Run(name, func(t *testing.T) { load[T](t, withoutMetadata(t, checkRoundTrip(t, m.Network))) })
			}
		}
	}
	if saved == 0 {
		t.Error("no sample loads")
	}
}
