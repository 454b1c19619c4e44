package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

// textSignature describes a text model's results. A tagger has no outputs.
func textSignature(info text.Info) (s forward.Signature) {
	switch info.Task {
	case text.Embeds:
		s.Outputs = []forward.Field{{Name: "embedding", Width: info.Dimensions}}
	case text.Classifies:
		if s.Outputs = []forward.Field{{Name: "scores", Width: len(info.Labels)}}; hasLabel(info) {
			s.Classes = info.Labels
		}
	}
	return s
}

func hasLabel(info text.Info) bool { return info.Task == text.Classifies && len(info.Labels) > 1 }

// A textPredictor runs a text model on rows, and counts the texts that were too long.
type textPredictor struct {
	model *text.Model
	pairing
	texts, cut int
	firstCut   int // a line
}

// predict is a [predictor].
func (t *textPredictor) predict(in *rows[float32]) (results[float32], error) {
	b, rowErr := t.batch(in)
	out, cut, err := predictTexts(t.model, b)
	if err != nil {
		return results[float32]{}, fmt.Errorf("%s to %d: %w", in.source.place(in.Lines[0], wholeRow), in.Lines[len(b.pairs)-1], err)
	}
	t.texts += out.count
	for row, isCut := range cut {
		if isCut {
			t.cut, t.firstCut = t.cut+1, cmp.Or(t.firstCut, in.Lines[row])
		}
	}
	return out, rowErr
}

// predictTexts does what the model is for, and tells which texts it has cut. A model with one label ranks pairs.
func predictTexts(model *text.Model, b textBatch) (r results[float32], cut []bool, err error) {
	ctx, info := context.Background(), model.Info()
	r = results[float32]{count: len(b.pairs), fields: batch.NewRows[float32](textSignature(info).Outputs, 0).Fields}
	add := func(isCut bool, numbers ...float32) {
		cut, r.fields[0].Floats = append(cut, isCut), append(r.fields[0].Floats, numbers...)
	}
	isPair := func(p text.Pair) bool { return b.paired && len(info.Labels) == 1 || p.Second != "" }
	// Each run of pairs, or of single texts, is one call.
	for rest := b.pairs; len(rest) > 0; {
		pairs := isPair(rest[0])
		n := slices.IndexFunc(rest, func(p text.Pair) bool { return isPair(p) != pairs })
		if n < 0 {
			n = len(rest)
		}
		run, texts := rest[:n], make([]string, n)
		for i, p := range run {
			texts[i] = p.First
		}
		rest = rest[n:]

		var classes []text.Class
		switch {
		case pairs && info.Task != text.Classifies:
			err = errors.New("the model takes single texts, not pairs or --query: those are for rerankers and classifiers")
		case info.Task == text.Tags:
			r.entities, err = model.Tag(ctx, texts)
		case info.Task == text.Embeds:
			var embeddings []text.Embedding
			embeddings, err = model.Embed(ctx, texts)
			for _, e := range embeddings {
				add(e.Cut, e.Vector...)
			}
		case pairs && !hasLabel(info):
			var scores []text.Relevance
			scores, err = model.RankPairs(ctx, run)
			for _, s := range scores {
				add(s.Cut, s.Score)
			}
		case pairs:
			classes, err = model.ClassifyPairs(ctx, run)
		default:
			classes, err = model.Classify(ctx, texts)
		}
		if err != nil {
			return r, nil, err
		}
		for _, c := range classes {
			if add(c.Cut, c.Scores...); hasLabel(info) {
				r.labels = append(r.labels, c.Label)
			}
		}
	}
	for _, entities := range r.entities {
		r.labels = append(r.labels, entitiesAsLabel(entities))
	}
	return r, cut, nil
}

// entitiesAsLabel gives a text's entities a form that can be compared, as in "PER 0:12, LOC 20:26".
func entitiesAsLabel(entities []text.Entity) string {
	var parts []string
	for _, e := range entities {
		parts = append(parts, fmt.Sprintf("%s %d:%d", e.Label, e.Start, e.End))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
