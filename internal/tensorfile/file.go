package tensorfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/modelfile"
)

// A File gives tensors by name, and reads no others.
type File struct {
	io.Closer
	Tensors map[string]*Tensor

	data      io.ReaderAt
	dataStart int64
}

// Open reads the header of a file.
func Open(fsys fs.FS, name string) (_ *File, err error) {
	file, err := modelfile.Open(fsys, name)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = file.Close()
		}
	}()
	data, ok := file.File.(io.ReaderAt)
	if !ok { // as in a zip archive
		all, err := io.ReadAll(file)
		if err != nil {
			return nil, err
		}
		data = bytes.NewReader(all)
	}
	h, err := ReadHeader(bufio.NewReader(io.NewSectionReader(data, 0, file.Size)), file.Size)
	if err != nil {
		return nil, err
	}
	return &File{file, h.ByName(), data, h.DataStart}, nil
}

// Floats returns a tensor, which must have this shape. Its values may not all be finite.
func (f *File) Floats(name string, shape ...int) ([]float32, error) {
	t := f.Tensors[name]
	if t == nil {
		return nil, fmt.Errorf("there is no tensor %q", name)
	}
	if !slices.Equal(t.Shape, shape) {
		return nil, fmt.Errorf("tensor %q has the shape %v, but the configuration implies %v", name, t.Shape, shape)
	}
	if err := t.Check(math.MaxInt32 / 8); err != nil {
		return nil, err
	}
	data := make([]byte, t.Offsets[1]-t.Offsets[0])
	if _, err := io.ReadFull(io.NewSectionReader(f.data, f.dataStart+t.Offsets[0], int64(len(data))), data); err != nil {
		return nil, modelfile.Named(name, err)
	}
	p, err := Parameter[float32](&Tensor{t.Name, t.Dtype, t.Shape, []int64{0, int64(len(data))}}, data)
	return p.Numbers(), err
}
