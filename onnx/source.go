package onnx

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A source is a decoded model whose operators are known and whose tensors are all in memory.
type source struct {
	*ir.Model
	bytes int64 // of all its files
}

// A folder opens files by name.
type folder func(name string) (*file, error)

func readPath(name string) (*source, error) {
	data, err := readModel(regularFiles(os.Stat, func(name string) (fs.File, error) { return os.Open(name) }), name)
	if err != nil {
		return nil, err
	}
	return decode(data, func(location string) (*file, error) {
		root, err := os.OpenRoot(filepath.Dir(name))
		if err != nil {
			return nil, err
		}
		defer func() { _ = root.Close() }()
		return regularFiles(root.Stat, root.FS().Open)(location)
	})
}

func readFS(fsys fs.FS, name string) (*source, error) {
	open := regularFiles(func(name string) (fs.FileInfo, error) { return fs.Stat(fsys, name) }, fsys.Open)
	data, err := readModel(open, name)
	if err != nil {
		return nil, err
	}
	return decode(data, func(location string) (*file, error) {
		// An fs.FS, unlike an os.Root, may follow a link anywhere.
		for part := location; part != "."; part = path.Dir(part) {
			if info, err := fs.Lstat(fsys, path.Join(path.Dir(name), part)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				return nil, errors.New("it lies behind a symbolic link")
			}
		}
		return open(path.Join(path.Dir(name), location))
	})
}

// A file is an open regular file.
type file struct {
	fs.File
	size int64
}

// regularFiles looks before it opens, because opening a named pipe can block for ever.
func regularFiles(stat func(string) (fs.FileInfo, error), open func(string) (fs.File, error)) folder {
	return func(name string) (*file, error) {
		info, err := stat(name)
		if err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			return nil, errors.New("not a regular file")
		}
		f, err := open(name)
		if err != nil {
			return nil, err
		}
		return &file{f, info.Size()}, nil
	}
}

// readModel checks the start of a file before it makes room for the rest.
func readModel(open folder, name string) ([]byte, error) {
	f, err := open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	head := make([]byte, min(f.size, 512))
	if _, err := io.ReadFull(f, head); err != nil {
		return nil, err
	}
	if err := checkStart(head, f.size); err != nil {
		return nil, err
	}
	data := make([]byte, f.size)
	_, err = io.ReadFull(f, data[copy(data, head):])
	return data, err
}

func checkStart(head []byte, size int64) error {
	if err := modelfile.Recognize(head); err != nil {
		return err
	}
	if modelfile.IsSafetensors(head) {
		return errors.New("this is a safetensors file, not an ONNX model: load it as safetensors, with its activations")
	}
	if size > ir.MaxFileBytes {
		return errors.New("an ONNX file cannot exceed 2 GiB: export the model with external data")
	}
	return ir.CheckStart(head, size)
}

func decode(data []byte, external folder) (*source, error) {
	if err := checkStart(data, int64(len(data))); err != nil {
		return nil, err
	}
	m, err := ir.Decode(data)
	if err != nil {
		return nil, err
	}
	if err := checkSupport(m); err != nil {
		return nil, err
	}
	src := &source{m, int64(len(data))}
	return src, src.readExternal(external)
}

// stored lists the initializers and the tensors in attributes.
func (src *source) stored() []*ir.Tensor {
	var tensors []*ir.Tensor
	for i := range src.Initializers {
		tensors = append(tensors, &src.Initializers[i])
	}
	for _, n := range src.Nodes {
		for _, a := range n.Attributes {
			if a.Tensor != nil {
				tensors = append(tensors, a.Tensor)
			}
		}
	}
	return tensors
}
