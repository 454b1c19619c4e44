package main

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tphakala/simd/f32"
	"github.com/tphakala/simd/f64"
	"github.com/viterin/vek"
	"github.com/viterin/vek/vek32"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/dot"
)

// A productLoop multiplies a and b, n times. Each library has its own, with a
// direct call as in a user's code: through a function value, the shortest
// products would measure little but the call.
type productLoop[T dot.Float] func(n int, a, b []T) T

var float32Loops = map[string]productLoop[float32]{
	ourName: func(n int, a, b []float32) (p float32) {
		for range n {
			p = dot.Product(a, b)
		}
		return p
	},
	simdName: func(n int, a, b []float32) (p float32) {
		for range n {
			p = f32.DotProduct(a, b)
		}
		return p
	},
	vekName: func(n int, a, b []float32) (p float32) {
		for range n {
			p = vek32.Dot(a, b)
		}
		return p
	},
	gonumName: func(n int, a, b []float32) (p float32) {
		for range n {
			p = gonum.Implementation{}.Sdot(len(a), a, 1, b, 1)
		}
		return p
	},
}

var float64Loops = map[string]productLoop[float64]{
	ourName: func(n int, a, b []float64) (p float64) {
		for range n {
			p = dot.Product(a, b)
		}
		return p
	},
	simdName: func(n int, a, b []float64) (p float64) {
		for range n {
			p = f64.DotProduct(a, b)
		}
		return p
	},
	vekName: func(n int, a, b []float64) (p float64) {
		for range n {
			p = vek.Dot(a, b)
		}
		return p
	},
	gonumName: func(n int, a, b []float64) (p float64) {
		for range n {
			p = floats.Dot(a, b)
		}
		return p
	},
}

func (s settings) productSuite(lengths ...int) suite {
	peers := slices.DeleteFunc([]string{simdName, vekName, gonumName}, func(name string) bool { return !s.peers.MatchString(name) })
	st := suite{name: "product", subject: "Elements", variant: "Type"}
	st.columns = []column{timeOf("Time per call", ourName), ratio("Fastest peer", ourName, peers...)}
	for _, name := range peers {
		st.columns = append(st.columns, ratio(name, ourName, name))
	}
	for _, length := range lengths {
		st.cells = append(st.cells, productCell(s, float32Loops, peers, length), productCell(s, float64Loops, peers, length))
	}
	return st
}

func productCell[T dot.Float](s settings, loops map[string]productLoop[T], peers []string, length int) cell {
	return cell{strconv.Itoa(length), fmt.Sprintf("%T", T(0)), func() (outcome, error) {
		a, b := bench.Vectors[T](length)
		entries := []bench.Entry[T]{loops[ourName].entry(ourName, a, b)}
		if s.path != dot.Paths()[0] { // Product itself takes only the best path
			entries[0] = bench.ProductEntry(ourName, s.path, a, b)
		}
		for _, peer := range peers {
			entries = append(entries, loops[peer].entry(peer, a, b))
		}
		differences, err := bench.Compare(entries, 1)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(differences, func(d float64) bool { return d > tolerance }); i >= 0 {
			return nil, fmt.Errorf("%s differs from %s by %.2g, more than %g", entries[i].Name, ourName, differences[i], tolerance)
		}
		return timed(bench.Competitors(entries), make([]result, len(entries)), s.budget)
	}}
}

func (loop productLoop[T]) entry(name string, a, b []T) bench.Entry[T] {
	e := bench.Entry[T]{Out: make([]T, 1)}
	e.Name = name
	e.Loop = func(n int) error {
		e.Out[0] = loop(n, a, b)
		return nil
	}
	return e
}
