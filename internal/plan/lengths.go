package plan

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// RowsOf returns how many rows a domain has in the rows from ≤ r < to of a call.
func (c *Call[T]) RowsOf(d graph.Domain, from, to int) (rows int64) {
	if d.IsRow() {
		return int64(to - from)
	}
	inner := c.Starts[d.Inner]
	if !d.IsPairs() {
		return int64(inner[to] - inner[from])
	}
	for r, outer := from, c.Starts[d.Outer]; r < to; r++ {
		rows += int64(outer[r+1]-outer[r]) * int64(inner[r+1]-inner[r])
	}
	return rows
}

// stepWords returns the scratch that the steps of one row of a call take.
func (c *Call[T]) stepWords(row int) (words int64) {
	for _, r := range c.Plan.regions {
		if !r.nested && !r.once {
			words += int64(r.size) * c.RowsOf(graph.Steps(r.axis), row, row+1)
		}
	}
	return words
}

// rowsInBlock returns how many of some rows, and at least one, have few enough steps for a block.
func (c *Call[T]) rowsInBlock(from, rows int) int {
	words := c.stepWords(from)
	for r := 1; r < rows; r++ {
		if words += c.stepWords(from + r); words > c.Plan.blockWords {
			return r
		}
	}
	return rows
}

// blockWords returns the scratch that the steps of a block may take, by the rule of [blockRows].
// The rows of a recurrence share its weights only within a block, so there it is larger.
func blockWords[T dot.Float](p *Plan[T], matrixWords int64) int64 {
	const loopWords = 4 << 20
	if p.hasLoop {
		return loopWords
	}
	words := 0
	for _, r := range p.regions {
		if !r.nested && !r.once {
			words = min(words+r.size, maxWords)
		}
	}
	return int64(blockRows[T](words, matrixWords)) * int64(words)
}

// StepLimit returns the most steps that a row may have along any one axis, so that its scratch can be addressed.
func (p *Program[T]) StepLimit() int {
	words := 1
	for _, r := range p.Plan.regions {
		words = max(words, r.size)
	}
	return min(graph.MaxSteps, maxWords/2/words)
}
