package tensorfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"unsafe"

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
	section := io.NewSectionReader(f.data, f.dataStart+t.Offsets[0], t.Offsets[1]-t.Offsets[0])
	if littleEndian := binary.NativeEndian.Uint16([]byte{1, 0}) == 1; t.Precision() != modelfile.Float32 || !littleEndian {
		values, err := ReadValues[float32](bufio.NewReaderSize(section, 64<<10), t)
		return values, modelfile.Named(name, err)
	}
	values := make([]float32, section.Size()/4)
	_, err := io.ReadFull(section, unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), section.Size()))
	return values, modelfile.Named(name, err)
}
