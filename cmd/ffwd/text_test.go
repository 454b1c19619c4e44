package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/internal/npy"
	"github.com/fastforward/fastforward/text"
)

const (
	textModels = "../../text/testdata/models/"
	embedder   = textModels + "embed_bert"
	reranker   = textModels + "rank_bert"
	classifier = textModels + "classify_distilbert"
	tagger     = textModels + "tag_bert"
)

// vectorsOf returns what the library gives, side by side.
func vectorsOf(t *testing.T, texts []string, opts ...text.Option) (all []float32) {
	model, err := text.Load(embedder, opts...)
	if err != nil {
		t.Fatal(err)
	}
	embeddings, err := model.Embed(t.Context(), texts)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range embeddings {
		all = append(all, e.Vector...)
	}
	return all
}

func numbersIn(t *testing.T, output string) (all []float32) {
	for line := range strings.Lines(output) {
		var row struct{ Embedding, Scores []float32 }
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		all = slices.Concat(all, row.Embedding, row.Scores)
	}
	return all
}

func TestEveryFormOfTextsGivesTheSameVectors(t *testing.T) {
	want := vectorsOf(t, []string{"the dog, lazy", "NA", "", "# 1 é", "3.14"})
	for name, c := range map[string]struct {
		content string
		flags   []string
	}{
		"lines":       {content: "the dog, lazy\nNA\n\n# 1 é\n3.14"},
		"windows.txt": {content: "\ufeffthe dog, lazy\r\nNA\r\n\r\n# 1 é\r\n3.14\r\n"},
		"lines.csv":   {"the dog, lazy\nNA\n\n# 1 é\n3.14\n", []string{"--lines"}},
		"one.csv":     {content: "text\n\"the dog, lazy\"\nNA\n\"\"\n# 1 é\n3.14\n"},
		"pandas.csv":  {content: ",Text,n\n0,\"the dog,\nlazy\",1\n1,NA,1\n2,,1\n3,# 1 é,1\n4,3.14,1\n"},
		"excel.csv":   {"body;id\nthe dog, lazy;a\nNA;b\n;c\n# 1 é;d\n3.14;e\n", []string{"--columns", "body"}},
		"one.tsv":     {content: "text\nthe dog, lazy\nNA\n\"\"\n# 1 é\n3.14\n"},
		"rows.jsonl":  {content: `{"text": "the dog, lazy", "id": 1}` + "\n" + `{"text": "NA"}` + "\n" + `{"text": ""}` + "\n" + `{"text": "# 1 \u00e9"}` + "\n" + `{"text": "3.14"}`},
	} {
		t.Run(name, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "out.npy")
			ffwd("", append([]string{"run", embedder, saveText(t, name, c.content), "-o", out}, c.flags...)...).succeeds(t)
			if got, shape, err := npy.ReadFile[float32](out); err != nil || !slices.Equal(got, want) {
				t.Errorf("got other vectors, of shape %v: %v", shape, err)
			}
		})
	}
}

func TestRunKeepsOrderAndCountsCutTexts(t *testing.T) {
	texts := slices.Repeat([]string{"a", "a b c d e", "fox"}, 200)
	o := ffwd(strings.Join(texts, "\n"), "run", embedder, "--max-length", "7", "--prompt", "a ", "--pooling", "max")
	want := vectorsOf(t, texts, text.WithMaxLength(7), text.WithPrompt("a "), text.WithPooling(text.Max))
	if o.status != exitSuccess || !slices.Equal(numbersIn(t, o.stdout), want) {
		t.Errorf("got other vectors, and %q", o.stderr)
	}
	wantText(t, o.stderr, "200 of 600 texts were cut at 7 tokens, the first on line 2")
}

func TestRunOnEachKindOfTextModel(t *testing.T) {
	pairs := `{"id": 7, "text": "fox", "pair": "the dog"}` + "\n" + `{"id": "x", "text": "fox", "pair": ""}`
	ranked := ffwd(pairs, "run", reranker, "--keep", "id").succeeds(t)
	wantText(t, ranked, `{"id":7,"scores":[0.`, `{"id":"x","scores":[0.`)
	if got := ffwd("the dog\n\n", "run", reranker, "--query", "fox").succeeds(t); !slices.Equal(numbersIn(t, got), numbersIn(t, ranked)) {
		t.Errorf("--query gives %s, but pairs %s", got, ranked)
	}
	wantText(t, ffwd("id,text\n=1,fox\n", "run", classifier, "--keep", "id").succeeds(t), "id,label,bad,fair,good '=1,")
	wantText(t, ffwd("fox\n", "run", classifier).succeeds(t), `{"label":"`, `","scores":[0.`)

	sentence := "The quick brown fox jumps over the lazy dog.\n"
	wantText(t, ffwd("fox\n"+sentence, "run", tagger).succeeds(t), `{"entities":[]} {"entities":[{"label":"PER","text":"jumps","start":20,"end":25,"score":0.546`)
	wantText(t, ffwd("text\nfox\n"+sentence, "run", tagger, "--columns", "text").succeeds(t), "line,label,entity,start,end,score 3,PER,jumps,20,25,0.546")

	xlmr := textModels + "embed_xlmr"
	named := ffwd("fox", "run", xlmr, "--prompt-name", "document").succeeds(t)
	if named != ffwd("fox", "run", xlmr, "--prompt", "dog: ").succeeds(t) || named == ffwd("fox", "run", xlmr).succeeds(t) {
		t.Error("--prompt-name does not choose its prompt")
	}
}

func TestTextMistakes(t *testing.T) {
	bare := filepath.Join(t.TempDir(), "bare")
	if err := os.CopyFS(bare, os.DirFS(embedder)); err != nil || os.Remove(filepath.Join(bare, "modules.json")) != nil {
		t.Fatal(err)
	}
	ffwd("fox", "run", bare).fails(t, exitUsage, "--pooling")
	ffwd("fox", "run", bare, "--pooling", "mean", "-o", filepath.Join(bare, "model.safetensors")).fails(t, exitUsage, "would replace")
	ffwd("fox", "run", t.TempDir()).fails(t, exitFailure, "no config.json")
	ffwd("fox", "run", "someone/encoder").fails(t, exitFailure, `the folder that "ffwd pull" prints`)
	ffwd("fox", "quantize", "misspelt", "-", "-o", "small").fails(t, exitFailure, "no file or folder misspelt")
	ffwd("", "train", irisExpected, "--target=label", "--from", embedder, "-o", scratchModel(t)).fails(t, exitUsage, "not a folder")
	ffwd("fox", "run", iris, "--prompt", "a").fails(t, exitUsage, "need a text model's folder")
	ffwd("fox", "run", embedder, "--prompt-name", "query").fails(t, exitUsage, `no prompt named "query"`)
	ffwd("fox", "run", embedder, "--query", "a").fails(t, exitFailure, "takes single texts")
	ffwd("fox", "run", tagger, "-o", filepath.Join(t.TempDir(), "a.npy")).fails(t, exitUsage, "not a .npy array")
	ffwd("fox\ncaf\xe9\n", "run", embedder).fails(t, exitFailure, "line 2: this is not text in UTF-8")
	ffwd(`{"text": "a"}`+"\n"+`{"text": null}`, "run", embedder).fails(t, exitFailure, "line 2")
	ffwd(`{"body": "a"}`, "run", embedder).fails(t, exitFailure, `"text"`)
	ffwd("", "run", embedder, saveText(t, "a.csv", "id,body\n1,fox\n")).fails(t, exitUsage, "--columns")
}

func TestCheckTextModels(t *testing.T) {
	for _, model := range []string{embedder, classifier, tagger} {
		references := model + ".expected.jsonl" // holds the texts too
		wantText(t, ffwd("", "check", model, references, references).succeeds(t), "generic expected", " ok ")
		ffwd("", "check", model, references, references, "--max-length", "6").fails(t, exitFailure, "differ")
	}
	for _, name := range []string{"out.csv", "out.npy"} {
		out := filepath.Join(t.TempDir(), name)
		ffwd("fox\ndog\n", "run", classifier, "-o", out).succeeds(t)
		ffwd("fox\ndog\n", "check", classifier, "-", out).succeeds(t)
		ffwd("fox\n", "check", classifier, "-", out).fails(t, exitFailure, "have more rows")
	}
	wantText(t, ffwd("", "check", embedder, "--quantize", "int8").succeeds(t), "Lowest cosine with float32: 0.999")
	wantText(t, ffwd("", "check", reranker).succeeds(t), "Texts: 4")
}

func TestInspectAndBenchTextModels(t *testing.T) {
	wantText(t, ffwd("", "inspect", textModels+"embed_xlmr").succeeds(t),
		"xlm-roberta, from model.safetensors", "Unigram, up to 48 tokens", `Prompt "the quick: "`, "Pooling mean max", "12 numbers, of length 1")
	o := ffwd("", "bench", embedder, "--rows", "2", "--time", "1ms", "--quantize", "int8")
	wantText(t, o.stdout, "2 64 float32", "2 64 int8")
	wantText(t, briefBench(t, reranker).stdout, "texts: 1 texts: 16 step")
	ffwd("", "bench", embedder, "--shared", "input_ids").fails(t, exitUsage, "not for timing a text model")
}

func TestQuantizeATextModel(t *testing.T) {
	const samples = "the quick fox\nlazy dog\n"
	for tolerance, arithmetic := range map[string]string{"0.01": "int8", "0.000001": "int16"} {
		out := filepath.Join(t.TempDir(), "small")
		wantText(t, ffwd(samples, "quantize", embedder, "-", "-o", out, "--tolerance", tolerance).stdout, "Chose "+arithmetic)
		if ffwd(samples, "run", out).succeeds(t) != ffwd(samples, "run", embedder, "--quantize", arithmetic).succeeds(t) {
			t.Errorf("the saved %s model gives other results", arithmetic)
		}
		ffwd(samples, "quantize", embedder, "-", "-o", out).fails(t, exitUsage, "is there already")
		if left, _ := os.ReadDir(filepath.Dir(out)); len(left) != 1 {
			t.Errorf("%v are left", left)
		}
	}
	for _, model := range []string{textModels + "embed_xlmr", textModels + "embed_first", classifier} {
		out := filepath.Join(t.TempDir(), "small")
		ffwd(samples, "quantize", model, "-", "-o", out)
		ffwd("", "check", out, model+".expected.jsonl", model+".expected.jsonl").succeeds(t)
	}
}

func TestPullAndRun(t *testing.T) {
	files := http.StripPrefix("/tiny/embedder/resolve/main", http.FileServer(http.Dir(embedder)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret" {
			t.Error("HF_TOKEN is not sent")
		}
		files.ServeHTTP(w, r)
	}))
	defer server.Close()
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_TOKEN", "secret")
	folder := filepath.Join(t.TempDir(), "model")
	o := ffwd("", "pull", "tiny/embedder", "-o", folder)
	if wantText(t, o.stderr, "Fetching model.safetensors"); o.stdout != folder+"\n" {
		t.Fatalf("got %+v", o)
	}
	if got := numbersIn(t, ffwd("fox", "run", folder).succeeds(t)); !slices.Equal(got, vectorsOf(t, []string{"fox"})) {
		t.Errorf("got %v", got)
	}
}
