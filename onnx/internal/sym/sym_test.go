package sym

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/onnx/internal/fail"
)

// These tests put numbers in the place of the unknowns, and compare with plain arithmetic on those.

var batch = Int{N: 1, Unknowns: 1}

// An assignment holds a value for the sizes of the first two axes, and for the row's number.
type assignment map[uint16]int64

func (a Int) at(values assignment) int64 {
	product := a.N
	for unknown, v := range values {
		if a.Unknowns&unknown != 0 {
			product *= v
		}
	}
	return product + a.Plus
}

func randomInt(r *rand.Rand) Int {
	return linear(r.Int64N(9)-4, []uint16{0, 1, 1, 2, 3, RowNumber}[r.IntN(6)], Axes{}, r.Int64N(2)*(r.Int64N(13)-6))
}

// answers reports whether f gives an answer. Its only excuse is that rows would mix.
func answers(t *testing.T, f func()) bool {
	t.Helper()
	err := fail.Catch(f)
	if err != nil && !errors.Is(err, ErrMixesRows) {
		t.Fatal(err)
	}
	return err == nil
}

func TestArithmeticHoldsForEveryBatch(t *testing.T) {
	r, answered := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for range 5000 {
		a, b := randomInt(r), randomInt(r)
		values := assignment{1: 1 + r.Int64N(9), 2: 1 + r.Int64N(9), RowNumber: r.Int64N(9)}
		x, z := a.at(values), b.at(values)
		for name, holds := range map[string]func() bool{
			"Add":     func() bool { return a.Add(-3, b).at(values) == x-3*z },
			"Times":   func() bool { return a.Times(b).at(values) == x*z },
			"Compare": func() bool { return a.Compare(b) == cmp.Compare(x, z) },
			"Over": func() bool {
				quotient, ok := a.Over(b)
				return !ok || quotient.at(values)*z == x
			},
		} {
			answers(t, func() {
				if !holds() {
					t.Fatalf("%s is wrong for %#v and %#v at %v", name, a, b, values)
				}
				answered[name]++
			})
		}
	}
	if min(answered["Add"], answered["Times"], answered["Compare"]) < 1000 {
		t.Errorf("too few answers: %v", answered)
	}
}

// A labelled tensor is a real one, whose elements are the numbers of the rows that they belong to.
type labelled struct {
	dims, rows []int
}

func (s Shape) at(rows int) (dims []int) {
	for _, d := range s {
		dims = append(dims, int(d.at(assignment{1: int64(rows)})))
	}
	return dims
}

func product(dims []int) int {
	size := 1
	for _, d := range dims {
		size *= d
	}
	return size
}

func (x labelled) stride(axis int) int { return product(x.dims[axis+1:]) }

// gathered returns a tensor whose axis i walks axis from[i] of x, round and round if it is longer.
func (x labelled) gathered(dims, from []int) labelled {
	y := labelled{dims, make([]int, product(dims))}
	for i := range y.rows {
		source := 0
		for axis, own := range from {
			source += i / y.stride(axis) % dims[axis] % x.dims[own] * x.stride(own)
		}
		y.rows[i] = x.rows[source]
	}
	return y
}

func (x labelled) crossesRows(axis int) bool {
	for i, row := range x.rows {
		if i/x.stride(axis)%x.dims[axis] > 0 && row != x.rows[i-x.stride(axis)] {
			return true
		}
	}
	return false
}

// labels returns the tensor that p claims to be.
func (p Placement) labels(rows int) labelled {
	x := labelled{dims: p.Shape.at(rows)}
	for i := range p.Width * rows {
		x.rows = append(x.rows, i/(p.Width/p.Outer)%rows)
	}
	return x
}

// randomReshape deals the factors of a shape to new axes, in any order.
func randomReshape(r *rand.Rand, s Shape) Shape {
	out, rest := Ones(1+r.IntN(4)), s.Size()
	for _, factor := range []Int{batch, Fixed(2), Fixed(3)} {
		for smaller, ok := rest.Over(factor); ok; smaller, ok = rest.Over(factor) {
			axis := r.IntN(len(out))
			out[axis], rest = out[axis].Times(factor), smaller
		}
	}
	return out
}

func TestPlacementFollowsTheRows(t *testing.T) {
	r, answered := rand.New(rand.NewPCG(3, 4)), 0
	for range 3000 {
		// An open batch is tried with 5 rows, which share no factor with the other axes.
		rows, p := 5, Placement{Shape: Shape{batch, Fixed(2), Fixed(3)}, Width: 6, Outer: 1}
		if r.IntN(2) == 0 {
			rows = 2 + r.IntN(3)
			p.Shape[0] = Fixed(rows)
		}
		x, before := p.labels(rows), p
		change := func() {
			switch axis := r.IntN(p.Rank()); r.IntN(3) {
			case 0:
				p.Shape = randomReshape(r, p.Shape)
				x.dims = p.Shape.at(rows)
			case 1:
				order := r.Perm(p.Rank())
				p = p.Permuted(order)
				x = x.gathered(p.Shape.at(rows), order)
			default:
				if p = p.Replaced(axis, Fixed(1+r.IntN(3))); x.crossesRows(axis) {
					t.Fatalf("axis %d of %v crosses rows, but was replaced", axis, before)
				}
				x = x.gathered(p.Shape.at(rows), p.Shape.AxesFrom(0))
			}
			if got := p.labels(rows); !slices.Equal(got.rows, x.rows) {
				t.Fatalf("%v became %v, but its rows are %v", before, p, x.rows)
			}
			if v := p.View(); v.Dims.Size() != Fixed(p.Width) {
				t.Fatalf("%v has the view %v", p, v)
			}
		}
		for step := 0; step < 6 && answers(t, change); step++ {
			answered, before = answered+1, p
		}
	}
	if answered < 5000 {
		t.Errorf("only %d changes were accepted", answered)
	}
}

func TestSpread(t *testing.T) {
	if p := Spread(Shape{batch}, Shape{Fixed(2), batch, Fixed(8)}); p.Width != 16 || p.Outer != 2 {
		t.Errorf("[2,N,8] is placed as %v", p)
	}
	for _, s := range []Shape{{batch, batch}, {batch.Add(1, One)}, {Fixed(3)}} {
		if answers(t, func() { Spread(Shape{batch}, s.Checked()) }) {
			t.Errorf("%v has been divided between any number of rows", s)
		}
	}
}
