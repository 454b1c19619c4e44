package kernels

import "github.com/fastforward/fastforward/asm/vector"

// productSumBytes is the size of the partial sums of a dot product on every
// path: enough to keep AVX-512 busy.
const productSumBytes = 256

// Dot returns the kernels of package dot.
func Dot(vector.Target) []Kernel {
	kernel := func(name string, describe func(*product)) Kernel {
		return Kernel{
			Name: name, Preemptible: true,
			Params: params([]string{"a", "b"}, []string{"n"}, nil),
			Result: &vector.Param{Name: "sum", Kind: vector.Element},
			Describe: func(b *vector.Builder) {
				describe(newProduct(b, b.Arg("a"), b.Arg("b"), b.Arg("n"), func(sum vector.Reg) { b.ReturnLane(sum) }))
			},
		}
	}
	return []Kernel{
		kernel("short", (*product).short), kernel("long", (*product).long),
		{Name: "rows", Params: params([]string{"out", "w", "x"}, []string{"n", "count"}, nil), Describe: rows},
	}
}

// rows computes the product of x with each of count rows of w.
func rows(b *vector.Builder) {
	out, w, stride := b.Arg("out"), b.Arg("w"), b.ByteArg("n")
	b.Repeat(b.Arg("count"), func() {
		next := b.NewLabel("next")
		p := newProduct(b, b.Copy(w), b.Arg("x"), b.Arg("n"), func(sum vector.Reg) {
			b.StoreLane(vector.At(out, 0), sum)
			b.Jump(next)
		})
		b.Unless(p.n, vector.GreaterOrEqual, productSumBytes/b.Size, p.short)
		p.long()
		b.Mark(next)
		b.Advance(out, b.Size)
		b.AddInt(w, stride)
	})
	b.Return()
}

// A product computes the dot product of n elements, at least one, and hands it to
// done, which must not fall through. Vector i of a round of productSumBytes goes to sum i.
type product struct {
	*vector.Builder
	x, y, n vector.Int
	done    func(sum vector.Reg)
	sums    []vector.Reg
}

func newProduct(b *vector.Builder, x, y, n vector.Int, done func(sum vector.Reg)) *product {
	p := &product{Builder: b, x: x, y: y, n: n, done: done}
	for range productSumBytes / b.Bytes {
		p.sums = append(p.sums, b.NewReg())
	}
	return p
}

// short takes less than a round, and folds only the sums that were started. The others
// would be +0, so leaving them out can change only the sign of a zero, which fold settles.
//
// Taken branches are much of a short product's time. So the code runs straight
// on from one vector to the next, and jumps once, to an exit.
func (p *product) short() {
	var exits []func()
	for slot := range p.sums {
		folded := p.NewLabel("fold")
		if slot == len(p.sums)-1 { // the input must end here
			p.endShort(slot, folded)
			break
		}
		partial := p.NewLabel("partial")
		p.JumpIf(p.n, vector.Less, (slot+1)*p.Lanes, partial)
		p.start(slot)
		p.JumpIf(p.n, vector.Equal, (slot+1)*p.Lanes, folded)
		exits = append(exits, func() {
			p.Mark(partial)
			p.endShort(slot, folded)
		})
	}
	for _, exit := range exits {
		exit()
	}
}

// endShort starts a slot's sum from part of a vector. Input that fills the vector joins at folded.
func (p *product) endShort(slot int, folded vector.Label) {
	if sum := p.sums[slot]; slot == 0 { // nothing before the input may be read
		tail := cursor{b: p.Builder, onTail: true, tail: p.NewTail(p.n)}
		p.Do(vector.Mul, sum, p.Reg(tail.read(p.x)), p.Reg(tail.read(p.y)))
	} else {
		left, right, end := p.readEnds(slot)
		p.Do(vector.Mul, sum, left, right)
		p.AlignEnd(sum, end)
	}
	p.Mark(folded)
	p.fold(p.sums[:slot+1])
}

// long takes a round or more.
func (p *product) long() {
	round := len(p.sums) * p.Lanes
	for slot := range p.sums {
		p.start(slot)
	}
	p.Advance(p.x, productSumBytes)
	p.Advance(p.y, productSumBytes)
	p.Advance(p.n, -round)
	p.Unless(p.n, vector.Less, round, p.wholeRounds)
	folded := p.NewLabel("fold")
	p.JumpIf(p.n, vector.Equal, 0, folded)
	p.lastRound(0, len(p.sums), folded)
}

// lastRound finds the end of the input among some slots, by bisection. Those before them have been added.
func (p *product) lastRound(from, to int, folded vector.Label) {
	if middle := (from + to) / 2; middle > from {
		p.Unless(p.n, vector.GreaterOrEqual, middle*p.Lanes, func() { p.lastRound(from, middle, folded) })
		for slot := from; slot < middle; slot++ {
			p.add(vector.At(p.x, 0), slot)
		}
		p.lastRound(middle, to, folded)
		return
	}
	if from > 0 {
		p.JumpIf(p.n, vector.Equal, from*p.Lanes, folded)
	}
	left, right, end := p.readEnds(from)
	p.AlignEnd(left, end)
	p.AlignEnd(right, end)
	p.AddProduct(p.sums[from], left, right)
	if to == len(p.sums) {
		p.Mark(folded)
	}
	p.fold(p.sums)
}

// wholeRounds is tuned to stream from the L2 cache of Zen 5. Four vectors of x and then four of y are a tenth
// faster there than one or eight. Addressing x by its distance from y, where that is possible, gains another 2%.
func (p *product) wholeRounds() {
	x, indexed := vector.At(p.x, 0), p.Target().Reach > 1
	if indexed {
		p.SubInt(p.x, p.y)
		defer p.AddInt(p.x, p.y)
		x = vector.Addr{Base: p.y, Index: p.x, Scale: 1}
	}
	p.InSteps(p.n, len(p.sums)*p.Lanes, func() {
		for slot := 0; slot < len(p.sums); slot += 4 {
			p.add(x, slot, slot+1, slot+2, slot+3)
		}
		if p.Advance(p.y, productSumBytes); !indexed {
			p.Advance(p.x, productSumBytes)
		}
	})
}

// start sets a sum to the product of two whole vectors, and add adds such products.
func (p *product) start(slot int) {
	p.MultiplyFrom(p.sums[slot], vector.At(p.y, slot*p.Bytes), p.Reg(p.Read(vector.At(p.x, slot*p.Bytes))))
}

func (p *product) add(x vector.Addr, slots ...int) {
	var left []vector.Reg
	for _, slot := range slots {
		x.Offset = slot * p.Bytes
		left = append(left, p.Reg(p.Read(x)))
	}
	for i, slot := range slots {
		p.AddProductFrom(p.sums[slot], vector.At(p.y, slot*p.Bytes), left[i])
	}
}

// fold ends the product, whose zero is always +0.
func (p *product) fold(sums []vector.Reg) {
	p.done(p.Reg(maths{p.Builder}.plusZero(foldLanes(p.Builder, foldRegisters(p.Builder, sums), p.Lanes, p.Add))))
}

// readEnds reads what there is of the vectors of x and y in a slot, given that
// the input ends there, n elements after the start of the round. They are not aligned yet.
func (p *product) readEnds(slot int) (left, right vector.Reg, end vector.End) {
	if slot > 0 {
		p.Advance(p.n, -slot*p.Lanes)
	}
	end = p.NewEnd(p.n)
	left, right = p.NewReg(), p.NewReg()
	p.LoadEnd(left, vector.At(p.x, slot*p.Bytes), end)
	p.LoadEnd(right, vector.At(p.y, slot*p.Bytes), end)
	return left, right, end
}
