package fuse

import (
	"cmp"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// maxMergedOperands keeps the time linear where each Concat adds one part to the last.
const maxMergedOperands = 64

// mergeGathers lets a Gather copy straight from the operands of those that only it reads.
func (f *fuser[T]) mergeGathers(i int) (graph.Node, bool) {
	n := f.Nodes[i]
	isInner := func(operand int) bool {
		inner := &f.Nodes[operand]
		return inner.Kind == graph.Gather && f.uses[operand] == 1 && len(inner.Operands) <= maxMergedOperands
	}
	if n.Kind != graph.Gather || !slices.ContainsFunc(n.Operands, isInner) {
		return n, false
	}
	merged := graph.Node{Kind: graph.Gather, Type: n.Type, Width: n.Width}
	for j, operand := range n.Operands {
		operands, spans := []int{operand}, n.Spans[j:j+1]
		if inner := &f.Nodes[operand]; isInner(operand) {
			operands, spans = inner.Operands, through(inner.Spans, n.Spans[j])
		}
		for k := range operands {
			switch {
			case spans[k] != nil:
				merged.Operands, merged.Spans = append(merged.Operands, operands[k]), append(merged.Spans, spans[k])
			case f.Nodes[operands[k]].Kind != graph.Input:
				return n, false // unread, the operand would not be planned, and Weights could not return its parameters
			}
		}
	}
	return merged, true
}

// through returns, for each operand of an inner Gather, what the outer spans take from it.
func through(inner [][]kernel.Span, outer []kernel.Span) [][]kernel.Span {
	type piece struct {
		kernel.Span
		operand int
	}
	var pieces []piece
	for operand, spans := range inner {
		for _, s := range spans {
			pieces = append(pieces, piece{s, operand})
		}
	}
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(a.To, b.To) })

	result := make([][]kernel.Span, len(inner))
	for _, o := range outer {
		at, _ := slices.BinarySearchFunc(pieces, o.From, func(p piece, column int) int { return cmp.Compare(p.To+p.Length-1, column) })
		for done := 0; done < o.Length; at++ {
			p := pieces[at]
			skipped := o.From + done - p.To
			s := kernel.Span{From: p.From + skipped, To: o.To + done, Length: min(p.Length-skipped, o.Length-done), Repeat: 1}
			result[p.operand], done = extended(result[p.operand], s), done+s.Length
		}
	}
	return result
}

// extended appends s, or lengthens the last span if s goes on from it.
func extended(spans []kernel.Span, s kernel.Span) []kernel.Span {
	if len(spans) > 0 {
		if last := &spans[len(spans)-1]; last.From+last.Length == s.From && last.To+last.Length == s.To {
			last.Length += s.Length
			return spans
		}
	}
	return append(spans, s)
}
