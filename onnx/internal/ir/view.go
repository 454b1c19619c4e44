package ir

import (
	"slices"
	"unsafe"

	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/modelfile"
)

// FloatType returns the element type of T.
func FloatType[T ~float32 | ~float64]() Type {
	if unsafe.Sizeof(T(0)) == 4 {
		return Float32
	}
	return Float64
}

// NarrowTypes has the element type for each format of a table.
var NarrowTypes = [...]Type{
	kernel.Unchanged: Float32, kernel.Float16: Float16, kernel.BFloat16: BFloat16,
	kernel.Signed8: Int8, kernel.Unsigned8: Uint8, kernel.Signed16: Int16, kernel.Unsigned16: Uint16,
}

// TableFormat is the reverse of NarrowTypes, for the types of 8 and 16 bits.
func (t Type) TableFormat() (f kernel.Format, isNarrow bool) {
	f = kernel.Format(slices.Index(NarrowTypes[:], t))
	return f, f > kernel.Unchanged
}

// View returns data of the type elem as numbers in the same memory, or nil if they must be converted.
func View[T ~float32 | ~float64](elem Type, data []byte) []T {
	if elem != FloatType[T]() {
		return nil
	}
	return modelfile.View[T](data)
}
