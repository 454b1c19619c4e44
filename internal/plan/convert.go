package plan

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// Text is never copied. An element of a Text value is an index of the graph's
// own texts or, if negative, the complement of a field and an index in its column.
const textIndexBits = 36

func (w *Worker[T]) text(reference int64) string {
	if reference >= 0 {
		return w.call.Program.Graph.Texts[reference]
	}
	field, index := ^reference>>textIndexBits, int(^reference&(1<<textIndexBits-1))
	return unsafe.Slice((*string)(w.call.In[field].First), index+1)[index]
}

// read fills the place of an input from the caller's window.
func (w *Worker[T]) read(field int, v window, kind graph.Type) bool {
	floats, ints := w.places[field], w.ints(field)
	switch {
	case kind == graph.Text:
		for r := range v.rows {
			for i := range v.width {
				ints[r*v.width+i] = ^(int64(field)<<textIndexBits | int64((v.firstRow+r)*v.stride()+i))
			}
		}
	case v.Type == graph.Bool && kind == graph.Float:
		readBools(floats, v)
	case v.Type == graph.Bool:
		readBools(ints, v)
	case v.Type == graph.Int && kind == graph.Float:
		convertRows(floats, v.width, elements[int64](v), v.stride(), v)
	case v.Type == graph.Int:
		copyWindow(ints, v.width, elements[int64](v), v.stride(), v)
	case kind == graph.Float:
		copyWindow(floats, v.width, elements[T](v), v.stride(), v)
	default:
		// From this limit on, neighbouring integers share a float.
		src, limit := elements[T](v), exactLimit[T]()
		for r := range v.rows {
			out := ints[r*v.width:][:v.width]
			for i, x := range src[r*v.stride():][:v.width] {
				if out[i] = int64(x); x <= -limit || x >= limit || T(out[i]) != x {
					w.fail(Fault{Problem: InexactInput, Node: field, Row: r, Column: i, Value: float64(x)})
					return false
				}
			}
		}
	}
	return true
}

func exactLimit[T dot.Float]() T {
	if words[T](graph.Int) == 2 {
		return 1 << 24
	}
	return 1 << 53
}

func readBools[E element](dst []E, v window) {
	src := elements[bool](v)
	for r := range v.rows {
		for i, b := range src[r*v.stride():][:v.width] {
			if dst[r*v.width+i] = 0; b {
				dst[r*v.width+i] = 1
			}
		}
	}
}

func convertRows[To, From element](dst []To, dstStride int, src []From, srcStride int, v window) {
	for r := range v.rows {
		out := dst[r*dstStride:][:v.width]
		for i, x := range src[r*srcStride:][:v.width] {
			out[i] = To(x)
		}
	}
}

// copyWindow calls copy for rows that repay the call. It cannot be preempted,
// so the longest go element by element too.
func copyWindow[E element](dst []E, dstStride int, src []E, srcStride int, v window) {
	if v.width < 8 || v.width > 1<<16 {
		convertRows(dst, dstStride, src, srcStride, v)
		return
	}
	for r := range v.rows {
		copy(dst[r*dstStride:][:v.width], src[r*srcStride:])
	}
}

// write fills the caller's window from the place of an output.
func (w *Worker[T]) write(field int, v window, kind graph.Type) bool {
	at := len(w.call.In) + field
	floats, ints := w.places[at], w.ints(at)
	switch {
	case kind == graph.Text:
		dst := elements[string](v)
		for i, reference := range ints {
			dst[i/v.width*v.stride()+i%v.width] = w.text(reference)
		}
	case kind == graph.Float && v.Type == graph.Float:
		copyWindow(elements[T](v), v.stride(), floats, v.width, v)
	case kind == graph.Float:
		return writeExactly(w, field, v, floats)
	default:
		return writeExactly(w, field, v, ints)
	}
	return true
}

func writeExactly[T dot.Float, E element](w *Worker[T], field int, v window, src []E) bool {
	for r := range v.rows {
		for i, x := range src[r*v.width:][:v.width] {
			var exact bool
			switch at := r*v.stride() + i; v.Type {
			case graph.Bool:
				elements[bool](v)[at], exact = x != 0, x == 0 || x == 1
			case graph.Int:
				elements[int64](v)[at], exact = int64(x), isInteger[E]() || fitsInt64(float64(x)) && E(int64(x)) == x
			default:
				elements[T](v)[at], exact = T(x), fitsInt64(T(x)) && E(T(x)) == x
			}
			if !exact {
				w.fail(withValue(Fault{Problem: InexactOutput, Node: field, Row: r, Column: i}, x))
				return false
			}
		}
	}
	return true
}
