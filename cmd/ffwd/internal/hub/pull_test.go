package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	models = "../../../../text/testdata/models/"
	commit = "0123456789abcdef0123456789abcdef01234567"
)

// A fakeHub serves the tiny models as "tiny/NAME". As the real one does, it sends weights from another host.
type fakeHub struct {
	Client
	files   map[string]string // in place of the model's own
	storage http.HandlerFunc  // in place of sending the weights
}

type silent struct{ io.Writer }

func (silent) Close() error { return nil }

func newFakeHub(t *testing.T) *fakeHub {
	h := &fakeHub{}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token reached another host")
		}
		if h.storage != nil {
			h.storage(w, r)
		} else {
			http.ServeFile(w, r, models+r.URL.Path)
		}
	}))
	t.Cleanup(storage.Close)
	mux, pinned := http.NewServeMux(), false
	mux.HandleFunc("/mirror/tiny/{model}/resolve/{revision}/{file...}", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if revision := r.PathValue("revision"); pinned && revision != commit || !pinned && revision != "refs/pr/1" {
			t.Errorf("asked for the revision %q", revision)
		}
		w.Header().Set("X-Repo-Commit", commit)
		pinned = true
		name := r.PathValue("model") + "/" + r.PathValue("file")
		data, err := os.ReadFile(models + name)
		switch replacement := h.files[r.PathValue("file")]; {
		case replacement != "":
			_, _ = io.WriteString(w, replacement)
		case err != nil:
			http.NotFound(w, r)
		case strings.HasSuffix(name, ".safetensors"):
			w.Header().Set("X-Linked-ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
			http.Redirect(w, r, storage.URL+"/"+name+"?signature=hidden", http.StatusFound)
		default:
			_, _ = w.Write(data)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	h.Client = Client{server.URL + "/mirror/", "secret", time.Minute, func(string, int64) io.WriteCloser { return silent{io.Discard} }}
	return h
}

func (h *fakeHub) pull(ctx context.Context, name, folder string) error {
	return h.Pull(ctx, name, "refs/pr/1", folder)
}

func listFiles(t *testing.T, folder string) (names []string) {
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestPullFetchesJustWhatIsNeeded(t *testing.T) {
	for model, want := range map[string]string{
		"classify_distilbert": "config.json model.safetensors tokenizer_config.json vocab.txt",
		"embed_mpnet":         "1_Pooling/config.json config.json modules.json onnx/model.onnx sentence_bert_config.json tokenizer.json tokenizer_config.json",
		"embed_xlmr": "1_Pooling/config.json 2_Dense/config.json 2_Dense/model.safetensors 3_LayerNorm/model.safetensors config.json " +
			"config_sentence_transformers.json model.safetensors modules.json sentence_bert_config.json special_tokens_map.json tokenizer.json tokenizer_config.json",
	} {
		h, folder := newFakeHub(t), t.TempDir()
		h.files = map[string]string{"pytorch_model.bin": "unwanted", "vocab.json": "unwanted"}
		if err := os.MkdirAll(filepath.Join(folder, stagingPrefix+"killed", "onnx"), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := h.pull(t.Context(), "tiny/"+model, folder); err != nil {
			t.Fatal(err)
		}
		got := listFiles(t, folder)
		if left, _ := filepath.Glob(filepath.Join(folder, ".*")); !slices.Equal(got, strings.Fields(want)) || len(left) > 0 {
			t.Errorf("%s: got %v and %v", model, got, left)
		}
		for _, name := range got {
			copied, _ := os.ReadFile(filepath.Join(folder, name))
			if original, _ := os.ReadFile(models + model + "/" + name); !slices.Equal(copied, original) {
				t.Errorf("%s/%s differs", model, name)
			}
		}
	}
}

func TestFailedPullLeavesNothing(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	begin := func(w http.ResponseWriter) {
		w.Header().Set("Content-Length", "1000")
		_, _ = io.WriteString(w, "the start")
		w.(http.Flusher).Flush()
	}
	for _, c := range []struct {
		want, name, token string
		files             map[string]string
		storage           http.HandlerFunc
		patience          time.Duration
	}{
		{want: "is not a model's name", name: "../embed_bert"},
		{want: "no config.json", name: "tiny/absent"},
		{want: "set HF_TOKEN", token: "wrong"},
		{want: "leaves the folder", files: map[string]string{"modules.json": `[{"path": "../x", "type": "sentence_transformers.models.Transformer"}]`}},
		{want: `"t5" is not implemented`, files: map[string]string{"config.json": `{"model_type": "t5"}`}},
		{want: "502 Bad Gateway", storage: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }},
		{want: "SHA-256", storage: func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "other bytes") }},
		{want: "unexpected EOF", storage: func(w http.ResponseWriter, _ *http.Request) { begin(w) }},
		{want: "model.safetensors: ", storage: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{want: "has sent nothing", patience: 200 * time.Millisecond, storage: func(w http.ResponseWriter, r *http.Request) { begin(w); <-r.Context().Done() }},
		{want: "canceled", storage: func(w http.ResponseWriter, r *http.Request) { begin(w); interrupt(); <-r.Context().Done() }},
	} {
		h, parent := newFakeHub(t), t.TempDir()
		h.files, h.storage, h.Token, h.Patience = c.files, c.storage, cmp.Or(c.token, h.Token), cmp.Or(c.patience, h.Patience)
		err := h.pull(ctx, cmp.Or(c.name, "tiny/embed_bert"), filepath.Join(parent, "models", "new"))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("got %v, want %q", err, c.want)
		}
		if left, _ := os.ReadDir(parent); len(left) > 0 {
			t.Errorf("%s: %v is left", c.want, left)
		}
	}
	interrupt()
}

func TestPullKeepsWhatIsThere(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "notes.txt"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	err := newFakeHub(t).pull(t.Context(), "tiny/embed_bert", folder)
	if got := listFiles(t, folder); err == nil || !strings.Contains(err.Error(), "is there already") || !slices.Equal(got, []string{"notes.txt"}) {
		t.Errorf("got %v, and the files %v", err, got)
	}
}
