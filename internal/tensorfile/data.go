package tensorfile

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/mapped"
	"github.com/fastforward/fastforward/internal/modelfile"
)

// Data returns what follows the header in the file that it was read from. That is valid until files is closed.
func (h *Header) Data(files *mapped.Files, f *modelfile.File) ([]byte, error) {
	if f.Size > math.MaxInt {
		return nil, fmt.Errorf("its %d bytes are more than this system can address", f.Size)
	}
	contents, err := files.Contents(f.File, h.consumed.Bytes(), f.Size)
	if err != nil {
		return nil, err
	}
	return contents[h.DataStart:], nil
}

var narrowFormats = map[modelfile.Precision]kernel.Format{modelfile.Float16: kernel.Float16, modelfile.BFloat16: kernel.BFloat16}

// Parameter returns a checked tensor of one or two axes as a trained parameter. Where it
// can, that refers to the file's data, and it is left to the network to refuse NaN and infinities.
func Parameter[T dot.Float](t *Tensor, data []byte) (graph.Parameter[T], error) {
	precision, columns := t.Precision(), t.Shape[len(t.Shape)-1]
	data, size := data[t.Offsets[0]:t.Offsets[1]], modelfile.Size(precision)
	p := graph.Parameter[T]{Name: t.Name, Role: graph.Trained, Rows: len(data) / size / columns, Columns: columns}
	if _, isFloat32 := any(T(0)).(float32); isFloat32 && len(t.Shape) > 1 && size == 2 {
		p.Narrow = &kernel.Table{Format: narrowFormats[precision], Columns: columns, Data: data}
		return p, nil
	}
	if inPlace := modelfile.View[T](data); inPlace != nil && size == int(unsafe.Sizeof(T(0))) {
		p.Floats = inPlace
		return p, nil
	}
	p.Floats = make([]T, p.Size())
	for i := range p.Floats {
		x := modelfile.Decode(precision, data, i)
		if p.Floats[i] = T(x); !graph.IsFinite(p.Floats[i]) {
			return p, fmt.Errorf("tensor %q: element %d is %v, which is not a finite %T", t.Name, i, x, T(0))
		}
	}
	return p, nil
}
