package onnx

import (
	"errors"
	"io"
	"io/fs"

	"github.com/fastforward/fastforward/internal/mapped"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/export"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/upgrade"
)

// A source is a decoded model, with its operators in their newest form.
type source struct {
	*ir.Model
	saved    *ir.Model // as the file has it, if Save may have written it
	bytes    int64     // of the files read so far
	external folder    // where its external data is, or nil for LoadBytes
	files    *mapped.Files
}

// withSource calls use on a file's model, whose tensors are valid until it returns.
func withSource[R any](fsys fs.FS, name string, external folder, use func(*source) (R, error)) (result R, err error) {
	defer func() { err = modelfile.Named(name, withPublicType(err)) }()
	var files mapped.Files
	defer files.Close(&err)
	data, err := readModel(&files, fsys, name)
	if err != nil {
		return result, err
	}
	src, err := decode(data)
	if err != nil {
		return result, err
	}
	src.files, src.external = &files, external
	return use(src)
}

// readModel checks the start of a file before it makes room for the rest.
func readModel(files *mapped.Files, fsys fs.FS, name string) ([]byte, error) {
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
	return files.Contents(f.File, head, f.Size)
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

func decode(data []byte) (*source, error) {
	if err := checkStart(data, int64(len(data))); err != nil {
		return nil, err
	}
	m, err := ir.Decode(data)
	if err != nil {
		return nil, err
	}
	src := &source{Model: m, bytes: int64(len(data))}
	if export.IsSaved(m) {
		src.saved = new(*m)
	}
	return src, upgrade.Model(m)
}
