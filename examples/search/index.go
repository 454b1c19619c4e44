package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/text"
)

// candidates is how many paragraphs the reranker reads. It judges better than the vectors, but must run for each.
const candidates = 30

type index struct {
	embedder, reranker *text.Model
	paragraphs         []paragraph
	embeddings         []text.Embedding
	cut                int
}

type hit struct {
	paragraph
	score float32
}

func newIndex(ctx context.Context, embedder, reranker *text.Model, paragraphs []paragraph) (ix *index, err error) {
	ix = &index{embedder: embedder, reranker: reranker, paragraphs: paragraphs}
	texts := make([]string, len(paragraphs))
	for i, p := range paragraphs {
		texts[i] = p.text
	}
	ix.embeddings, err = embedder.Embed(ctx, texts)
	for _, e := range ix.embeddings {
		if e.Cut {
			ix.cut++
		}
	}
	return ix, err
}

func (ix *index) search(ctx context.Context, query string, count int) ([]hit, error) {
	asked, err := ix.embedder.Embed(ctx, []string{query})
	if err != nil {
		return nil, err
	}
	hits := make([]hit, len(ix.paragraphs))
	for i, e := range ix.embeddings {
		hits[i] = hit{ix.paragraphs[i], dot.Product(asked[0].Vector, e.Vector)} // the cosine, as both have length 1
	}
	hits = best(hits, max(candidates, count))

	passages := make([]string, len(hits))
	for i, h := range hits {
		passages[i] = h.text
	}
	ranks, err := ix.reranker.Rank(ctx, query, passages)
	if err != nil {
		return nil, err
	}
	for i, r := range ranks {
		hits[i].score = r.Score
	}
	return best(hits, count), nil
}

func best(hits []hit, count int) []hit {
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return hits[:min(count, len(hits))]
}
