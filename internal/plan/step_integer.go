package plan

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// Integer arithmetic is exact, so plain Go gives the same result on every path.

func (p *planner[T]) combineIntegers(node int, dst, a, b value) {
	op, width := p.Graph.Nodes[node].Operator, dst.width
	p.add(func(w *Worker[T], rows int) {
		for r := range rows {
			x, z := w.ints(a.at)[r*a.stride():][:width], w.ints(b.at)[r*b.stride():][:width]
			if dst.kind == graph.Float {
				compareIntegers(op, w.places[dst.at][r*width:][:width], x, z)
			} else if i := calculate(op, w.ints(dst.at)[r*width:][:width], x, z); i >= 0 {
				w.fail(Fault{Problem: DividesByZero, Node: node, Row: r, Column: i})
				return
			}
		}
	})
}

func compareIntegers[T dot.Float](op graph.Operator, dst []T, x, z []int64) {
	var ifGreater, ifEqual T
	if op != graph.Equal && op != graph.IsEqual {
		ifGreater = 1
	}
	if op != graph.Greater && op != graph.IsGreater {
		ifEqual = 1
	}
	for i := range dst {
		switch {
		case x[i] > z[i]:
			dst[i] = ifGreater
		case x[i] == z[i]:
			dst[i] = ifEqual
		default:
			dst[i] = 0
		}
	}
}

// calculate returns the index of the first division by zero, or -1.
func calculate(op graph.Operator, dst, x, z []int64) int {
	if op == graph.Add { // the common case: ids are shifted into their part of a shared table
		for i := range dst {
			dst[i] = x[i] + z[i]
		}
		return -1
	}
	divides := op == graph.Div || op == graph.Mod || op == graph.Remainder
	for i := range dst {
		a, b := x[i], z[i]
		if divides && b == 0 || op == graph.Pow && a == 0 && b < 0 {
			return i
		}
		dst[i] = calculateOne(op, a, b)
	}
	return -1
}

func calculateOne(op graph.Operator, a, b int64) int64 {
	switch op {
	case graph.Sub:
		return a - b
	case graph.Mul:
		return a * b
	case graph.Div:
		return a / b
	case graph.Min:
		return min(a, b)
	case graph.Max:
		return max(a, b)
	case graph.Pow:
		return power(a, b)
	}
	rest := a % b
	if op == graph.Mod && rest != 0 && (rest < 0) != (b < 0) {
		rest += b
	}
	return rest
}

// power goes towards zero for a negative exponent.
func power(base, exponent int64) int64 {
	if exponent < 0 {
		if base != 1 && base != -1 {
			return 0
		}
		exponent &= 1
	}
	result := int64(1)
	for ; exponent > 0; exponent, base = exponent>>1, base*base {
		if exponent&1 != 0 {
			result *= base
		}
	}
	return result
}

func (p *planner[T]) chooseIntegers(node int, dst, condition, a, b value) {
	p.add(func(w *Worker[T], rows int) {
		for r := range rows {
			out, x, z := w.ints(dst.at)[r*dst.width:], w.ints(a.at)[r*a.stride():], w.ints(b.at)[r*b.stride():]
			for i, c := range w.places[condition.at][r*condition.stride():][:dst.width] {
				switch {
				case isNaN(c):
					w.fail(Fault{Problem: NotAnInteger, Node: node, Row: r, Column: i, Value: float64(c)})
					return
				case c != 0:
					out[i] = x[i]
				default:
					out[i] = z[i]
				}
			}
		}
	})
}

// reduceInOrder reduces blocks of group×stride elements along their first axis, from first to last.
func reduceInOrder[E element](r graph.Reduction, dst, src []E, group, stride int) {
	for i := range dst {
		run := src[i/stride*group*stride+i%stride:]
		total := run[0]
		for j := 1; j < group; j++ {
			switch x := run[j*stride]; r {
			case graph.Largest:
				total = max(total, x)
			case graph.ProductOf:
				total *= x
			default:
				total += x
			}
		}
		if r == graph.Mean {
			total /= E(group)
		}
		dst[i] = total
	}
}

func (p *planner[T]) convert(node int, dst value) {
	to, from := dst.at, p.allRows(p.Graph.Nodes[node].Operands[0]).at
	if dst.kind == graph.Float {
		p.add(func(w *Worker[T], _ int) {
			floats := w.places[to]
			for i, x := range w.ints(from) {
				floats[i] = T(x)
			}
		})
		return
	}
	p.add(func(w *Worker[T], _ int) {
		ints := w.ints(to)
		for i, x := range w.places[from] {
			if !fitsInt64(x) {
				w.fail(Fault{Problem: NotAnInteger, Node: node, Row: i / dst.width, Column: i % dst.width, Value: float64(x)})
				return
			}
			ints[i] = int64(x)
		}
	})
}

func fitsInt64[T dot.Float](x T) bool { return x >= -0x1p63 && x < 0x1p63 }
