package main

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fastforward/fastforward/internal/textfolder"
	"github.com/fastforward/fastforward/onnx"
	"github.com/fastforward/fastforward/text"
)

// A recordingFS notes which files have been opened.
type recordingFS struct {
	fs.FS
	opened sync.Map
}

func (r *recordingFS) Open(name string) (fs.File, error) {
	file, err := r.FS.Open(name)
	if err == nil {
		r.opened.Store(name, true)
	}
	return file, err
}

// saveTextModel writes the network as model.onnx, among copies of the other files that loading has read.
func saveTextModel(folder string, model *text.Model, source *recordingFS) error {
	settings, err := textfolder.Describe(source)
	if err != nil {
		return err
	}
	for key := range source.opened.Range {
		name := key.(string)
		isModule := slices.ContainsFunc(settings.Modules, func(m textfolder.Module) bool { return m.Weights == name })
		if kind := path.Ext(name); !isModule && kind != ".json" && kind != ".txt" {
			continue
		}
		data, err := fs.ReadFile(source.FS, name)
		if err != nil {
			return err
		}
		copied := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(copied), 0o777), os.WriteFile(copied, data, 0o666)); err != nil {
			return err
		}
	}
	return onnx.Save(filepath.Join(folder, settings.Root, "model.onnx"), model.Network())
}
