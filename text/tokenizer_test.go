package text_test

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode"

	"github.com/fastforward/fastforward/text"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A tokenCase is what Python's tokenizers gave.
type tokenCase struct {
	Texts      []string
	Length     int
	IDs, Types []int64
	Spans      []int // starts and ends
	Cut        bool
}

func readLines[T any](t testing.TB, path string) (lines []T) {
	file := must(os.Open(path))
	defer func() { _ = file.Close() }()
	var r io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		r = must(gzip.NewReader(file))
	}
	for d := json.NewDecoder(r); d.More(); {
		var line T
		if err := d.Decode(&line); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		t.Fatalf("%s is empty", path)
	}
	return lines
}

func compareTokens(t *testing.T, folder, casesPath string) {
	tokenizer, cases, wrong := must(text.LoadTokenizer(folder)), readLines[tokenCase](t, casesPath), 0
	precompiled := strings.Contains(readIfAny(filepath.Join(folder, "tokenizer.json")), `"Precompiled"`)
	for _, c := range cases {
		var got text.Encoding
		if cutting := tokenizer.Truncating(c.Length); len(c.Texts) == 1 {
			got = cutting.Encode(c.Texts[0])
		} else {
			got = cutting.EncodePair(c.Texts[0], c.Texts[1])
		}
		var spans []int
		for _, s := range got.Spans {
			spans = append(spans, s.Start, s.End)
		}
		switch {
		case !slices.Equal(got.IDs, c.IDs) || !slices.Equal(got.Types, c.Types) || got.Cut != c.Cut:
			t.Errorf("%+.300q at %d: got %v %v %v, want %v %v %v", c.Texts, c.Length, got.IDs, got.Types, got.Cut, c.IDs, c.Types, c.Cut)
		case precompiled && slices.ContainsFunc(c.Texts, shiftsPythonsOffsets):
			continue
		case !slices.Equal(spans, c.Spans):
			t.Errorf("%+.300q at %d: got the spans %v, want %v", c.Texts, c.Length, spans, c.Spans)
		default:
			continue
		}
		if wrong++; wrong == 3 {
			t.FailNow()
		}
	}
	t.Logf("%d cases", len(cases))
}

// shiftsPythonsOffsets finds a control character. Python's precompiled normaliser
// miscounts where it drops one, so that the offsets around or after it are wrong.
func shiftsPythonsOffsets(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r", r) })
}

func readIfAny(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func tinyTokenizers() []string { return must(filepath.Glob("testdata/tokenizers/*")) }

func TestTokenizersMatchPython(t *testing.T) {
	for _, folder := range tinyTokenizers() {
		t.Run(filepath.Base(folder), func(t *testing.T) { compareTokens(t, folder, filepath.Join(folder, "cases.jsonl.gz")) })
	}
}

func TestVocabularyWithoutTokenizerJSON(t *testing.T) {
	vocabulary := "[PAD]\r\n[UNK]\r\n[CLS]\r\n[SEP]\r\n[MASK]\r\ngo\r\nGo\r\n##pher\r\n"
	for config, want := range map[string][]int64{
		`{}`: {2, 5, 7, 4, 8, 3},
		"\uFEFF" + `{"do_lower_case": false, "mask_token": {"content": "[MASK]"}}`: {2, 6, 7, 4, 1, 3},
	} {
		tokenizer := must(text.LoadTokenizerFS(fstest.MapFS{
			"vocab.txt": {Data: []byte(vocabulary)}, "tokenizer_config.json": {Data: []byte(config)},
			"added_tokens.json": {Data: []byte(`{"covid": 8}`)},
		}))
		if got := tokenizer.Encode("Gopher[MASK]COVID").IDs; !slices.Equal(got, want) {
			t.Errorf("with %s: got %v, want %v", config, got, want)
		}
	}
}

func TestOneTokenMayBeginAndEndAText(t *testing.T) {
	tokenizer := must(text.LoadTokenizerFS(fstest.MapFS{
		"vocab.txt": {Data: []byte("[UNK]\ngo\n|\n")}, "tokenizer_config.json": {Data: []byte(`{"cls_token": "|", "sep_token": "|"}`)},
	}))
	if got, want := tokenizer.Encode("go").IDs, []int64{2, 1, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTokenizerRefusals(t *testing.T) {
	for _, c := range []struct{ folder, old, replacement, want string }{
		{"bert", `"BertNormalizer"`, `"Nmt"`, `normalizer "Nmt" is not implemented`},
		{"bert", `"BertPreTokenizer"`, `"Digits"`, `pre-tokenizer "Digits" is not implemented`},
		{"bert", `"TemplateProcessing"`, `"Other"`, `post-processor "Other" is not implemented`},
		{"bert", `"WordPiece"`, `"WordLevel"`, `model "WordLevel" is not implemented`},
		{"bert", `"unk_token":"[UNK]"`, `"unk_token":"[?]"`, `"[?]" is not in the vocabulary`},
		{"bert", `"id":"B"`, `"id":"C"`, `needs ["A" "B"]`},
		{"bert", `"truncation":null`, `"truncation":{"direction":"Left"}`, `truncation_side`},
		{"bert", `"version"`, `version`, `tokenizer.json: line 1: invalid character`},
		{"bert", `"[PAD]":0`, `"[PAD]":"0"`, `entry 0 of the vocabulary: a number is missing`},
		{"albert", ` {2,}`, `a*`, `expression "a*"`},
		{"albert", `"unk_id":3`, `"unk_id":null`, `needs an unk_id`},
		{"albert", `"byte_fallback":false`, `"byte_fallback":true`, `byte_fallback`},
		{"xlmr", `"precompiled_charsmap":"`, `"precompiled_charsmap":"////`, `charsmap is damaged`},
		{"roberta", `"dropout":null`, `"dropout":0.1`, `dropout`},
		{"roberta", `"ByteLevel"`, `"Whitespace"`, `only implemented with the pre-tokenizer ByteLevel`},
	} {
		file := strings.Replace(readIfAny("testdata/tokenizers/"+c.folder+"/tokenizer.json"), c.old, c.replacement, 1)
		_, err := text.LoadTokenizerFS(fstest.MapFS{"tokenizer.json": {Data: []byte(file)}})
		wantError(t, err, c.want)
	}
	_, err := text.LoadTokenizerFS(fstest.MapFS{})
	wantError(t, err, "neither tokenizer.json nor vocab.txt")
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func TestHugeWordIsOneUnknownToken(t *testing.T) {
	tokenizer, word := must(text.LoadTokenizer("testdata/tokenizers/bert")), strings.Repeat("é", 1<<20+1<<10)
	got, want := tokenizer.Truncating(10).Encode(word+" the"), tokenizer.Encode("[UNK] the")
	if !slices.Equal(got.IDs, want.IDs) || got.Spans[1].End != len(word) || got.Cut {
		t.Errorf("got %+v, want the ids %v", got, want.IDs)
	}
}

// BenchmarkHugeWords shows that time is linear: each rate is about the same at both sizes.
func BenchmarkHugeWords(b *testing.B) {
	for _, name := range []string{"bert", "xlmr", "prefixed"} {
		tokenizer := must(text.LoadTokenizer("testdata/tokenizers/" + name))
		for kind, unit := range map[string]string{"letters": "a", "marks": "\u0301\u0323", "spaces": " ", "invalid": "\xff", "added": "<s>[SEP]", "flags": "🇩"} {
			for size, bytes := range map[string]int{"1MB": 1e6, "10MB": 1e7} {
				b.Run(name+"/"+kind+"/"+size, func(b *testing.B) {
					word := strings.Repeat(unit, bytes/len(unit))
					b.SetBytes(int64(len(word)))
					for b.Loop() {
						tokenizer.Encode(word)
					}
				})
			}
		}
	}
}

func FuzzEncode(f *testing.F) {
	var tokenizers []*text.Tokenizer
	for _, folder := range tinyTokenizers() {
		tokenizers = append(tokenizers, must(text.LoadTokenizer(folder)))
	}
	f.Add("It's <mask> 东京 e\u0301\u0323\xff\xe2\x82", "[MASK]   gopher New York\r\n", uint8(9))
	f.Fuzz(func(t *testing.T, first, second string, length uint8) {
		for _, tokenizer := range tokenizers {
			whole, cut := tokenizer.EncodePair(first, second), tokenizer.Truncating(5+int(length)).EncodePair(first, second)
			if len(cut.IDs) != min(len(whole.IDs), 5+int(length)) || cut.Cut != (len(cut.IDs) < len(whole.IDs)) {
				t.Fatalf("%d tokens were cut to %d, and Cut is %v", len(whole.IDs), len(cut.IDs), cut.Cut)
			}
			for _, s := range whole.Spans {
				if s.Start < 0 || s.Start > s.End || s.End > []int{0, len(first), len(second)}[s.Text+1] {
					t.Fatalf("the span %+v is outside its text", s)
				}
			}
			if valid := tokenizer.EncodePair(string([]rune(first)), string([]rune(second))); !slices.Equal(valid.IDs, whole.IDs) {
				t.Fatalf("invalid UTF-8 gives %v, but U+FFFD %v", whole.IDs, valid.IDs)
			}
		}
	})
}

func FuzzLoadTokenizer(f *testing.F) {
	for _, folder := range tinyTokenizers() {
		f.Add([]byte(readIfAny(folder + "/tokenizer.json")))
	}
	f.Fuzz(func(_ *testing.T, file []byte) {
		if tokenizer, err := text.LoadTokenizerFS(fstest.MapFS{"tokenizer.json": {Data: file}}); err == nil {
			tokenizer.Truncating(20).EncodePair("The <mask> ﬁ ½ e\u0301\x1c", " [SEP]  东京\xff")
		}
	})
}
