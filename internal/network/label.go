package network

import (
	"math"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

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
