package onnx

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// BenchmarkLoad reports memory in multiples of the file: all that a load
// allocates, which bounds its peak, and what the model keeps.
func BenchmarkLoad(b *testing.B) {
	for _, c := range []struct{ layers, width int }{{3, 2048}, {12, 2048}, {1000, 16}, {10_000, 16}} {
		b.Run(fmt.Sprintf("%dx%d", c.layers, c.width), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "model.onnx")
			must(b, os.WriteFile(path, exportedStack(c.layers, int64(c.width)).Encode(), 0o600))
			info, err := os.Stat(path)
			must(b, err)
			b.SetBytes(info.Size())

			var m *Model[float32]
			before := memory()
			for b.Loop() {
				m, err = Load[float32](path)
				must(b, err)
			}
			after := memory()
			runtime.KeepAlive(m)
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N)/float64(info.Size()), "allocated/file")
			b.ReportMetric(float64(after.HeapAlloc-before.HeapAlloc)/float64(info.Size()), "kept/file")
		})
	}
}

// exportedStack is a stack of layers as PyTorch writes it.
func exportedStack(depth int, width int64) *sketch {
	r := rand.New(rand.NewPCG(1, 2))
	weights, bias := stored("", ir.Float32, dims{width, width}, randomValues[float64](r, int(width*width), 1)...), randomValues[float64](r, int(width), 1)
	s := model(20, batch, width).op("h0 = Identity x")
	for i := range depth {
		weights.Name = fmt.Sprintf("layer%d.weight", i)
		s.tensor(weights).vector(fmt.Sprintf("layer%d.bias", i), bias...).
			op(fmt.Sprintf("z%d = Gemm h%[1]d layer%[1]d.weight layer%[1]d.bias", i), ir.Int("transB", 1)).op(fmt.Sprintf("h%d = Relu z%d", i+1, i))
	}
	return s
}

func memory() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}
