package kernels

import "github.com/fastforward/fastforward/asm/vector"

// The activations that a layer of a tiny stack can have, as kernel.TinyStack numbers them.
const (
	tinyIdentity = iota
	tinyReLU
	tinyTanh
	tinySigmoid
)

var tinyStepRecord = &vector.Record{Type: "tinyStep", Fields: []string{"inputs", "activation", "weights", "bias"}}

func tinyStackKernel() Kernel {
	return Kernel{
		Name: "tinyStack", Slot: "tinyStack", Describe: tinyStack,
		Params: recordParams([]string{"dst", "x", "slab"}, tinyStepRecord.Params("program"), []string{"layers", "inputs", "outputs", "softmax"}),
	}
}

// tinyStack takes one row through layers that are at most one vector wide, and
// keeps it in a register all the way. The program has a record for each layer.
func tinyStack(b *vector.Builder) {
	m, slab, program := maths{b}, b.Arg("slab"), b.Arg("program")
	v := b.Reg(cursor{b: b, onTail: true, tail: b.NewTail(b.Arg("inputs"))}.read(b.Arg("x")))
	b.Repeat(b.Arg("layers"), func() {
		field := func(name string) vector.Int { return fieldOf(b, tinyStepRecord, program, name) }
		inputs, activation, panel, bias := field("inputs"), field("activation"), field("weights"), field("bias")
		b.AddInt(panel, slab)
		b.AddInt(bias, slab)
		b.Advance(program, tinyStepRecord.Bytes())
		sum, summed := b.Variable(b.Const(0)), b.NewLabel("summed")
		for k := range b.Lanes {
			if k > 0 {
				b.JumpIf(inputs, vector.Equal, k, summed)
			}
			input := b.NewReg()
			b.Spread(input, v, k)
			b.AddProductFrom(sum, vector.At(panel, k*lineBytes), input)
		}
		b.Mark(summed)
		b.Do(vector.Add, v, sum, b.Reg(b.Read(vector.At(bias, 0))))

		activated := b.NewLabel("activated")
		when := func(code int, f func(vec) vec) {
			b.Unless(activation, vector.NotEqual, code, func() {
				b.Move(v, b.Reg(f(vector.Of(v))))
				b.Jump(activated)
			})
		}
		when(tinyTanh, m.tanh)
		b.JumpIf(activation, vector.Equal, tinyIdentity, activated)
		when(tinyReLU, m.relu)
		when(tinySigmoid, m.sigmoid)
		b.Mark(activated)
	})

	last := row{maths: m, dst: b.Arg("dst"), width: b.Arg("outputs")}
	last.short = &shortRow{cursor: cursor{b: b, onTail: true, tail: b.NewTail(last.width)}, input: vector.Of(v)}
	b.Unless(b.Arg("softmax"), vector.Equal, 0, func() {
		last.softmax()
		b.Return()
	})
	last.output(last.input)
	b.Return()
}
