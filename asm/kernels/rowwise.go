package kernels

import (
	"math"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/asm/vector"
)

// rowSumBytes is the size of the partial sums of a row on every path.
const rowSumBytes = 64

// rowFunctions are named as the constants of kernel.RowFunction.
var rowFunctions = []struct {
	name    string
	outputs int  // for each row, or 0 for as many as it has elements
	packed  bool // it has a kernel for several rows in one vector
	f       func(row)
}{
	{"Softmax", 0, true, row.softmax},
	{"LogSoftmax", 0, true, row.logSoftmax},
	{"Standardize", 0, false, row.standardize},
	{"Sum", 1, false, func(r row) { r.put(0, r.Div(r.sum(r.input), r.Parameter("a"))) }},
	{"Largest", 1, false, func(r row) { r.put(0, r.plusZero(r.largestBy(r.larger))) }},
	{"firstLargest", 2, false, row.firstLargest},
}

// Rowwise returns the kernels that work on whole rows.
func Rowwise(vector.Target) []Kernel {
	kernels := slices.Concat(reductionKernels(), productKernels(), productSumKernels(), copyKernels())
	left := &vector.Param{Name: "left", Kind: vector.Integer}
	for _, function := range rowFunctions {
		title := strings.ToUpper(function.name[:1]) + function.name[1:]
		kernels = append(kernels, Kernel{
			Name: "row" + title, Slot: "rowFunctions[" + function.name + "]", Result: left,
			Params: params([]string{"dst", "src"}, []string{"width", "rows", "stride"}, []string{"a"}),
			Describe: func(b *vector.Builder) {
				r := newRow(b)
				b.Unless(r.width, vector.GreaterOrEqual, b.Lanes, func() {
					r.loop(function.f, function.outputs, &shortRow{cursor: cursor{b: b, onTail: true, tail: b.NewTail(r.width)}})
				})
				if r.inPairs = function.name == "Softmax"; r.inPairs { // attention spends much of its time here
					const temporaries = 10
					b.HoldConstants(temporaries, func(b *vector.Builder) { maths{b}.expSmall(vector.Of(b.NewReg())) })
				}
				r.loop(function.f, function.outputs, nil)
			},
		})
		if function.packed {
			kernels = append(kernels, Kernel{
				Name: "packed" + title, Slot: "packed[" + function.name + "]", Result: left,
				Params: params([]string{"dst", "src"}, []string{"width", "rows", "stride", "lanes"}, nil),
				Describe: func(b *vector.Builder) {
					r := newRow(b)
					r.loop(function.f, 0, &shortRow{cursor: cursor{b: b}, packed: r.newPacking(b.Arg("lanes"))})
				},
			})
		}
	}
	return kernels
}

// A row is described as passes over its elements. A long row goes through
// memory between passes. A short one stays in registers.
type row struct {
	maths
	dst, src, width vector.Int
	left            vector.Int // the rows that are not finished, this one included
	short           *shortRow
	inPairs         bool // see sweepInPairs
}

func newRow(b *vector.Builder) row {
	return row{maths: maths{b}, dst: b.Arg("dst"), src: b.Arg("src"), width: b.Arg("width"), left: b.Arg("rows")}
}

// loop emits f for each of the rows, which are long if short is nil.
func (r row) loop(f func(row), outputs int, short *shortRow) {
	stride, next := r.ByteArg("stride"), r.NewLabel("row")
	r.Mark(next)
	if r.short = short; short != nil {
		short.input = short.load(r.src)
	}
	f(r)
	r.AddInt(r.src, stride)
	if outputs > 0 {
		r.Advance(r.dst, outputs*r.Size)
	} else {
		r.AddInt(r.dst, stride)
	}
	r.Advance(r.left, -1)
	r.JumpIf(r.left, vector.Greater, 0, next)
	r.ReturnInt(r.left)
}

// A position is where a pass over a long row has come to.
type position struct {
	cursor
	dst, src vector.Int
}

// A term is the value of an expression at a position. That of a short row is the zero value.
type term func(position) vec

// pass hands the terms to collect in order, one or two at a time.
func (r row) pass(t term, collect func([]vec)) {
	dst, src, n := r.Copy(r.dst), r.Copy(r.src), r.Copy(r.width)
	visit := func(c cursor) vec { return t(position{c, dst, src}) }
	if r.inPairs {
		sweepInPairs(r.Builder, n, []vector.Int{dst, src}, visit, collect)
	}
	sweep(r.Builder, n, []vector.Int{dst, src}, func(c cursor) { collect([]vec{visit(c)}) })
}

func (r row) input(p position) vec {
	if r.short != nil {
		return r.short.input
	}
	return p.read(p.src)
}

// keep saves v for kept in a later pass, in the output row if need be.
func (r row) keep(p position, v vec) vec {
	if r.short != nil {
		r.short.kept = v
	} else {
		p.write(p.dst, v)
	}
	return v
}

func (r row) kept(p position) vec {
	if r.short != nil {
		return r.short.kept
	}
	return p.read(p.dst)
}

func (r row) output(t term) {
	if r.short != nil {
		r.short.store(r.dst, t(position{}))
		return
	}
	r.pass(func(p position) vec { return r.keep(p, t(p)) }, func([]vec) {})
}

func (r row) put(output int, v vec) { r.StoreLane(vector.At(r.dst, output*r.Size), r.Reg(v)) }

// sum adds element i to partial sum i mod 16 (mod 8 for float64), and folds them.
func (r row) sum(t term) vec {
	if r.short != nil {
		// A partial sum starts at +0, so it is never -0.
		return r.plusZero(r.foldShort(t, 0, r.Add))
	}
	sums := zeros(r.Builder, rowSumBytes/r.Bytes)
	r.pass(func(p position) vec { return p.pad(t(p), 0) }, func(terms []vec) {
		for _, v := range terms {
			rotate(r.Builder, sums, r.Add(vector.Of(sums[0]), v))
		}
	})
	return foldLanes(r.Builder, foldRegisters(r.Builder, sums), r.Lanes, r.Add)
}

// foldAnyhow combines the terms with an operation whose order does not matter.
func (r row) foldAnyhow(t term, neutral float64, combine combiner) vec {
	if r.short != nil {
		return r.foldShort(t, neutral, combine)
	}
	result := r.Variable(r.Const(neutral))
	r.pass(func(p position) vec { return p.pad(t(p), neutral) }, func(terms []vec) {
		v := terms[0] // joined first, so that a round waits only once for the one before
		for _, next := range terms[1:] {
			v = combine(v, next)
		}
		r.Move(result, r.Reg(combine(vector.Of(result), v)))
	})
	return foldLanes(r.Builder, vector.Of(result), r.Lanes, combine)
}

func (r row) largestBy(larger combiner) vec { return r.foldAnyhow(r.input, math.Inf(-1), larger) }

// firstLargest gives the largest element and the first position that has it.
func (r row) firstLargest() {
	largest, positions := r.largestBy(r.larger), r.Reg(laneNumbers(r.Builder))
	first := r.foldAnyhow(func(p position) vec {
		found := r.Where(r.Is(r.input(p), vector.Equal, largest), vector.Of(positions), r.infinity())
		if r.short == nil {
			r.Do(vector.Add, positions, positions, r.Reg(r.Const(float64(r.Lanes))))
		}
		return found
	}, math.Inf(1), func(x, y vec) vec { return r.Op(vector.AtMost, x, y) })
	r.put(0, r.plusZero(largest))
	r.put(1, r.keepNaN(largest, first))
}

// lessLargest returns x - max(x). The maximum may miss a NaN, which reaches the
// sum anyway. The sign of a zero result depends on the back end.
func (r row) lessLargest() term {
	largest := r.largestBy(func(x, y vec) vec { return r.Op(vector.AtLeast, x, y) })
	return func(p position) vec { return r.Sub(r.input(p), largest) }
}

func (r row) softmax() {
	shifted := r.lessLargest()
	long := r
	long.inPairs = r.inPairs && fitsTwoExponentials(r.Builder)
	total := long.sum(func(p position) vec { return r.keep(p, r.expSmall(shifted(p))) })
	r.output(func(p position) vec { return r.Div(r.kept(p), total) })
}

func (r row) logSoftmax() {
	shifted := r.lessLargest()
	total := r.sum(func(p position) vec { return r.expSmall(shifted(p)) })
	logTotal := r.keepNaN(total, r.logNormal(total, r.Const(0)))
	r.output(func(p position) vec { return r.plusZero(r.Sub(shifted(p), logTotal)) })
}

// standardize centres the row before it squares it, because the mean of the
// squares cancels against the square of the mean. It centres twice: far from
// zero, the rounding error of the mean can be larger than the deviation.
// It returns, with the row unwritten, if the variance is not finite.
func (r row) standardize() {
	n := floatOf(r.Builder, r.width)
	mean := r.Div(r.sum(r.input), n)
	rough := func(p position) vec { return r.Sub(r.input(p), mean) }
	correction := r.Div(r.sum(rough), n)
	centred := func(p position) vec { return r.Sub(rough(p), correction) }
	squares := r.sum(func(p position) vec {
		d := centred(p)
		return r.Mul(d, d)
	})
	variance := r.Add(r.Div(squares, n), r.Parameter("a"))
	r.UnlessAll(r.Is(variance, vector.Less, r.infinity()), func() { r.ReturnInt(r.left) })
	scale := r.Div(r.Const(1), r.Root(variance))
	r.output(func(p position) vec { return r.Mul(centred(p), scale) })
}
