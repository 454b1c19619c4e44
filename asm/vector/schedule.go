package vector

// HoldConstants loads the constants that describe reads, before a loop that
// will run it, and keeps them for the rest of the function. It finds them in a
// rehearsal that emits nothing, so describe must be lane arithmetic alone. The
// reserved number of registers is left for everything else.
func (b *Builder) HoldConstants(reserved int, describe func(*Builder)) {
	held, rehearsal := map[uint64]Reg{}, *b
	rehearsal.Machine = &recorder{Machine: b.Machine} // which is never played
	rehearsal.held = func(bits uint64) Reg {
		if held[bits] == 0 && len(held)+reserved < b.Target().Registers {
			held[bits] = b.Variable(b.Bits(bits))
		}
		return held[bits]
	}
	describe(&rehearsal)
	b.held = func(bits uint64) Reg { return held[bits] }
}

// Interleave returns n expressions, whose instructions it emits in turns. A CPU
// finds independent work only so far ahead, and one long chain fills that window.
// describe may use lane arithmetic, and loads and stores of whole vectors.
func (b *Builder) Interleave(n int, describe func(i int) Vec) []Vec {
	machine, results, recorders := b.Machine, make([]Vec, n), make([]recorder, n)
	for i := range n {
		recorders[i].Machine = machine
		b.Machine = &recorders[i]
		results[i] = describe(i)
	}
	b.Machine = machine
	for step := range recorders[0].steps {
		for i := range recorders {
			recorders[i].steps[step]()
		}
	}
	return results
}

// A recorder keeps instructions for later.
type recorder struct {
	Machine
	steps []func()
	masks []Mask // those of the machine, once they have been played
}

func (r *recorder) add(step func()) { r.steps = append(r.steps, step) }

func (r *recorder) Load(dst Reg, a Addr)          { r.add(func() { r.Machine.Load(dst, a) }) }
func (r *recorder) Store(a Addr, v Reg)           { r.add(func() { r.Machine.Store(a, v) }) }
func (r *recorder) Move(dst, src Reg)             { r.add(func() { r.Machine.Move(dst, src) }) }
func (r *recorder) Constant(dst Reg, bits uint64) { r.add(func() { r.Machine.Constant(dst, bits) }) }
func (r *recorder) Do(op Op, dst, a, b Reg)       { r.add(func() { r.Machine.Do(op, dst, a, b) }) }
func (r *recorder) Sqrt(dst, a Reg)               { r.add(func() { r.Machine.Sqrt(dst, a) }) }
func (r *recorder) ShiftBits(dst, a Reg, n int)   { r.add(func() { r.Machine.ShiftBits(dst, a, n) }) }
func (r *recorder) AddProduct(sum, a, b Reg)      { r.add(func() { r.Machine.AddProduct(sum, a, b) }) }
func (r *recorder) Round(dst, a Reg, d Direction) { r.add(func() { r.Machine.Round(dst, a, d) }) }
func (r *recorder) CopySign(dst, a, sign Reg)     { r.add(func() { r.Machine.CopySign(dst, a, sign) }) }

func (r *recorder) Compare(a Reg, relation Relation, b Reg) Mask {
	i := len(r.masks)
	r.masks = append(r.masks, 0)
	r.add(func() { r.masks[i] = r.Machine.Compare(a, relation, b) })
	return Mask(i)
}

func (r *recorder) Select(dst Reg, m Mask, ifTrue, ifFalse Reg) {
	r.add(func() { r.Machine.Select(dst, r.masks[m], ifTrue, ifFalse) })
}

func (r *recorder) NewOrder(indices Reg, vectors int) Order {
	o := make(Order, vectors)
	r.add(func() { copy(o, r.Machine.NewOrder(indices, vectors)) })
	return o
}

func (r *recorder) Permute(dst Reg, table []Reg, o Order) {
	r.add(func() { r.Machine.Permute(dst, table, o) })
}
