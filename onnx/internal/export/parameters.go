package export

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A storedParameter says where in the file a parameter lies.
type storedParameter struct {
	tensorNames
	inLayer string  // its name if it has none of its own, and a layer reads it
	dims    []int64 // of its initializer, if it has one
	data    []byte  // its floats as a file has them, if they came from one
}

// tensorNames name the tensors of one parameter. Only integer weights have more than Values.
type tensorNames struct {
	Values      string `json:"values"`
	Scales      string `json:"scales,omitempty"`
	ZeroPoints  string `json:"zeroPoints,omitempty"`
	InputScales string `json:"inputScales,omitempty"`
}

// nameLayers names each parameter of a layer after the first layer that reads it.
func (w *writer[T]) nameLayers() {
	layer := 0
	for i := range w.g.Nodes {
		if n := &w.g.Nodes[i]; n.Kind == graph.Dense {
			for j, p := range n.Parameters() {
				s := &w.stored[*p]
				s.inLayer = cmp.Or(s.inLayer, fmt.Sprintf("layer%d.%s", layer, [...]string{"weight", "bias"}[j]))
			}
			layer++
		}
	}
}

func (w *writer[T]) wishFor(i int) string {
	return cmp.Or(w.g.Parameters[i].Name, w.stored[i].inLayer, fmt.Sprintf("parameter%d", i))
}

// parameter returns a parameter with the given axes. However many nodes read it, it is stored once.
func (w *writer[T]) parameter(i int, dims ...int) string {
	s := &w.stored[i]
	if s.dims == nil {
		s.dims = int64s(dims...)
		s.Values = w.initializer(w.wishFor(i), w.tensor(i, s.dims))
	}
	if !slices.Equal(s.dims, int64s(dims...)) {
		return w.op("Reshape", s.Values, w.list(dims...))
	}
	return s.Values
}

// categories returns a parameter for an attribute to hold.
func (w *writer[T]) categories(i int) *ir.Tensor {
	t := w.tensor(i, int64s(w.g.Parameters[i].Size()))
	if s := &w.stored[i]; s.Values == "" {
		s.Values = w.unique(w.wishFor(i))
		t.Name = s.Values
	}
	return t
}

func (w *writer[T]) tensor(i int, dims []int64) *ir.Tensor {
	switch p := &w.g.Parameters[i]; {
	case p.Type == graph.Text:
		t := &ir.Tensor{Type: ir.String, Dims: dims}
		for _, index := range p.Ints {
			t.Strings = append(t.Strings, w.g.Texts[index])
		}
		return t
	case p.Type == graph.Int:
		return ir.IntTensor(ir.Int64, dims, p.Ints...)
	case w.stored[i].data != nil:
		return &ir.Tensor{Type: w.float, Dims: dims, Data: w.stored[i].data}
	case p.Floats == nil:
		w.fail(errors.New("a parameter has no floats"))
		return &ir.Tensor{}
	default:
		return ir.FloatTensor(w.float, dims, rowMajor(p)...)
	}
}
