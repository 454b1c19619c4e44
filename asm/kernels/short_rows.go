package kernels

import "github.com/fastforward/fastforward/asm/vector"

// A shortRow is what fits one vector, and stays in registers between passes:
// one row at the cursor, or several that are packed side by side.
type shortRow struct {
	cursor
	packed      *packing
	input, kept vec
}

func (s *shortRow) load(src vector.Int) vec {
	if s.packed == nil {
		return s.read(src)
	}
	return s.b.Eval(func(dst vector.Reg) { s.packed.used.load(dst, vector.At(src, 0)) })
}

func (s *shortRow) store(dst vector.Int, v vec) {
	if s.packed == nil {
		s.write(dst, v)
	} else {
		s.packed.used.store(s.b.Reg(v), vector.At(dst, 0))
	}
}

// foldShort leaves the combination of a row's lanes in each of them. A single
// row is padded with the neutral value, and skips the steps that would bring in only padding.
func (r row) foldShort(t term, neutral float64, combine combiner) vec {
	x := t(position{})
	if r.short.packed != nil {
		return r.foldPacked(x, combine)
	}
	v := r.Reg(r.short.pad(x, neutral))
	for distance := r.Lanes / 2; distance > 0; distance /= 2 {
		fold := func() { r.Move(v, r.Reg(combine(vector.Of(v), swapped(r.Builder, vector.Of(v), distance)))) }
		if distance < 2 {
			fold()
		} else {
			r.Unless(r.width, vector.LessOrEqual, distance, fold)
		}
	}
	return vector.Of(v)
}

// A packing is where rows of up to half a vector lie, side by side in the lanes that are used.
type packing struct {
	used  part
	steps []foldStep
	first vector.Order // the first lane of each lane's row
}

type foldStep struct {
	distance int
	partner  vector.Order
	inRow    vector.Mask // whether the partner belongs to the lane's row
}

func (r row) newPacking(lanes vector.Int) *packing {
	lane, width := laneNumbers(r.Builder), floatOf(r.Builder, r.width)
	first := r.Mul(r.Whole(r.Div(lane, width), vector.Down), width)
	p := &packing{used: newPart(r.Builder, lanes), first: laneOrder(r.Builder, first)}
	for distance := r.Lanes / 4; distance > 0; distance /= 2 {
		partner := r.Add(lane, r.Const(float64(distance)))
		p.steps = append(p.steps, foldStep{distance, laneOrder(r.Builder, partner), r.Is(r.Sub(partner, first), vector.Less, width)})
	}
	return p
}

// foldPacked folds each row into its first lane, in the order of foldShort, and spreads it from there.
func (r row) foldPacked(x vec, combine combiner) vec {
	v := r.Variable(x)
	for _, step := range r.short.packed.steps {
		r.Unless(r.width, vector.LessOrEqual, step.distance, func() {
			r.Move(v, r.Reg(r.Where(step.inRow, combine(vector.Of(v), permuted(r.Builder, vector.Of(v), step.partner)), vector.Of(v))))
		})
	}
	return permuted(r.Builder, vector.Of(v), r.short.packed.first)
}
