package text_test

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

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
