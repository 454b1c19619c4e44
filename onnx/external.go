package onnx

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// maxModelBytes bounds a model's files together.
const maxModelBytes = min(16<<30, math.MaxInt)

// readExternal reads each external file once, and gives its tensors slices of it.
func (src *source) readExternal() error {
	byFile := map[string][]*ir.Tensor{}
	for _, t := range src.Tensors() {
		if t.External != nil {
			location := path.Clean(t.External.Location)
			byFile[location] = append(byFile[location], t)
		}
	}
	for _, location := range slices.Sorted(maps.Keys(byFile)) {
		if err := src.readTensors(location, byFile[location]); err != nil {
			return fmt.Errorf("external data %.200q: %w", location, err)
		}
	}
	return nil
}

func (src *source) readTensors(location string, tensors []*ir.Tensor) error {
	if !fs.ValidPath(location) || strings.Contains(location, `\`) {
		return errors.New("it must lie inside the model's folder")
	}
	if src.external == nil {
		return errors.New("LoadBytes cannot reach it: use Load or LoadFS, or export the model as one file")
	}
	f, err := src.external(location)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: keep it beside the model, under the name it was exported with", fs.ErrNotExist)
	}
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()

	var end int64
	for _, t := range tensors {
		if t.External.Offset > f.Size-t.Bytes() {
			return fmt.Errorf("it is cut short: tensor %.80q needs %d bytes at offset %d, and it has %d", t.Name, t.Bytes(), t.External.Offset, f.Size)
		}
		end = max(end, t.External.Offset+t.Bytes())
	}
	if end > maxModelBytes-src.bytes {
		return fmt.Errorf("the model's files exceed the limit of %d bytes", maxModelBytes)
	}
	src.bytes += end
	data, err := src.files.Contents(f.File, nil, end)
	if err != nil {
		return err
	}
	for _, t := range tensors {
		t.Data = data[t.External.Offset:][:t.Bytes()]
	}
	return nil
}

// A folder opens the files that a model names.
type folder func(location string) (*modelfile.File, error)

// beside reads only within the model's folder and, if the model is a link, the
// folder that it resolves to. In a Hugging Face cache, the model and its data
// are both links into one folder of blobs.
func beside(model string) folder {
	return func(location string) (*modelfile.File, error) {
		f, firstErr := openWithin(filepath.Dir(model), location)
		if firstErr == nil {
			return f, nil
		}
		folders := []string{resolve(filepath.Dir(model)), filepath.Dir(resolve(model))}
		for _, named := range folders {
			target := resolve(filepath.Join(named, location))
			for _, allowed := range folders {
				if inside, err := filepath.Rel(allowed, target); err == nil && filepath.IsAbs(allowed) && filepath.IsLocal(inside) {
					return openWithin(allowed, filepath.ToSlash(inside))
				}
			}
		}
		return nil, firstErr
	}
}

// resolve returns an absolute path that has no links, or "" if it leads nowhere.
func resolve(name string) string {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}

func openWithin(dir, name string) (*modelfile.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return modelfile.Open(root.FS(), name)
}

// besideIn follows no link: an fs.FS, unlike an os.Root, may follow one anywhere.
func besideIn(fsys fs.FS, model string) folder {
	return func(location string) (*modelfile.File, error) {
		for part := location; part != "."; part = path.Dir(part) {
			if info, err := fs.Lstat(fsys, path.Join(path.Dir(model), part)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				return nil, errors.New("it lies behind a symbolic link")
			}
		}
		return modelfile.Open(fsys, path.Join(path.Dir(model), location))
	}
}
