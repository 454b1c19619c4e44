package text

import (
	"context"
	"errors"
)

// An Embedding is a text as a vector.
type Embedding struct {
	Vector []float32
	Cut    bool // the text had more tokens than the model takes, and its end was ignored
}

// ErrPooling is the error of [Model.Embed] for a folder without sentence-transformers' files.
var ErrPooling = errors.New("the folder does not say how to pool the tokens' vectors: look in the model's card, and give text.WithPooling")

// Embed returns each text's vector, as sentence-transformers' encode does.
func (m *Model) Embed(ctx context.Context, texts []string) ([]Embedding, error) {
	if err := m.require(Embeds); err != nil {
		return nil, err
	}
	if m.head == nil {
		return nil, ErrPooling
	}
	embeddings, pooled, width := make([]Embedding, len(texts)), make([]float32, m.head.Inputs()), m.encoder.width()
	return unlessFailed(embeddings, m.inBatches(ctx, func(b *batch) (err error) {
		for i := 0; i < len(texts) && err == nil; i++ {
			e := &embeddings[i]
			e.Cut, err = b.addTexts(row{i, func(vectors []float32) error {
				for j, mode := range m.folder.Pooling {
					Pooling(mode).pool(pooled[j*width:][:width], vectors, m.unpooled)
				}
				e.Vector = make([]float32, m.head.Outputs())
				return m.head.Run(e.Vector, pooled)
			}}, texts[i])
		}
		return err
	}))
}

func unlessFailed[T any](results []T, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	return results, nil
}
