package kernels

import "github.com/fastforward/fastforward/asm/vector"

// lstmKernel returns the kernel of kernel.LSTMCell. It rounds after each
// operation, so that it equals the separate functions and operators.
func lstmKernel() Kernel {
	return Kernel{
		Name: "lstmCell", Slot: "lstmCell", Describe: lstmCell,
		Params: params([]string{"h", "c", "memory", "a", "b"}, []string{"n", "input", "output", "forget", "candidate"}, nil),
	}
}

// lstmCell makes two passes. In a single one, each tanh(c) would wait for the three gates that make c.
func lstmCell(b *vector.Builder) {
	const temporaries = 16 // for a pair of vectors
	b.HoldConstants(temporaries, func(b *vector.Builder) { maths{b}.sigmoid(maths{b}.tanh(vector.Of(b.NewReg()))) })
	m := maths{b}
	var pointers []vector.Int // of the pass at hand
	array := func(name string) vector.Int {
		pointers = append(pointers, b.Arg(name))
		return pointers[len(pointers)-1]
	}
	gate := func(start string) func(cursor) vec {
		x, y, offset := array("a"), array("b"), b.ByteArg(start)
		b.AddInt(x, offset)
		b.AddInt(y, offset)
		return func(at cursor) vec { return b.Add(at.read(x), at.read(y)) }
	}
	pass := func(dst vector.Int, f func(cursor) vec) {
		n, write := b.Arg("n"), func(at cursor) { at.write(dst, f(at)) }
		sweepInPairs(b, n, pointers, func(at cursor) vec { write(at); return vec{} }, func([]vec) {})
		sweep(b, n, pointers, write)
		pointers = nil
	}

	input, forget, candidate, memory := gate("input"), gate("forget"), gate("candidate"), array("memory")
	pass(array("c"), func(at cursor) vec {
		added := b.Mul(m.tanh(candidate(at)), m.sigmoid(input(at)))
		return b.Add(b.Mul(m.sigmoid(forget(at)), at.read(memory)), added)
	})
	output, c := gate("output"), array("c")
	pass(array("h"), func(at cursor) vec { return b.Mul(m.tanh(at.read(c)), m.sigmoid(output(at))) })
	b.Return()
}
