package kernel

import (
	"math"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// An Update is one step of an optimiser, with all that does not depend on the
// weight worked out beforehand. From a weight w, its gradient g and its state m
// and v, SGD computes
//
//	m = Beta1*m + Scale*g + Decay*w
//	w = w + Rate*m
//
// and Adam computes
//
//	m = Beta1*m + Scale*g
//	v = Beta2*v + SquareScale*g*g
//	w = Decay*w + Rate*m/(√v + Epsilon)
//
// Both set a tiny m or w to +0 well before it is subnormal, and v never is.
type Update[T dot.Float] struct {
	Adam                                                   bool
	Scale, Rate, Decay, Beta1, Beta2, SquareScale, Epsilon T
}

// An updateKernel updates rows of weights, stride apart, from the rows of a block.
type updateKernel[T dot.Float] func(w, m, v, g *T, width, rows, stride int, scale, rate, decay, beta1, beta2, squareScale, epsilon T)

// State is weights and what an optimiser remembers of each. SGD does not use V, which may be M.
type State[T dot.Float] struct{ W, M, V []T }

// Apply updates rows of width weights, which start at first and lie stride
// apart, from as many rows of g. That is at most a block.
//
//go:noinline
func (s *Set[T]) Apply(u *Update[T], p *State[T], first, stride int, g Block[T], rows, width int) {
	last := first + (rows-1)*stride + width - 1
	_, _, _, _ = p.W[last], p.M[last], p.V[last], g[(rows-1)*Strip[T]()+width-1]
	update := s.sgd
	if u.Adam {
		update = s.adam
	}
	update(&p.W[first], &p.M[first], &p.V[first], &g[0], width, rows, stride, u.Scale, u.Rate, u.Decay, u.Beta1, u.Beta2, u.SquareScale, u.Epsilon)
}

func sgdGeneric[T dot.Float](w, m, _, g *T, width, rows, stride int, scale, rate, decay, beta1, _, _, _ T) {
	for r := range rows {
		w, m := row(w, r*stride, width), row(m, r*stride, width)
		for i, g := range row(g, r*Strip[T](), width) {
			m[i] = flushed(T(beta1*m[i]) + (T(scale*g) + T(decay*w[i])))
			w[i] = flushed(w[i] + T(rate*m[i]))
		}
	}
}

func adamGeneric[T dot.Float](w, m, v, g *T, width, rows, stride int, scale, rate, decay, beta1, beta2, squareScale, epsilon T) {
	least := byType[T](0x1p-120, 0x1p-1000)
	for r := range rows {
		w, m, v := row(w, r*stride, width), row(m, r*stride, width), row(v, r*stride, width)
		for i, g := range row(g, r*Strip[T](), width) {
			m[i] = flushed(T(beta1*m[i]) + T(scale*g))
			v[i] = T(beta2*v[i]) + (T(squareScale*g*g) + least)
			w[i] = flushed(T(decay*w[i]) + T(rate*(m[i]/(T(math.Sqrt(float64(v[i])))+epsilon))))
		}
	}
}

func flushed[T dot.Float](x T) T {
	if tiny := byType[T](0x1p-100, 0x1p-900); -tiny < x && x < tiny {
		return 0
	}
	return x
}

func byType[T dot.Float](float32, float64 float64) T {
	if unsafe.Sizeof(T(0)) == 4 {
		return T(float32)
	}
	return T(float64)
}
