package main

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fastforward/fastforward/text"
)

func TestReadParagraphs(t *testing.T) {
	got, err := readParagraphs(fstest.MapFS{
		"a.txt": {Data: []byte("one\r\n two\r\n \r\n\r\nthree")}, "b/c.md": {Data: []byte("\nfour\n")}, "d.png": {Data: []byte("five")},
	})
	if want := []paragraph{{"a.txt", 1, "one two"}, {"a.txt", 5, "three"}, {"b/c.md", 2, "four"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSearchReranksTheNearest(t *testing.T) {
	embedder, err := text.Load("../../text/testdata/models/embed_bert")
	reranker, rerankerErr := text.Load("../../text/testdata/models/rank_bert")
	if err := errors.Join(err, rerankerErr); err != nil {
		t.Fatal(err)
	}
	var paragraphs []paragraph
	for i := range 2 * candidates {
		paragraphs = append(paragraphs, paragraph{line: i, text: strings.Repeat("a ", i/5) + strings.Repeat("the dog ", i%5)})
	}
	ix, err := newIndex(t.Context(), embedder, reranker, paragraphs)
	if err != nil {
		t.Fatal(err)
	}
	query := paragraphs[len(paragraphs)-1]
	hits, err := ix.search(t.Context(), query.text, candidates)
	if err != nil || len(hits) != candidates || !slices.ContainsFunc(hits, func(h hit) bool { return h.paragraph == query }) {
		t.Fatalf("the query's own text is not among %v: %v", hits, err)
	}
	want, err := reranker.Rank(t.Context(), query.text, []string{hits[0].text, hits[1].text})
	if err != nil || hits[0].score != want[0].Score || want[0].Score <= want[1].Score {
		t.Errorf("got %v, but the reranker gives %v, %v", hits[:2], want, err)
	}
}
