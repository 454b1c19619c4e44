package kernel

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

// BenchmarkLayer times one layer in each arithmetic, on every integer variant of the CPU.
func BenchmarkLayer(b *testing.B) {
	shapes := [][2]int{{32, 224}, {64, 64}, {224, 32}, {128, 256}, {256, 128}, {784, 256}, {768, 3072}, {3072, 768}}
	for _, s := range shapes {
		for _, rows := range []int{1, 3, 16, 96} {
			in, out := s[0], s[1]
			x, dst, w := Aligned[float32](rows*in), Aligned[float32](rows*out), new(Workspace[float32])
			copy(x, testkit.Values[float32](1, len(x)))
			run := func(name string, prepare func() func()) {
				b.Run(fmt.Sprintf("%dx%d/%d/%s", in, out, rows, name), func(b *testing.B) {
					for f := prepare(); b.Loop(); {
						f()
					}
				})
			}
			for _, v := range integerVariants {
				if !v.present || v.path.Check() != nil {
					continue
				}
				run(v.name+"/float32", func() func() {
					d := packed(For[float32](v.path), in, testkit.Values[float32](2, in*out), nil, true)
					return func() { d.Run(dst, x, rows, 0, out, w) }
				})
				for mode, name := range []string{"int16", "int8", "dynamic"} {
					run(v.name+"/"+name, func() func() {
						l := newIntegerLayer(mode, 0, in, out)
						d := l.on(v)
						return func() { d.Run(dst, x, l.bias, true, rows, 0, out, w) }
					})
				}
			}
		}
	}
}

// BenchmarkEncoderLayers times the dense layers of an encoder like all-MiniLM-L6-v2,
// whose 42 MB of float32 weights come from the level-3 cache or from memory.
func BenchmarkEncoderLayers(b *testing.B) {
	const blocks, width, hidden, mostRows = 6, 384, 1536, 512
	shapes := slices.Repeat([][2]int{{width, 3 * width}, {width, width}, {width, hidden}, {hidden, width}}, blocks)
	x, dst, w := Aligned[float32](mostRows*hidden), Aligned[float32](mostRows*hidden), new(Workspace[float32])
	copy(x, testkit.Values[float32](1, len(x)))
	for _, v := range integerVariants {
		if !v.present || v.path == dot.Generic || v.path.Check() != nil {
			continue
		}
		for mode, name := range []string{"int16", "int8", "float32"} {
			b.Run(v.name+"/"+name, func(b *testing.B) {
				var layers []func(rows int)
				for _, s := range shapes {
					in, out := s[0], s[1]
					if name == "float32" {
						d := packed(For[float32](v.path), in, testkit.Values[float32](2, in*out), nil, false)
						d.weights = append(OnLargePages[float32](d.Size())[:0], d.weights...)
						layers = append(layers, func(rows int) { d.Run(dst, x, rows, 0, out, w) })
						continue
					}
					l := newIntegerLayer(mode, 0, in, out)
					d := l.on(v)
					layers = append(layers, func(rows int) { d.Run(dst, x, l.bias, false, rows, 0, out, w) })
				}
				for _, rows := range []int{12, 40, 128, mostRows} {
					b.Run(fmt.Sprint(rows), func(b *testing.B) {
						for b.Loop() {
							for _, run := range layers {
								run(rows)
							}
						}
					})
				}
			})
		}
	}
}
