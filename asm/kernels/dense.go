package kernels

import (
	"slices"

	"github.com/fastforward/fastforward/asm/vector"
)

// Dense returns the kernels of packed dense layers.
func Dense(t vector.Target) []Kernel {
	return slices.Concat(tileKernels(t, false), narrowKernels(), []Kernel{
		tinyStackKernel(),
		{
			Name: "peak", Slot: "peak", Describe: peak,
			Params: params(nil, []string{"rounds"}, nil),
			Result: &vector.Param{Name: "multiplyAdds", Kind: vector.Integer},
		},
	})
}

// Integer returns the kernels of layers with integer weights.
func Integer(t vector.Target) []Kernel {
	kernels := tileKernels(t, true)
	for i := range kernels {
		k := &kernels[i]
		k.Name, k.Slot, k.Float32Only = k.Name+"Integer", "integer."+k.Slot, true
	}
	if t.HasBytes {
		kernels = append(kernels, byteTileKernels()...)
	}
	return append(kernels, quantizeKernels(t)...)
}

// peak runs as many independent sums as the largest tile has, with no loads.
func peak(b *vector.Builder) {
	sums := zeros(b, b.Target().Registers*3/4)
	x, y := b.Variable(b.Const(0.7)), b.Variable(b.Const(0.3))
	b.Repeat(b.Arg("rounds"), func() {
		for _, sum := range sums {
			b.AddProduct(sum, x, y)
		}
	})
	count := b.Arg("rounds")
	b.Scale(count, len(sums)*b.Lanes)
	b.ReturnInt(count)
}
