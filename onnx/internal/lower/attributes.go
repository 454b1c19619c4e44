package lower

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// attributes are those of one node. An operator reads the ones that its
// definition has, and any left unread is an error, so none is ever ignored by
// oversight.
type attributes struct {
	list []ir.Attribute
	read uint64 // a bit for each; the decoder allows no more
}

func (a *attributes) find(name string, kind ir.Kind) *ir.Attribute {
	for i := range a.list {
		if found := &a.list[i]; found.Name == name {
			a.read |= 1 << i
			if found.Kind != kind {
				panic(fail.Invalid("attribute %q has the wrong type", name))
			}
			return found
		}
	}
	return nil
}

func (a *attributes) required(name string, kind ir.Kind) *ir.Attribute {
	found := a.find(name, kind)
	if found == nil {
		panic(fail.Invalid("attribute %q is missing", name))
	}
	return found
}

func (a *attributes) checkAllRead() {
	for i, attribute := range a.list {
		if a.read&(1<<i) == 0 {
			panic(fail.Unsupported("attribute %.80q is repeated or unknown", attribute.Name))
		}
	}
}

func (a *attributes) int(name string, absent int64) int64 {
	if found := a.find(name, ir.KindInt); found != nil {
		return found.Ints[0]
	}
	return absent
}

func (a *attributes) requiredInt(name string) int64 { return a.required(name, ir.KindInt).Ints[0] }

func (a *attributes) flag(name string, absent bool) bool {
	if found := a.find(name, ir.KindInt); found != nil {
		return found.Ints[0] != 0
	}
	return absent
}

// anyFloat may return NaN or an infinity.
func (a *attributes) anyFloat(name string, absent float32) float32 {
	if found := a.find(name, ir.KindFloat); found != nil {
		return found.Floats[0]
	}
	return absent
}

func (a *attributes) float(name string, absent float32) float32 {
	v := a.anyFloat(name, absent)
	if !graph.IsFinite(v) {
		panic(fail.Invalid("attribute %q holds NaN or an infinity", name))
	}
	return v
}

func (a *attributes) text(name, absent string) string {
	if found := a.find(name, ir.KindString); found != nil {
		return found.Strings[0]
	}
	return absent
}

func (a *attributes) intList(name string) []int64 {
	if found := a.find(name, ir.KindInts); found != nil {
		return found.Ints
	}
	return nil
}

func (a *attributes) floatList(name string) []float32 {
	if found := a.find(name, ir.KindFloats); found != nil {
		return found.Floats
	}
	return nil
}

// choice returns the option that a text attribute names.
func choice[E any](a *attributes, name, absent string, options map[string]E) E {
	text := a.text(name, absent)
	option, known := options[text]
	if !known {
		panic(fail.Unsupported("%s=%.80q is not supported", name, text))
	}
	return option
}

// vector returns a list attribute as a constant, or nil if it is absent or empty.
func (a *attributes) vector(name string, kind ir.Kind) *tensor {
	found := a.find(name, kind)
	if found == nil {
		return nil
	}
	var t *tensor
	switch kind {
	case ir.KindFloat, ir.KindFloats:
		t = floatConstant(ir.Float32, sym.Shape{sym.Fixed(len(found.Floats))})
		for _, v := range found.Floats {
			t.stored.data = ir.Float32.AppendFloat(t.stored.data, float64(v))
		}
	case ir.KindInt, ir.KindInts:
		t = intVector(sym.FixedShape(found.Ints)...)
	default:
		t = textVector(found.Strings...)
	}
	if t.IsEmpty() {
		return nil
	}
	t.stored.name = name
	return t
}

// elementType reads an attribute that names an element type.
func (a *attributes) elementType(name string, absent ir.Type) ir.Type {
	n := a.int(name, int64(absent))
	if t := ir.Type(n); int64(t) == n && (t.Size() > 0 || t == ir.String) {
		return t
	}
	panic(fail.Unsupported("%s=%d is no element type that is supported", name, n))
}
