package text_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

const models = "testdata/models/"

// A result is an input with what a model gives for it, as references.py writes them.
type result struct {
	Text      string
	Pair      *string
	Embedding []float32
	Relevance *float32
	Label     string
	Scores    []float32
	Entities  []text.Entity
}

// answer returns the model's results for the inputs of want.
func answer(ctx context.Context, m *text.Model, want []result) []result {
	var texts []string
	var pairs []text.Pair
	for _, w := range want { // the pairs come last
		if w.Pair == nil {
			texts = append(texts, w.Text)
		} else {
			pairs = append(pairs, text.Pair{First: w.Text, Second: *w.Pair})
		}
	}
	var got []result
	switch {
	case want[0].Embedding != nil:
		for _, e := range must(m.Embed(ctx, texts)) {
			got = append(got, result{Embedding: e.Vector})
		}
	case want[0].Relevance != nil:
		for _, r := range must(m.RankPairs(ctx, pairs)) {
			got = append(got, result{Relevance: &r.Score})
		}
	case want[0].Scores != nil:
		for _, c := range append(must(m.Classify(ctx, texts)), must(m.ClassifyPairs(ctx, pairs))...) {
			got = append(got, result{Label: c.Label, Scores: c.Scores})
		}
	default:
		for _, entities := range must(m.Tag(ctx, texts)) {
			got = append(got, result{Entities: entities})
		}
	}
	return got
}

// split returns a result's numbers, and all else as text.
func (r result) split() (numbers []float32, labels string) {
	numbers, labels = slices.Concat(r.Embedding, r.Scores), r.Label
	if r.Relevance != nil {
		numbers = append(numbers, *r.Relevance)
	}
	for _, e := range r.Entities {
		numbers, labels = append(numbers, e.Score), labels+fmt.Sprint(e.Label, " ", e.Start, e.End, "; ")
	}
	return numbers, labels
}

func compareResults(t *testing.T, m *text.Model, want []result, tolerance float64) (largest float64) {
	for i, got := range answer(t.Context(), m, want) {
		gotNumbers, gotLabels := got.split()
		wantNumbers, wantLabels := want[i].split()
		if gotLabels != wantLabels || len(gotNumbers) != len(wantNumbers) {
			t.Fatalf("%.80q: got %q and %d numbers, want %q and %d", want[i].Text, gotLabels, len(gotNumbers), wantLabels, len(wantNumbers))
		}
		for j, x := range gotNumbers {
			if largest = max(largest, math.Abs(float64(x-wantNumbers[j]))); !(largest <= tolerance) {
				t.Fatalf("%.80q: number %d is %v, want %v", want[i].Text, j, x, wantNumbers[j])
			}
		}
	}
	return largest
}

func expected(t testing.TB, model string) []result {
	return readLines[result](t, models+model+".expected.jsonl")
}

func TestModelsMatchPython(t *testing.T) {
	for _, file := range must(filepath.Glob(models + "*.expected.jsonl")) {
		name := strings.TrimSuffix(filepath.Base(file), ".expected.jsonl")
		t.Run(name, func(t *testing.T) {
			for _, path := range dot.Paths() {
				compareResults(t, must(text.Load(models+name, text.WithNetwork(forward.WithPath(path)))), expected(t, name), 1e-5)
			}
		})
	}
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab / math.Sqrt(aa*bb)
}

func TestQuantizedEmbeddingsStayClose(t *testing.T) {
	want := expected(t, "embed_bert")
	exact := answer(t.Context(), must(text.Load(models+"embed_bert")), want)
	for q, least := range map[forward.Quantization]float64{forward.Int16: 0.9999, forward.Int8: 0.99} {
		for i, got := range answer(t.Context(), must(text.Load(models+"embed_bert", text.WithNetwork(forward.WithQuantization(q)))), want) {
			if c := cosine(got.Embedding, want[i].Embedding); !(c >= least) || slices.Equal(got.Embedding, exact[i].Embedding) {
				t.Errorf("%v: text %d has the cosine %v, or the bits of float32", q, i, c)
			}
		}
	}
}

func embed(t *testing.T, m *text.Model, s string) text.Embedding {
	return must(m.Embed(t.Context(), []string{s}))[0]
}

func TestResultsDependOnTheTextAlone(t *testing.T) {
	m, texts := must(text.Load(models+"embed_bert", text.WithNetwork(forward.WithThreads(2)))), []string{}
	for _, r := range expected(t, "embed_bert") {
		texts = append(texts, r.Text)
	}
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			all := must(m.Embed(t.Context(), slices.Repeat(texts, 20))) // several batches
			for i, s := range texts {
				if alone := embed(t, m, s); !reflect.DeepEqual(all[i], alone) || !reflect.DeepEqual(all[len(all)-len(texts)+i], alone) {
					t.Errorf("%q has another result alone", s)
				}
			}
		})
	}
	group.Wait()
}

func TestOptions(t *testing.T) {
	plain := must(text.Load(models + "embed_bert"))
	prompted := must(text.Load(models+"embed_bert", text.WithPrompt("the ")))
	short := must(text.Load(models+"embed_bert", text.WithMaxLength(5)))
	first := must(text.Load(models+"embed_bert", text.WithPooling(text.FirstToken)))
	for name, pair := range map[string][2]text.Embedding{
		"WithPrompt":    {embed(t, prompted, "dog"), embed(t, plain, "the dog")},
		"Prompted":      {embed(t, prompted.Prompted(""), "dog"), embed(t, plain, "dog")},
		"WithMaxLength": {embed(t, short, "a b c d"), {Vector: embed(t, plain, "a b c").Vector, Cut: true}},
		"not cut":       {embed(t, short, "a b c"), embed(t, plain, "a b c")},
		"WithPooling": {embed(t, first, "dog"), embed(t, must(text.LoadFS(changed("embed_bert",
			"1_Pooling/config.json", "{", `{"pooling_mode": "cls",`))), "dog")},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
	if reflect.DeepEqual(embed(t, first, "dog"), embed(t, plain, "dog")) {
		t.Error("the pooling changes nothing")
	}

	bare := changed("embed_bert", "modules.json", "", "")
	if _, err := must(text.LoadFS(bare)).Embed(t.Context(), nil); !errors.Is(err, text.ErrPooling) {
		t.Errorf("without modules.json: %v", err)
	}
	compareResults(t, must(text.LoadFS(bare, text.WithPooling(text.Mean), text.WithNormalization())), expected(t, "embed_bert"), 1e-5)

	narrow := must(text.LoadFS(changed("embed_xlmr", "config_sentence_transformers.json", "{", `{"truncate_dim": 5,`)))
	if got, want := embed(t, narrow, "fox").Vector, embed(t, must(text.Load(models+"embed_xlmr")), "fox").Vector[:5]; !slices.Equal(got, want) {
		t.Errorf("truncate_dim: got %v, want %v", got, want)
	}
	unit := must(text.LoadFS(changed("embed_xlmr", "config_sentence_transformers.json", "{", `{"truncate_dim": 5,`), text.WithNormalization()))
	if v := embed(t, unit, "fox").Vector; len(v) != 5 || math.Abs(float64(dot.Product(v, v))-1) > 1e-6 || !unit.Info().Normalized || narrow.Info().Normalized {
		t.Errorf("truncate_dim and WithNormalization: got %v and %+v", v, unit.Info())
	}
}

// changed returns a model with a part of one file replaced or, if old is "", without that file.
func changed(model, file, old, replacement string) fstest.MapFS {
	files := fstest.MapFS{}
	_ = fs.WalkDir(os.DirFS(models+model), ".", func(name string, entry fs.DirEntry, _ error) error {
		if data := readIfAny(filepath.Join(models, model, name)); name == file && old != "" {
			files[name] = &fstest.MapFile{Data: []byte(strings.Replace(data, old, replacement, 1))}
		} else if name != file && !entry.IsDir() {
			files[name] = &fstest.MapFile{Data: []byte(data)}
		}
		return nil
	})
	return files
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ model, file, old, replacement, want string }{
		{"embed_bert", "config.json", "", "", "no config.json"},
		{"embed_bert", "model.safetensors", "", "", "no model.safetensors"},
		{"embed_bert", "1_Pooling/config.json", "", "", "1_Pooling/config.json is missing"},
		{"embed_bert", "config.json", `"absolute"`, `"relative_key"`, `position_embedding_type "relative_key" is not implemented`},
		{"embed_bert", "config.json", `"gelu"`, `"quick_gelu"`, `"quick_gelu" is not implemented`},
		{"embed_bert", "config.json", `{`, `{"is_decoder": true,`, "is_decoder"},
		{"embed_bert", "config.json", `{`, `{"auto_map": {"AutoModel": "own.Model"},`, "auto_map"},
		{"embed_bert", "config.json", `"bert"`, `"deberta"`, "must be exported to model.onnx"},
		{"embed_bert", "config.json", `"num_attention_heads": 2`, `"num_attention_heads": 0`, "0 heads"},
		{"embed_bert", "config.json", `"num_hidden_layers": 2`, `"num_hidden_layers": 2000000000`, `no tensor "encoder.layer.2.`},
		{"embed_bert", "config.json", `"intermediate_size": 96`, `"intermediate_size": 97`, "has the shape [96 64]"},
		{"embed_bert", "model.safetensors", `{"`, `{ "`, "model.safetensors: the last 1 bytes"},
		{"embed_bert", "modules.json", "models.Normalize", "models.Router", `"sentence_transformers.models.Router" is not implemented`},
		{"embed_bert", "modules.json", `"1_Pooling"`, `"../1_Pooling"`, "leaves the folder"},
		{"embed_bert", "sentence_bert_config.json", "32", "2", "leave room for text"},
		{"embed_bert", "sentence_bert_config.json", "{", `{"processing_kwargs": {"text": {}},`, "processing_kwargs"},
		{"embed_xlmr", "1_Pooling/config.json", `"max"`, `"median"`, `"median" is not implemented`},
		{"embed_xlmr", "2_Dense/config.json", "Tanh", "PReLU", "PReLU"},
		{"embed_xlmr", "2_Dense/model.safetensors", "", "", "2_Dense/model.safetensors"},
		{"embed_xlmr", "config_sentence_transformers.json", `: "query"`, `: "other"`, `default_prompt_name "other"`},
		{"classify_distilbert", "config.json", `"1": "fair"`, `"7": "fair"`, "none for 1"},
		{"embed_bert", "config.json", `"hidden_size": 64`, `"hidden_size": 64,`, "config.json: line 10: invalid character ','"},
		{"embed_bert", "sentence_bert_config.json", "32", `"32"`, `sentence_bert_config.json: "max_seq_length" cannot be this string`},
		{"classify_distilbert", "config.json", `"dim": 16`, `"dim": 16.5`, `"dim" cannot be this number 16.5`},
		{"classify_distilbert", "vocab.txt", "[MASK]\n", "[MASK]\ncaf\xe9\n", "vocab.txt: it is not saved as UTF-8"},
		{"embed_xlmr", "config_sentence_transformers.json", "the quick: ", "requ\xeate: ", "transformers.json: it is not saved as UTF-8"},
	} {
		_, err := text.LoadFS(changed(c.model, c.file, c.old, c.replacement))
		wantError(t, err, c.want)
	}
	for want, opt := range map[string]text.Option{
		"the 50 positions": text.WithMaxLength(51), "at least 4": text.WithMaxLength(0), `pooling "sum"`: text.WithPooling("sum"),
		"threads": text.WithNetwork(forward.WithThreads(0)), "other.onnx": text.WithONNX("other.onnx"), "is nil": nil,
	} {
		_, err := text.Load(models+"embed_bert", opt)
		wantError(t, err, want)
	}
	_, err := text.Load(models + "embed_bert/model.safetensors")
	wantError(t, err, "a text model is a folder")

	classifier := must(text.Load(models + "classify_distilbert"))
	_, err = classifier.Embed(t.Context(), nil)
	wantError(t, err, "is for classification, not for embedding")
	_, err = classifier.Rank(t.Context(), "", nil)
	wantError(t, err, "with one label")
}

func TestLoadsFromAnArchive(t *testing.T) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	if err := errors.Join(w.AddFS(os.DirFS(models+"embed_xlmr")), w.Close()); err != nil {
		t.Fatal(err)
	}
	m := must(text.LoadFS(must(zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len())))))
	compareResults(t, m, expected(t, "embed_xlmr"), 1e-5)
}

func TestRankFollowsTheFoldersActivation(t *testing.T) {
	want := expected(t, "rank_bert")[2]
	raw := must(text.LoadFS(changed("rank_bert", "config.json", "{", `{"sbert_ce_default_activation_function": "torch.nn.modules.linear.Identity",`)))
	got := must(raw.Rank(t.Context(), want.Text, []string{"dog", *want.Pair}))
	if p := 1 / (1 + math.Exp(-float64(got[1].Score))); math.Abs(p-float64(*want.Relevance)) > 1e-5 || got[0].Cut || !got[1].Cut {
		t.Errorf("got %v, want the logit of %v and only that one cut", got, *want.Relevance)
	}
}

// wordTagger has only labels that begin an entity, so that each word is one.
func wordTagger(length int) *text.Model {
	folder := changed("tag_bert", "config.json", `"O"`, `"B-O1"`)
	folder["config.json"].Data = bytes.ReplaceAll(folder["config.json"].Data, []byte(`"I-`), []byte(`"B-I`))
	return must(text.LoadFS(folder, text.WithMaxLength(length)))
}

func TestTagReadsEveryWordOfALongText(t *testing.T) {
	words := slices.Repeat(strings.Fields("The quick brown Größe Привет foxjumpsoverthelazydogfoxjumpsoverthelazydog ."), 40)
	long := strings.Join(words, " ")
	for _, length := range []int{4, 19, 48} {
		var got []string
		for _, e := range must(wordTagger(length).Tag(t.Context(), []string{"", long}))[1] {
			got = append(got, long[e.Start:e.End])
		}
		if !slices.Equal(got, words) {
			t.Errorf("with windows of %d: got %q", length, got)
		}
	}
}

func TestTagLabelsEachWindowAsAText(t *testing.T) {
	m, letters := wordTagger(18), strings.Repeat("a b c d e f g h i k ", 2)
	// The second window starts 12 tokens on, and counts from its third.
	whole := must(m.Tag(t.Context(), []string{letters, letters[2*12:]}))
	after := func(entities []text.Entity, shift int) (rest []text.Entity) {
		for _, e := range entities {
			if e.Start, e.End = e.Start+shift, e.End+shift; e.Start >= 2*14 {
				rest = append(rest, e)
			}
		}
		return rest
	}
	if got, want := after(whole[0], 0), after(whole[1], 2*12); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// An expiring context ends after it has been asked some number of times.
type expiring struct {
	context.Context
	left int
}

func (e *expiring) Err() error {
	if e.left--; e.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestContextEndsACall(t *testing.T) {
	embedder, tagger := must(text.Load(models+"embed_bert")), must(text.Load(models+"tag_bert"))
	for _, texts := range [][]string{slices.Repeat([]string{"the dog"}, 1000), {strings.Repeat("[MASK]", 1000)}} {
		vectors, err := embedder.Embed(&expiring{t.Context(), 5}, texts)
		entities, tagErr := tagger.Tag(&expiring{t.Context(), 5}, texts)
		if vectors != nil || entities != nil || !errors.Is(err, context.Canceled) || !errors.Is(tagErr, context.Canceled) {
			t.Errorf("got %v and %v", err, tagErr)
		}
	}
	compareResults(t, embedder, expected(t, "embed_bert"), 1e-5) // nothing is left over
}

func TestALongTextIsNotReadToItsEnd(t *testing.T) {
	m, huge := must(text.Load(models+"embed_bert", text.WithPrompt("the "))), strings.Repeat("lazy dog ", 4<<20)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := embed(t, m, huge)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 8<<20 || !reflect.DeepEqual(got, embed(t, m, huge[:900])) {
		t.Errorf("it took %d bytes, and gave %v", used, got)
	}
}
