package text_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

var published = flag.String("published", "", "a `folder` of published models, and what the scripts in testdata/scripts wrote for them")

// eachPublished yields the folder of each model that has a file of references with this suffix, and that file.
func eachPublished(t testing.TB, suffix string) map[string]string {
	if *published == "" {
		t.Skip("needs -published")
	}
	files := map[string]string{}
	for _, file := range must(filepath.Glob(filepath.Join(*published, "*"+suffix))) {
		files[strings.TrimSuffix(file, suffix)] = file
	}
	if len(files) == 0 {
		t.Fatalf("%s has no *%s", *published, suffix)
	}
	return files
}

func TestPublishedTokenizers(t *testing.T) {
	for folder, cases := range eachPublished(t, ".tokens.jsonl") {
		t.Run(filepath.Base(folder), func(t *testing.T) { compareTokens(t, folder, cases) })
	}
}

func BenchmarkPublishedTokenizers(b *testing.B) {
	for folder, path := range eachPublished(b, ".tokens.jsonl") {
		b.Run(filepath.Base(folder)+"/load", func(b *testing.B) {
			for b.Loop() {
				must(text.LoadTokenizer(folder))
			}
		})
		b.Run(filepath.Base(folder)+"/encode", func(b *testing.B) {
			tokenizer, cases, tokens := must(text.LoadTokenizer(folder)), readLines[tokenCase](b, path)[:10000], 0
			for b.Loop() {
				for _, c := range cases {
					tokens += len(tokenizer.Encode(c.Texts[0]).IDs)
				}
			}
			b.ReportMetric(float64(tokens)/b.Elapsed().Seconds(), "tokens/s")
		})
	}
}

func TestPublishedModels(t *testing.T) {
	for folder, file := range eachPublished(t, ".expected.jsonl") {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Logf("largest difference: %.1e", compareResults(t, must(text.Load(folder)), readLines[result](t, file), 1e-4))
		})
	}
}

// TestPublishedQuantization measures what integers do to each model, on the texts of real_text.py
// and on the hard ones of its references. The first 20 texts are also queries for all the others.
func TestPublishedQuantization(t *testing.T) {
	for folder, file := range eachPublished(t, ".expected.jsonl") {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			inputs, references := readLines[result](t, filepath.Join(*published, "texts.jsonl")), readLines[result](t, file)
			const queries = 20
			if references[0].Relevance != nil {
				inputs = pairUp(inputs[:queries], inputs[queries:][:40])
			} else {
				inputs = append(inputs, references[24:]...)
			}
			inputs[0].Embedding, inputs[0].Relevance, inputs[0].Scores = references[0].Embedding, references[0].Relevance, references[0].Scores
			run := func(q forward.Quantization) []result {
				return answer(t.Context(), must(text.Load(folder, text.WithNetwork(forward.WithQuantization(q)))), inputs)
			}
			exact := run(0)
			for q, least := range []float64{forward.Int16: 0.9999, forward.Int8: 0.99} {
				if q == 0 {
					continue
				}
				got, lowest, changed, largest := run(forward.Quantization(q)), 1.0, 0, 0.0
				for i, want := range exact {
					gotNumbers, gotLabels := got[i].split()
					wantNumbers, wantLabels := want.split()
					if gotLabels != wantLabels {
						changed++
						continue
					}
					for j, x := range gotNumbers {
						largest = max(largest, math.Abs(float64(x-wantNumbers[j])))
					}
					if want.Embedding != nil {
						lowest = min(lowest, cosine(gotNumbers, wantNumbers))
					}
				}
				t.Logf("%v: %d inputs, lowest cosine %.7f, top ten kept %s, labels changed %d, largest change %.2g",
					forward.Quantization(q), len(exact), lowest, topTenKept(got, exact, queries), changed, largest)
				if !(lowest >= least) {
					t.Errorf("the cosine must stay above %v", least)
				}
			}
		})
	}
}

func pairUp(queries, passages []result) (pairs []result) {
	for _, query := range queries {
		words := strings.Fields(query.Text)
		for _, passage := range passages {
			pairs = append(pairs, result{Text: strings.Join(words[:min(len(words), 10)], " "), Pair: &passage.Text})
		}
	}
	return pairs
}

func topTenKept(got, want []result, queries int) string {
	topTen := func(results []result, query int) (best []int) {
		var scores []float64
		if results[0].Relevance != nil {
			for _, r := range results[query*len(results)/queries:][:len(results)/queries] {
				scores = append(scores, float64(*r.Relevance))
			}
		} else {
			for _, r := range results[queries:] {
				scores = append(scores, cosine(results[query].Embedding, r.Embedding))
			}
		}
		for i := range scores {
			best = append(best, i)
		}
		slices.SortStableFunc(best, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
		return best[:10]
	}
	if want[0].Relevance == nil && want[0].Embedding == nil {
		return "-"
	}
	kept := 0
	for query := range queries {
		wanted := topTen(want, query)
		for _, i := range topTen(got, query) {
			if slices.Contains(wanted, i) {
				kept++
			}
		}
	}
	return fmt.Sprintf("%.1f%%", 100*float64(kept)/float64(10*queries))
}

// BenchmarkPublishedLoad times the way from a folder to a first answer.
func BenchmarkPublishedLoad(b *testing.B) {
	for folder, file := range eachPublished(b, ".expected.jsonl") {
		first := readLines[result](b, file)[:1]
		for _, q := range []forward.Quantization{0, forward.Int16} {
			b.Run(fmt.Sprint(filepath.Base(folder), "/", q), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					b.StopTimer()
					debug.FreeOSMemory() // as in a new process
					b.StartTimer()
					answer(b.Context(), must(text.Load(folder, text.WithNetwork(forward.WithQuantization(q)))), first)
				}
			})
		}
	}
}
