package onnx

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExternalData(t *testing.T) {
	const dataName = "model.onnx.data"
	original := samplePath("torch_defaults")
	graph, weights := readFile(t, original), readFile(t, original+".data")

	// Each function puts the data in place, or fails to. Outside the folder lies a sound copy.
	for name, c := range map[string]struct {
		place               func(dir string) error
		fromPath, fromDirFS string // what the error mentions, if there is one
	}{
		"beside": {func(dir string) error { return os.WriteFile(filepath.Join(dir, dataName), weights, 0o600) }, "", ""},
		"cut short": {func(dir string) error {
			return os.WriteFile(filepath.Join(dir, dataName), weights[:len(weights)-1], 0o600)
		}, "cut short", "cut short"},
		"a folder": {func(dir string) error { return os.Mkdir(filepath.Join(dir, dataName), 0o700) }, "regular", "regular"},
		"link that stays inside": {func(dir string) error {
			return errors.Join(os.WriteFile(filepath.Join(dir, "real"), weights, 0o600), os.Symlink("real", filepath.Join(dir, dataName)))
		}, "", "symbolic link"},
		"link that leads outside": {func(dir string) error {
			return os.Symlink(filepath.Join("..", "outside"), filepath.Join(dir, dataName))
		}, "escapes", "symbolic link"},
	} {
		t.Run(name, func(t *testing.T) {
			top := t.TempDir()
			dir := filepath.Join(top, "model")
			must(t, os.Mkdir(dir, 0o700))
			must(t, os.WriteFile(filepath.Join(top, "outside"), weights, 0o600))
			must(t, os.WriteFile(filepath.Join(dir, "model.onnx"), graph, 0o600))
			if err := c.place(dir); err != nil {
				t.Skip(err) // Windows may not allow links.
			}
			check := func(err error, mention string) {
				t.Helper()
				if mention == "" {
					must(t, err)
				} else {
					checkError(t, err, dataName, mention)
				}
			}
			_, err := Load[float32](filepath.Join(dir, "model.onnx"))
			check(err, c.fromPath)
			_, err = LoadFS[float32](os.DirFS(top), "model/model.onnx")
			check(err, c.fromDirFS)
		})
	}

	_, err := LoadBytes[float32](graph)
	checkError(t, err, dataName, "use Load or LoadFS")
	_, err = LoadFS[float32](os.DirFS("../testdata"), "edges/external_escape/model.onnx")
	checkError(t, err, "inside the model's folder")
	_, err = LoadBytes[float32](bytes.ReplaceAll(graph, []byte(dataName), []byte("/model.onnx.dat")))
	checkError(t, err, "inside the model's folder")
}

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
				must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
				return filepath.Join(dir, name)
			}
			for name, sample := range c.files {
				must(t, os.WriteFile(place(name), readFile(t, "../testdata/models/torch_defaults/"+sample), 0o600))
			}
			for name, target := range c.links {
				if err := os.Symlink(filepath.FromSlash(target), place(name)); err != nil {
					t.Skip(err) // Windows may not allow links.
				}
			}
			_, err := Load[float32](filepath.Join(dir, "snapshot", model))
			if c.refused != (err != nil) || c.refused && !strings.Contains(err.Error(), "escapes") {
				t.Errorf("got error %v", err)
			}
		})
	}
}
