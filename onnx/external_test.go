package onnx_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/onnx"
)

func TestLinkedModels(t *testing.T) {
	const model, data = "model.onnx", "model.onnx.data"
	for name, c := range map[string]struct {
		files   map[string]string // from a path to the file of the sample that it holds
		links   map[string]string
		refused bool
	}{
		"cache of blobs": {
			files: map[string]string{"blobs/1": model, "blobs/2": data},
			links: map[string]string{"snapshot/" + model: "../blobs/1", "snapshot/" + data: "../blobs/2"},
		},
		"data beside the target": {
			files: map[string]string{"store/" + model: model, "store/" + data: data},
			links: map[string]string{"snapshot/" + model: "../store/" + model},
		},
		"data beside the link": {
			files: map[string]string{"store/1": model, "snapshot/" + data: data},
			links: map[string]string{"snapshot/" + model: "../store/1"},
		},
		"data in a third folder": {
			files:   map[string]string{"blobs/1": model, "blobs2/2": data},
			links:   map[string]string{"snapshot/" + model: "../blobs/1", "snapshot/" + data: "../blobs2/2"},
			refused: true,
		},
		"blob that leads on": {
			files:   map[string]string{"blobs/1": model, "secret": data},
			links:   map[string]string{"snapshot/" + model: "../blobs/1", "snapshot/" + data: "../blobs/2", "blobs/2": "../secret"},
			refused: true,
		},
		"only the data is linked": {
			files:   map[string]string{"snapshot/" + model: model, "blobs/2": data},
			links:   map[string]string{"snapshot/" + data: "../blobs/2"},
			refused: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			place := func(name string) string {
				if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700); err != nil {
					t.Fatal(err)
				}
				return filepath.Join(dir, name)
			}
			for name, sample := range c.files {
				contents, err := os.ReadFile(filepath.Join("..", "testdata", "models", "torch_defaults", sample))
				if err == nil {
					err = os.WriteFile(place(name), contents, 0o600)
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			for name, target := range c.links {
				if err := os.Symlink(filepath.FromSlash(target), place(name)); err != nil {
					t.Skip(err) // Windows may not allow links.
				}
			}
			_, err := onnx.Load[float32](filepath.Join(dir, "snapshot", model))
			if c.refused != (err != nil) || c.refused && !strings.Contains(err.Error(), "escapes") {
				t.Errorf("got error %v", err)
			}
		})
	}
}
