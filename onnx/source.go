package onnx

import (
	"errors"
	"io"
	"io/fs"

	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/upgrade"
)

// A source is a decoded model, with its operators in their newest form.
type source struct {
	*ir.Model
	bytes    int64  // of the files read so far
	external folder // where its external data is
}

func readPath(name string) (*source, error) {
	data, err := readModel(modelfile.Host{}, name)
	if err != nil {
		return nil, err
	}
	return decode(data, beside(name))
}

func readFS(fsys fs.FS, name string) (*source, error) {
	data, err := readModel(fsys, name)
	if err != nil {
		return nil, err
	}
	return decode(data, besideIn(fsys, name))
}

// readModel checks the start of a file before it makes room for the rest.
func readModel(fsys fs.FS, name string) ([]byte, error) {
	f, err := modelfile.Open(fsys, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	head := make([]byte, min(f.Size, 512))
	if _, err := io.ReadFull(f, head); err != nil {
		return nil, err
	}
	if err := checkStart(head, f.Size); err != nil {
		return nil, err
	}
	data := make([]byte, f.Size)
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
	return &source{m, int64(len(data)), external}, upgrade.Model(m)
}
