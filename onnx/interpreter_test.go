package onnx

import (
	"errors"
	"math"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// This file computes operators by their definitions on whole tensors, and knows nothing of rows.

// An array is a tensor of any type, whose elements a float64 holds.
type array struct {
	dims []int
	data []float64
}

// errInvalid is the panic of an operator that is not defined for its inputs.
var errInvalid = errors.New("the node is invalid")

func require(condition bool) {
	if !condition {
		panic(errInvalid)
	}
}

func sizeOf(dims []int) int {
	size := 1
	for _, d := range dims {
		size *= d
	}
	return size
}

// tabulate calls element with each index in turn, which element may change.
func tabulate(dims []int, element func(at []int) float64) array {
	require(len(dims) <= 5 && !slices.ContainsFunc(dims, func(d int) bool { return d < 1 }) && sizeOf(dims) <= 1000)
	a, at := array{dims, make([]float64, sizeOf(dims))}, make([]int, len(dims))
	for i := range a.data {
		for axis, rest := len(dims)-1, i; axis >= 0; axis-- {
			at[axis], rest = rest%dims[axis], rest/dims[axis]
		}
		a.data[i] = element(at)
		require(math.Abs(a.data[i]) < 1<<20) // so that float32 is exact too
	}
	return a
}

func vectorOf(values ...int) array {
	return tabulate([]int{len(values)}, func(at []int) float64 { return float64(values[at[0]]) })
}

func (a array) ints() (values []int) {
	for _, v := range a.data {
		values = append(values, int(v))
	}
	return values
}

// offset broadcasts: it takes the last indices, and ignores those along an axis of 1.
func (a array) offset(at []int) (offset int) {
	for axis, d := range a.dims {
		offset = offset*d + at[len(at)-len(a.dims)+axis]%d
	}
	return offset
}

func (a array) at(at ...int) float64 { return a.data[a.offset(at)] }

// index resolves one that may count from the end.
func index(i float64, size int) int {
	require(i >= -float64(size) && i < float64(size))
	return (int(i) + size) % size
}

func with(list []int, axis int, values ...int) []int {
	return slices.Concat(list[:axis], values, list[axis+1:])
}

// line returns the elements along one axis that pass through an index.
func (a array) line(axis int, at []int) (values []float64) {
	for i := range a.dims[axis] {
		values = append(values, a.at(with(at, axis, i)...))
	}
	return values
}

func (a array) reshaped(dims []int) array {
	require(sizeOf(dims) == len(a.data) && len(dims) <= 5)
	return array{dims, a.data}
}

func broadcastDims(a, b []int) []int {
	if len(a) < len(b) {
		a, b = b, a
	}
	out := slices.Clone(a)
	for i, d := range b {
		own := &out[len(a)-len(b)+i]
		require(*own == d || min(*own, d) == 1)
		*own = max(*own, d)
	}
	return out
}

func total(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

var elementwise = map[string]func(v []float64) float64{
	"Add":     total,
	"Cast":    func(v []float64) float64 { return v[0] }, // of whole numbers
	"Equal":   func(v []float64) float64 { return truth(v[0] == v[1]) },
	"Greater": func(v []float64) float64 { return truth(v[0] > v[1]) },
	"Less":    func(v []float64) float64 { return truth(v[0] < v[1]) },
	"Max":     slices.Max[[]float64],
	"MaxPool": func(v []float64) float64 { return v[0] }, // with a window of 1
	"Min":     slices.Min[[]float64],
	"Mul":     func(v []float64) float64 { return v[0] * v[1] },
	"Sub":     func(v []float64) float64 { return v[0] - v[1] },
	"Where":   func(v []float64) float64 { return v[2-int(v[0])] },
	"Div": func(v []float64) float64 { // of integers
		require(v[1] != 0)
		return math.Trunc(v[0] / v[1])
	},
}

// alongAxis are the operators that compute element i of a result from one line of their input.
var alongAxis = map[string]func(line []float64, i int) float64{
	"ArgMax":    func(line []float64, _ int) float64 { return float64(slices.Index(line, slices.Max(line))) },
	"CumSum":    func(line []float64, i int) float64 { return total(line[:i+1]) },
	"Hardmax":   func(line []float64, i int) float64 { return truth(slices.Index(line, slices.Max(line)) == i) },
	"ReduceMax": func(line []float64, _ int) float64 { return slices.Max(line) },
	"ReduceSum": func(line []float64, _ int) float64 { return total(line) },
}

// A trial is one batch, with every tensor that has been computed for it.
type trial map[string]array

func (tr trial) run(n ir.Node) {
	var in []array
	for _, name := range n.Inputs {
		in = append(in, tr[name])
	}
	if n.Op != "Loop" {
		tr[n.Outputs[0]] = interpret(n, in)
		return
	}
	// The loop has a number of turns and one result, which it either carries or stacks.
	body, carries, turns := n.Attributes[0].Graph, len(in) > 2, in[0].ints()[0]
	require(turns > 0)
	result, stacked := in[len(in)-1], []float64(nil)
	for i := range turns {
		if tr[body.Inputs[0].Name] = vectorOf(i).reshaped(nil); carries {
			tr[body.Inputs[2].Name] = result
		}
		for _, inner := range body.Nodes {
			tr.run(inner)
		}
		next := tr[body.Outputs[1].Name]
		require(i == 0 || slices.Equal(next.dims, result.dims))
		result, stacked = next, append(stacked, next.data...)
	}
	if !carries {
		result = array{data: stacked}.reshaped(append([]int{turns}, result.dims...))
	}
	tr[n.Outputs[0]] = result
}

// interpret returns the result of a node that has at most one attribute, and no negative axis.
func interpret(n ir.Node, in []array) array {
	x, axis := in[0], 0
	var attribute []int
	for _, a := range n.Attributes {
		for _, v := range a.Ints {
			attribute, axis = append(attribute, int(v)), int(v)
		}
	}
	if f := elementwise[n.Op]; f != nil {
		var dims []int
		for _, a := range in {
			dims = broadcastDims(dims, a.dims)
		}
		values := make([]float64, len(in))
		return tabulate(dims, func(at []int) float64 {
			for i, a := range in {
				values[i] = a.at(at...)
			}
			return f(values)
		})
	}
	if f := alongAxis[n.Op]; f != nil {
		if len(in) > 1 {
			axis = in[1].ints()[0]
		}
		dims := x.dims
		if n.Op != "CumSum" && n.Op != "Hardmax" {
			dims = with(dims, axis, 1)
		}
		return tabulate(dims, func(at []int) float64 { return f(x.line(axis, at), at[axis]) })
	}
	switch n.Op {
	case "Shape":
		return vectorOf(x.dims...)
	case "Range":
		start, limit, step := in[0].data[0], in[1].data[0], in[2].data[0]
		return tabulate([]int{int(math.Ceil((limit - start) / step))}, func(at []int) float64 { return start + float64(at[0])*step })
	case "Reshape":
		dims := in[1].ints()
		if i := slices.Index(dims, -1); i >= 0 {
			dims[i] = len(x.data) / -sizeOf(dims)
		}
		return x.reshaped(dims)
	case "Unsqueeze":
		return x.reshaped(slices.Insert(slices.Clone(x.dims), in[1].ints()[0], 1))
	case "MatMul":
		return interpretProduct(x, in[1])
	case "Gather", "GatherElements", "GatherND", "ScatterND":
		return interpretIndexing(n.Op, axis, in)
	case "Transpose":
		dims, from := make([]int, len(x.dims)), make([]int, len(x.dims))
		for to, own := range attribute {
			dims[to] = x.dims[own]
		}
		return tabulate(dims, func(at []int) float64 {
			for to, own := range attribute {
				from[own] = at[to]
			}
			return x.at(from...)
		})
	}
	return interpretCopy(n.Op, axis, in)
}

func interpretProduct(a, b array) array {
	m, n := len(a.dims)-2, len(b.dims)-2
	require(min(m, n) >= 0 && a.dims[m+1] == b.dims[n])
	return tabulate(append(broadcastDims(a.dims[:m], b.dims[:n]), a.dims[m], b.dims[n+1]), func(at []int) (sum float64) {
		for k := range b.dims[n] {
			sum += a.at(with(at, len(at)-1, k)...) * b.at(with(at, len(at)-2, k)...)
		}
		return sum
	})
}

func interpretCopy(op string, axis int, in []array) array {
	x, z := in[0], in[1]
	repeated := func(at []int) float64 { return x.at(at...) }
	switch op {
	case "Expand":
		return tabulate(broadcastDims(x.dims, z.ints()), repeated)
	case "Tile":
		dims := z.ints()
		for i := range dims {
			dims[i] *= x.dims[i]
		}
		return tabulate(dims, repeated)
	case "Pad": // along one axis
		axis = in[3].ints()[0]
		before, size := z.ints()[0], x.dims[axis]
		require(size+min(before, 0)+min(z.ints()[1], 0) > 0)
		return tabulate(with(x.dims, axis, before+size+z.ints()[1]), func(at []int) float64 {
			if i := at[axis] - before; i >= 0 && i < size {
				return x.at(with(at, axis, i)...)
			}
			return in[2].data[0]
		})
	case "Trilu":
		last := len(x.dims) - 1
		require(last > 0)
		return tabulate(x.dims, func(at []int) float64 { return x.at(at...) * truth(at[last]-at[last-1] >= z.ints()[0]) })
	case "Slice": // along one axis
		axis = in[3].ints()[0]
		size, step := x.dims[axis], in[4].ints()[0]
		clamped := func(i float64, lo, hi int) int { return min(max(int(i+truth(i < 0)*float64(size)), lo), hi) }
		start, end := clamped(z.data[0], 0, size), clamped(in[2].data[0], 0, size)
		if step < 0 {
			start, end = clamped(z.data[0], 0, size-1), clamped(in[2].data[0], -1, size-1)
		}
		return tabulate(with(x.dims, axis, int(math.Ceil(float64(end-start)/float64(step)))), func(at []int) float64 { return x.at(with(at, axis, start+at[axis]*step)...) })
	case "Concat": // of two
		require(len(x.dims) == len(z.dims) && slices.Equal(with(x.dims, axis), with(z.dims, axis)))
		return tabulate(with(x.dims, axis, x.dims[axis]+z.dims[axis]), func(at []int) float64 {
			if at[axis] < x.dims[axis] {
				return x.at(at...)
			}
			return z.at(with(at, axis, at[axis]-x.dims[axis])...)
		})
	}
	panic("the interpreter lacks " + op)
}

func interpretIndexing(op string, axis int, in []array) array {
	x, indices := in[0], in[1]
	rank := len(indices.dims)
	switch op {
	case "Gather":
		return tabulate(with(x.dims, axis, indices.dims...), func(at []int) float64 {
			return x.at(slices.Concat(at[:axis], []int{index(indices.at(at[axis:axis+rank]...), x.dims[axis])}, at[axis+rank:])...)
		})
	case "GatherElements":
		require(rank == len(x.dims) && slices.Equal(with(x.dims, axis), with(indices.dims, axis)))
		return tabulate(indices.dims, func(at []int) float64 { return x.at(with(at, axis, index(indices.at(at...), x.dims[axis]))...) })
	}
	last := rank - 1
	require(indices.dims[last] <= len(x.dims))
	selected := slices.Concat(indices.dims[:last], x.dims[indices.dims[last]:])
	offset := func(at []int) int {
		var tuple []int
		for i, v := range indices.line(last, append(slices.Clone(at[:last]), 0)) {
			tuple = append(tuple, index(v, x.dims[i]))
		}
		return x.offset(append(tuple, at[last:]...))
	}
	if op == "GatherND" {
		return tabulate(selected, func(at []int) float64 { return x.data[offset(at)] })
	}
	y := array{x.dims, slices.Clone(x.data)}
	tabulate(selected, func(at []int) float64 { // ScatterND that adds
		y.data[offset(at)] += in[2].at(at...)
		return y.data[offset(at)]
	})
	return y
}
