package lower

import (
	"fmt"
	"math"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// attributes are those of one node. An operator reads the ones that its
// definition has in the model's opset, and any left unread is an error, so none
// is ever ignored by oversight. A bad one sets fault and reads as absent.
type attributes struct {
	list  []ir.Attribute
	read  uint64 // a bit for each; the decoder allows no more
	fault error
}

func (a *attributes) fail(format string, name string) {
	if a.fault == nil {
		a.fault = fmt.Errorf(format, name)
	}
}

func (a *attributes) find(name string, kind ir.Kind) *ir.Attribute {
	for i := range a.list {
		if found := &a.list[i]; found.Name == name {
			a.read |= 1 << i
			if found.Kind != kind {
				a.fail("attribute %q has the wrong type", name)
				return nil
			}
			return found
		}
	}
	return nil
}

func (a *attributes) checkAllRead(opset int64) error {
	for i, attribute := range a.list {
		if a.read&(1<<i) == 0 {
			return fmt.Errorf("attribute %.80q is repeated, or unknown in opset %d", attribute.Name, opset)
		}
	}
	return nil
}

func (a *attributes) int(name string, absent int64) int64 {
	if found := a.find(name, ir.KindInt); found != nil {
		return found.Ints[0]
	}
	return absent
}

func (a *attributes) requiredInt(name string) int64 {
	if a.find(name, ir.KindInt) == nil {
		a.fail("attribute %q is missing", name)
	}
	return a.int(name, 0)
}

func (a *attributes) flag(name string, absent bool) bool {
	if found := a.find(name, ir.KindInt); found != nil {
		return found.Ints[0] != 0
	}
	return absent
}

func (a *attributes) float(name string, absent float32) float32 {
	if values := a.finite(name, ir.KindFloat); values != nil {
		return float32(values[0])
	}
	return absent
}

func (a *attributes) floatList(name string) []float64 { return a.finite(name, ir.KindFloats) }

func (a *attributes) finite(name string, kind ir.Kind) []float64 {
	found := a.find(name, kind)
	if found == nil {
		return nil
	}
	values := widen(found.Floats)
	for _, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			a.fail("attribute %q holds NaN or an infinity", name)
			return nil
		}
	}
	return values
}

func widen(narrow []float32) []float64 {
	values := make([]float64, len(narrow))
	for i, v := range narrow {
		values[i] = float64(v)
	}
	return values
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

// classes returns the labels in whichever of two attributes has them.
func (a *attributes) classes(asInts, asStrings string) []string {
	classes := decimals(a.intList(asInts))
	if found := a.find(asStrings, ir.KindStrings); found != nil {
		classes = append(classes, found.Strings...)
	}
	return classes
}
