package main

import (
	"context"
	"errors"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

// textResults are what a text model gives for a batch.
type textResults struct {
	numbers  batch.Values[float32] // embeddings or scores; none from a tagger
	labels   []string              // from a classifier with several
	entities [][]text.Entity
	cut      []bool
}

// numbersField describes a row's numbers. Its width is 0 for a tagger.
func numbersField(info text.Info) forward.Field {
	switch info.Task {
	case text.Embeds:
		return forward.Field{Name: "embedding", Width: info.Dimensions}
	case text.Classifies:
		return forward.Field{Name: "scores", Width: len(info.Labels)}
	}
	return forward.Field{}
}

// numberNames are the columns of a row's numbers in a table.
func numberNames(info text.Info) []string {
	if info.Task == text.Tags {
		return nil
	}
	signature := forward.Signature{Outputs: []forward.Field{numbersField(info)}}
	if hasLabel(info) {
		signature.Classes = info.Labels
	}
	return outputNames(signature)
}

func hasLabel(info text.Info) bool { return info.Task == text.Classifies && len(info.Labels) > 1 }

// loadToRun is load for a command that needs results.
func (s textSource) loadToRun(opts ...forward.Option) (*text.Model, error) {
	model, err := s.load(opts...)
	if err != nil {
		return nil, err
	}
	if info := model.Info(); info.Task == text.Embeds && info.Pooling == nil {
		return nil, cli.Usagef("%s does not say how to pool its tokens' vectors: look in the model's card, and give --pooling, such as mean or cls", s.path)
	}
	return model, nil
}

// predictTexts does what the model is for. A model with one label ranks pairs.
func predictTexts(model *text.Model, b textBatch) (textResults, error) {
	ctx, info := context.Background(), model.Info()
	r := textResults{numbers: batch.Values[float32]{Field: numbersField(info)}}
	add := func(cut bool, numbers ...float32) {
		r.cut, r.numbers.Floats = append(r.cut, cut), append(r.numbers.Floats, numbers...)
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
		var err error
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
			return r, err
		}
		for _, c := range classes {
			if add(c.Cut, c.Scores...); hasLabel(info) {
				r.labels = append(r.labels, c.Label)
			}
		}
	}
	return r, nil
}
