package plan

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// categories finds the position of a value in a list. A number's key is its bits.
type categories[T dot.Float] struct {
	texts   map[string]T
	numbers map[int64]T
}

func newCategories[T dot.Float](g *graph.Graph[T], p *graph.Parameter[T]) *categories[T] {
	c := &categories[T]{texts: map[string]T{}, numbers: map[int64]T{}}
	// Backwards, so that the first of equal categories stays.
	for i, x := range slices.Backward(p.Floats) {
		c.numbers[floatKey(x)] = T(i)
	}
	for i, x := range slices.Backward(p.Ints) {
		if p.Type == graph.Text {
			c.texts[g.Texts[x]] = T(i)
		} else {
			c.numbers[x] = T(i)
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
	c, src, strict := p.tables[n.Parameter], p.allRows(n.Operands[0]), n.Strict
	p.add(func(w *Worker[T], _ int) {
		out := w.places[dst.at]
		for i := range out {
			f := Fault{Problem: UnknownCategory, Node: node}
			var known bool
			switch src.kind {
			case graph.Text:
				f.Text, f.IsText = w.text(w.ints(src.at)[i]), true
				out[i], known = c.texts[f.Text]
			case graph.Int:
				f.Integer, f.IsInteger = w.ints(src.at)[i], true
				out[i], known = c.numbers[f.Integer]
			default:
				f.Value = float64(w.places[src.at][i])
				out[i], known = c.numbers[floatKey(f.Value)]
			}
			if known {
				continue
			}
			if out[i] = -1; strict {
				f.Row, f.Column = i/dst.width, i%dst.width
				w.fail(f)
				return
			}
		}
	})
}
