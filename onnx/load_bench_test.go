package onnx

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/forward"
)

// BenchmarkLoad reports memory in multiples of the file: all that a load
// allocates, which bounds its peak, and what the model keeps.
func BenchmarkLoad(b *testing.B) {
	for _, c := range []struct{ layers, width int }{{3, 2048}, {12, 2048}, {1000, 16}, {10_000, 16}} {
		b.Run(fmt.Sprintf("%dx%d", c.layers, c.width), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "model.onnx")
			saveStack(b, path, c.layers, c.width)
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

func saveStack(b *testing.B, path string, depth, width int) {
	r := rand.New(rand.NewPCG(1, 2))
	layer := forward.Layer[float32]{
		In: width, Out: width, Activation: forward.ReLU,
		Weights: randomValues[float32](r, width*width, 1), Bias: randomValues[float32](r, width, 1),
	}
	n, err := forward.New(slices.Repeat([]forward.Layer[float32]{layer}, depth))
	must(b, err)
	must(b, Save(path, n))
}

func memory() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}
