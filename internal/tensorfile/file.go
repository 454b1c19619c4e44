package tensorfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/mapped"
	"github.com/fastforward/fastforward/internal/modelfile"
)

// A File gives tensors by name.
type File struct {
	Tensors map[string]*Tensor
	data    []byte
}

// Open returns a file whose tensors are valid until files is closed.
func Open(files *mapped.Files, fsys fs.FS, name string) (*File, error) {
	f, err := modelfile.Open(fsys, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	var head bytes.Buffer
	h, err := ReadHeader(bufio.NewReader(io.TeeReader(f, &head)), f.Size)
	if err != nil {
		return nil, err
	}
	if f.Size > math.MaxInt {
		return nil, fmt.Errorf("its %d bytes are more than this system can address", f.Size)
	}
	data, err := files.Contents(f.File, head.Bytes(), f.Size)
	if err != nil {
		return nil, err
	}
	return &File{h.ByName(), data[h.DataStart:]}, nil
}

// Parameter returns a tensor, which must have this shape. Its values may not all be finite.
func (f *File) Parameter(name string, shape ...int) (p graph.Parameter[float32], err error) {
	t := f.Tensors[name]
	if t == nil {
		return p, fmt.Errorf("there is no tensor %q", name)
	}
	if !slices.Equal(t.Shape, shape) {
		return p, fmt.Errorf("tensor %q has the shape %v, but the configuration implies %v", name, t.Shape, shape)
	}
	if err := t.Check(math.MaxInt32 / 8); err != nil {
		return p, err
	}
	return Parameter[float32](t, f.data)
}
