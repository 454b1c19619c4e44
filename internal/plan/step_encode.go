package plan

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// categories finds the position of a value in a list. The maps count from 1, so
// that a miss is 0. A float's key is its bits.
type categories[T dot.Float] struct {
	texts   map[string]T
	numbers map[int64]T
}

func newCategories[T dot.Float](g *graph.Graph[T], p *graph.Parameter[T]) *categories[T] {
	c := &categories[T]{texts: map[string]T{}, numbers: map[int64]T{}}
	// Backwards, so that the first of equal categories stays.
	for i, x := range slices.Backward(p.Floats) {
		c.numbers[floatKey(x)] = T(i + 1)
	}
	for i, x := range slices.Backward(p.Ints) {
		if p.Type == graph.Text {
			c.texts[g.Texts[x]] = T(i + 1)
		} else {
			c.numbers[x] = T(i + 1)
		}
	}
	return c
}

// floatKey is the same for both zeros, and for all NaNs.
func floatKey[T dot.Float](x T) int64 {
	if isNaN(x) {
		return -1
	}
	return int64(math.Float64bits(float64(x + 0)))
}

func (p *planner[T]) encode(node int, dst value) {
	n := &p.Graph.Nodes[node]
	c, src := p.tables[n.Parameter], p.allRows(n.Operands[0])
	p.add(func(w *Worker[T], _ int) {
		switch out := w.places[dst.at]; src.kind {
		case graph.Text:
			for i, reference := range w.ints(src.at) {
				out[i] = c.texts[w.text(reference)] - 1
			}
		case graph.Int:
			for i, x := range w.ints(src.at) {
				out[i] = c.numbers[x] - 1
			}
		default:
			for i, x := range w.places[src.at] {
				out[i] = c.numbers[floatKey(x)] - 1
			}
		}
	})
	if n.Strict {
		p.add(func(w *Worker[T], _ int) {
			if i := slices.Index(w.places[dst.at], -1); i >= 0 {
				w.failOnCategory(Fault{Problem: UnknownCategory, Node: node, Row: i / dst.width, Column: i % dst.width}, src, i)
			}
		})
	}
}

func (w *Worker[T]) failOnCategory(f Fault, src value, i int) {
	switch src.kind {
	case graph.Text:
		f.Text, f.IsText = w.text(w.ints(src.at)[i]), true
	case graph.Int:
		f = withValue(f, w.ints(src.at)[i])
	default:
		f = withValue(f, w.places[src.at][i])
	}
	w.fail(f)
}
