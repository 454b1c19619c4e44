package network

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// Label returns the class that a row of output stands for, or "" if there are none.
func (n *Network[T]) Label(outputRow []T) string {
	if len(outputRow) != n.Outputs() {
		panic(fmt.Sprintf("fastforward: Label needs one row of %d values, not %d", n.Outputs(), len(outputRow)))
	}
	c := n.Structure().Classifier
	if c.Classes == nil {
		return ""
	}
	scores := n.graph.Outputs[c.Output]
	return Label(&c, outputRow[scores.Offset:][:scores.Width])
}

// Label returns what a classifier predicts from the scores of one row, or "" if one is NaN.
func Label[T dot.Float](c *graph.Classifier, scores []T) string {
	best := slices.Max(scores)
	switch {
	case math.IsNaN(float64(best)):
		return ""
	case !c.Multilabel:
		return c.Classes[slices.Index(scores, best)]
	}
	decisions := slices.Repeat([]string{"0"}, len(scores))
	for i, score := range scores {
		if float64(score) > c.Threshold {
			decisions[i] = "1"
		}
	}
	return strings.Join(decisions, " ")
}
