package plan

import (
	"math"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

func (p *planner[T]) keepWinner(n *graph.Node, dst value) {
	width, to, scores, raw := n.Width, dst.at, p.allRows(n.Operands[0]).at, p.allRows(n.Operands[1]).at
	if width == 2 {
		p.add(func(w *Worker[T], _ int) { keepWinnerOfTwo(w.places[to], w.places[scores], w.places[raw]) })
		return
	}
	p.add(func(w *Worker[T], _ int) {
		out, scores, raw := w.places[to], w.places[scores], w.places[raw]
		for at := 0; at < len(out); at += width {
			// Nearly always no two scores are equal, and there is nothing to settle.
			if row := out[at:][:width]; !copyIfClear(row, scores[at:], raw[at:]) {
				settle(row, raw[at:][:width])
			}
		}
	})
}

func keepWinnerOfTwo[T dot.Float](dst, scores, raw []T) {
	scores, raw = scores[:len(dst)], raw[:len(dst)]
	for i := 1; i < len(dst); i += 2 {
		a, b := scores[i-1], scores[i]
		dst[i-1], dst[i] = a, b
		if agree := (a-b)*(raw[i-1]-raw[i]) > 0; !agree {
			settle(dst[i-1:i+1], raw[i-1:i+1])
		}
	}
}

// lastLayer returns the node of the output. Where that only settles ties between
// a layer's activated outputs, it returns a node for that layer and its activation.
func (p *Program[T]) lastLayer() *graph.Node {
	g := p.Graph
	n := &g.Nodes[g.Outputs[0].Node]
	if n.Kind != graph.KeepWinner {
		return n
	}
	scores, layer := &g.Nodes[n.Operands[0]], g.Nodes[n.Operands[1]]
	if scores.Kind != graph.Apply || scores.Group != scores.Width || scores.Operands[0] != n.Operands[1] || layer.Activation != graph.Identity {
		return n
	}
	layer.Activation = scores.Activation
	return &layer
}

// winnerCheck returns a test of whether rows that end with [Program.lastLayer] have no tie to settle, or nil if all pass.
func (p *Program[T]) winnerCheck() func(scores []T) bool {
	n := &p.Graph.Nodes[p.Graph.Outputs[0].Node]
	if n.Kind != graph.KeepWinner {
		return nil
	}
	width := n.Width
	return func(scores []T) bool { return haveClearWinners(scores, width) }
}

// haveClearWinners reports whether each row of an activation's results has a
// winner by more than the activation's error. It then won before the activation too.
func haveClearWinners[T dot.Float](scores []T, width int) bool {
	for ; len(scores) > 0; scores = scores[width:] {
		best := scores[0]
		for _, s := range scores[1:width] {
			best = max(best, s)
		}
		// That is at least 16 ULP, and more than a result that may be flushed to 0.
		behind, rivals := best-max(best, -best)*0x1p-19-0x1p-120, 0
		for _, s := range scores[:width] {
			rivals += count(s >= behind)
		}
		if rivals != 1 {
			return false
		}
	}
	return true
}

// copyIfClear copies a row of scores, and reports whether they and raw have one
// winner, the same, and no NaN. Which element wins is too random to branch on.
func copyIfClear[T dot.Float](dst, scores, raw []T) bool {
	scores, raw = scores[:len(dst)], raw[:len(dst)]
	best, bestRaw := scores[0], raw[0]
	for i, s := range scores {
		dst[i], best, bestRaw = s, max(best, s), max(bestRaw, raw[i])
	}
	var either, both int
	for i, s := range scores {
		wins, winsRaw := count(s >= best), count(raw[i] >= bestRaw)
		either, both = either+(wins|winsRaw), both+(wins&winsRaw)
	}
	return either == 1 && both == 1
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func settle[T dot.Float](scores, raw []T) {
	winner := 0
	for i, x := range raw {
		if isNaN(x) {
			fill(scores, x)
			return
		}
		if x > raw[winner] {
			winner = i
		}
	}
	best := scores[winner]
	for i, s := range scores {
		switch {
		case i == winner || s < best || isNaN(s) || isNaN(best):
		case i > winner:
			scores[i] = best
		case best == 0:
			scores[i], scores[winner] = 0, neighbour(best, math.Inf(1))
		default:
			scores[i] = neighbour(best, math.Inf(-1))
		}
	}
}

func neighbour[T dot.Float](x T, towards float64) T {
	if words[T](graph.Int) == 2 {
		return T(math.Nextafter32(float32(x), float32(towards)))
	}
	return T(math.Nextafter(float64(x), towards))
}
