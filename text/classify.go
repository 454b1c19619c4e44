package text

import (
	"context"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/forward"
)

// A Pair is two texts that a model reads together: a query and a passage, or a premise and a hypothesis.
type Pair struct{ First, Second string }

// A Class is what a classifier makes of a text.
type Class struct {
	Label  string    // of the highest score, or "" if one is NaN
	Scores []float32 // one for each of [Info.Labels]
	Cut    bool      // the text had more tokens than the model takes
}

// Classify returns each text's label and probabilities, as transformers' pipeline does. They come
// from a softmax; or from sigmoids, if the model has one label or is multi-label; or are a regression's own outputs.
func (m *Model) Classify(ctx context.Context, texts []string) ([]Class, error) {
	return m.classify(ctx, m.head, len(texts), func(i int) []string { return []string{texts[i]} })
}

// ClassifyPairs is [Model.Classify] for pairs.
func (m *Model) ClassifyPairs(ctx context.Context, pairs []Pair) ([]Class, error) {
	return m.classify(ctx, m.head, len(pairs), func(i int) []string { return []string{pairs[i].First, pairs[i].Second} })
}

func (m *Model) classify(ctx context.Context, head *forward.Network[float32], count int, texts func(int) []string) ([]Class, error) {
	if err := m.require(Classifies); err != nil {
		return nil, err
	}
	classes := make([]Class, count)
	return unlessFailed(classes, m.inBatches(ctx, func(b *batch) (err error) {
		for i := 0; i < count && err == nil; i++ {
			c := &classes[i]
			c.Cut, err = b.addTexts(row{i, func(logits []float32) error {
				c.Scores = make([]float32, len(logits))
				if best := slices.Index(logits, slices.Max(logits)); best >= 0 {
					c.Label = m.folder.Labels[best]
				}
				return head.Run(c.Scores, logits)
			}}, texts(i)...)
		}
		return err
	}))
}

// A Relevance tells how well a passage answers a query.
type Relevance struct {
	Score float32 // higher is better
	Cut   bool    // the two had more tokens than the model takes, and the longer lost its end first
}

// Rank scores each passage for a query, as sentence-transformers' CrossEncoder.predict does. The results are in the passages' order.
func (m *Model) Rank(ctx context.Context, query string, passages []string) ([]Relevance, error) {
	return m.rank(ctx, len(passages), func(i int) []string { return []string{query, passages[i]} })
}

// RankPairs is [Model.Rank] for passages that each have their own query, which is the first of a pair.
func (m *Model) RankPairs(ctx context.Context, pairs []Pair) ([]Relevance, error) {
	return m.rank(ctx, len(pairs), func(i int) []string { return []string{pairs[i].First, pairs[i].Second} })
}

func (m *Model) rank(ctx context.Context, count int, texts func(int) []string) ([]Relevance, error) {
	if n := len(m.folder.Labels); m.task() != Classifies || n != 1 {
		return nil, fmt.Errorf("ranking needs a cross-encoder with one label, but the model is for %s and has %d", m.task(), n)
	}
	classes, err := m.classify(ctx, m.rankHead, count, texts)
	scores := make([]Relevance, len(classes))
	for i, c := range classes {
		scores[i] = Relevance{c.Scores[0], c.Cut}
	}
	return unlessFailed(scores, err)
}
