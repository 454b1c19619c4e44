package tensorfile

import (
	"fmt"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/modelfile"
)

var narrowFormats = map[modelfile.Precision]kernel.Format{modelfile.Float16: kernel.Float16, modelfile.BFloat16: kernel.BFloat16}

// Parameter returns a checked tensor of one or two axes as a trained parameter.
// Where it can, that refers to data, which is what follows the file's header.
func Parameter[T dot.Float](t *Tensor, data []byte) (graph.Parameter[T], error) {
	precision, columns := t.Precision(), t.Shape[len(t.Shape)-1]
	data = data[t.Offsets[0]:t.Offsets[1]]
	p := graph.Parameter[T]{Name: t.Name, Role: graph.Trained, Rows: len(data) / precision.Size() / columns, Columns: columns}
	if _, isFloat32 := any(T(0)).(float32); isFloat32 && len(t.Shape) > 1 && precision.Size() == 2 {
		p.Narrow = &kernel.Table{Format: narrowFormats[precision], Columns: columns, Data: data}
		return p, nil
	}
	if inPlace := modelfile.View[T](data); len(inPlace) == p.Size() && precision.Size() == int(unsafe.Sizeof(T(0))) {
		p.Floats = inPlace
		return p, nil
	}
	p.Floats = make([]T, p.Size())
	for i := range p.Floats {
		x := precision.Decode(data, i)
		if p.Floats[i] = T(x); !graph.IsFinite(p.Floats[i]) {
			return p, fmt.Errorf("tensor %q: element %d is %v, which is not a finite %T", t.Name, i, x, T(0))
		}
	}
	return p, nil
}
