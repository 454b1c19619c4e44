package forward

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// The network is just too wide for the tiny stack, so the cost of borrowing scratch shows.
func BenchmarkSmallCall(b *testing.B) {
	n, err := New(seededLayers[float32]([]int{4, 20, 2}, ReLU, Identity))
	if err != nil {
		b.Fatal(err)
	}
	b.RunParallel(func(pb *testing.PB) {
		in, out := make([]float32, 64)[:4], make([]float32, 64)[:2]
		for pb.Next() {
			_ = n.Run(out, in)
		}
	})
}

// manyOutputs returns a network whose outputs all repeat its input, and slices for one row.
func manyOutputs(tb testing.TB, count int) (n *Network[float32], out, in []Data) {
	g, outputs := NewGraph[float32](1), make([]Output, count)
	for i := range outputs {
		outputs[i] = Output{Name: fmt.Sprint(i), Value: g.Input()}
		out = append(out, Floats(outputs[i].Name, make([]float32, 1)))
	}
	n, err := g.BuildOutputs(outputs)
	if err != nil {
		tb.Fatal(err)
	}
	return n, out, []Data{Floats("input", []float32{1})}
}

func BenchmarkManyOutputs(b *testing.B) {
	for _, count := range []int{1, 3, 100, 10000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			n, out, in := manyOutputs(b, count)
			for b.Loop() {
				_ = n.RunFields(out, in)
			}
		})
	}
}

func TestOverlapsAreFoundAmongManyOutputs(t *testing.T) {
	const count = 9
	n, out, in := manyOutputs(t, count)
	memory, random := make([]float32, count+1), rand.New(rand.NewPCG(1, 2))
	for range 300 {
		order, fault := random.Perm(count+1), random.IntN(2*count)
		if fault < count {
			order[fault] = order[fault+1+random.IntN(count-fault)]
		}
		for i := range out {
			out[i] = Floats(fmt.Sprint(i), memory[order[i]:][:1])
		}
		in[0] = Floats("input", memory[order[count]:][:1])
		if err := n.RunFields(out, in); (err != nil) != (fault < count) {
			t.Fatalf("slices at %v: %v", order, err)
		}
	}
}
