package kernel

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/fastforward/fastforward/internal/mapped"
)

// A Format is how the elements of a table are stored. The fetch kernel knows these numbers.
type Format int

// The formats. All but the first stand for float32 values, and are little-endian.
const (
	Unchanged Format = iota // as the network holds them
	Float16
	BFloat16
	Signed8
	Unsigned8
	Signed16
	Unsigned16
)

// String returns a name such as "float16" or "uint8".
func (f Format) String() string {
	return [...]string{"float32", "float16", "bfloat16", "int8", "uint8", "int16", "uint16"}[f]
}

// Size returns the bytes of an element in a float32 network.
func (f Format) Size() int { return [...]int{4, 2, 2, 1, 1, 2, 2}[f] }

// IsInteger reports whether elements need a [Grid].
func (f Format) IsInteger() bool { return f >= Signed8 }

// A Grid turns an integer n into (n - Zero) × Scale. Zero is a whole number.
type Grid struct{ Scale, Zero float32 }

// A Table is a matrix of float32 values that are stored in fewer bits.
type Table struct {
	Format  Format
	Columns int
	Data    []byte // row after row
	Grids   []Grid // for integers: one for all rows, or one for each
}

// MaxTableColumns is the longest row of a [Table] that can be fetched.
const MaxTableColumns = maxElements

// Len returns the number of elements.
func (t *Table) Len() int { return len(t.Data) / t.Format.Size() }

// Bytes returns the size of the elements and the grids.
func (t *Table) Bytes() int { return len(t.Data) + len(t.Grids)*int(unsafe.Sizeof(Grid{})) }

// Grid returns the grid of a row, or nil for a table of floats.
func (t *Table) Grid(row int) *Grid {
	if len(t.Grids) == 0 {
		return nil
	}
	return &t.Grids[min(row, len(t.Grids)-1)]
}

func (t *Table) rowData(row int) []byte {
	size := t.Columns * t.Format.Size()
	return t.Data[row*size:][:size]
}

// Widen fills dst with all the values.
func (t *Table) Widen(dst []float32) {
	for r := range t.Len() / t.Columns {
		t.Format.widen(dst[r*t.Columns:][:t.Columns], t.rowData(r), t.Grid(r))
	}
}

func (f Format) widen(dst []float32, src []byte, g *Grid) {
	for i := range dst {
		dst[i] = f.value(f.load(src, i), g)
	}
}

func (f Format) load(data []byte, i int) uint32 {
	switch f {
	case Signed8, Unsigned8:
		return uint32(data[i])
	case Unchanged:
		return binary.NativeEndian.Uint32(data[4*i:])
	}
	return uint32(binary.LittleEndian.Uint16(data[2*i:]))
}

func (f Format) store(data []byte, i int, bits uint32) {
	switch f {
	case Signed8, Unsigned8:
		data[i] = byte(bits)
	case Unchanged:
		binary.NativeEndian.PutUint32(data[4*i:], bits)
	default:
		binary.LittleEndian.PutUint16(data[2*i:], uint16(bits))
	}
}

// value returns what the bits of an element stand for.
func (f Format) value(bits uint32, g *Grid) float32 {
	switch f {
	case Unchanged:
		return math.Float32frombits(bits)
	case BFloat16:
		return math.Float32frombits(bits << 16)
	case Float16:
		return FromFloat16(bits)
	case Signed8:
		bits = uint32(int8(bits))
	case Signed16:
		bits = uint32(int16(bits))
	}
	return (float32(int32(bits)) - g.Zero) * g.Scale
}

// FromFloat16 returns the half-precision number whose encoding is bits.
func FromFloat16(bits uint32) float32 {
	magnitude := bits & 0x7fff
	switch magnitude >> 10 {
	case 0:
		magnitude = math.Float32bits(float32(magnitude) * 0x1p-24)
	case 31:
		magnitude = magnitude<<13 | 0xff<<23
	default:
		magnitude = magnitude<<13 + (127-15)<<23
	}
	return math.Float32frombits(bits>>15<<31 | magnitude)
}

// bitsOf is the reverse of value. If the format cannot hold x, they stand for another number.
func (f Format) bitsOf(x float32, g *Grid) uint32 {
	switch bits := math.Float32bits(x); f {
	case Unchanged:
		return bits
	case BFloat16:
		return bits >> 16
	case Float16:
		return bits>>31<<15 | math.Float32bits(x*0x1p-112)>>13&0x7fff
	}
	return uint32(nearest(float64(x)/float64(g.Scale), int32(g.Zero))) & (1<<(8*f.Size()) - 1)
}

// IsFinite reports whether a table has no NaN and no infinity.
func (t *Table) IsFinite() bool {
	if t.Format == Float16 || t.Format == BFloat16 {
		exponent := t.Format.bitsOf(1, nil) | 1<<14 // all of its bits
		for i := range t.Len() {
			if uint32(binary.LittleEndian.Uint16(t.Data[2*i:]))&exponent == exponent {
				return false
			}
		}
		return true
	}
	// Unless a scale is absurd, no element need be read.
	if t.Format.IsInteger() && !slices.ContainsFunc(t.Grids, func(g Grid) bool { return notFinite((0x1p16 + max(g.Zero, -g.Zero)) * g.Scale) }) {
		return true
	}
	values := make([]float32, t.Len())
	t.Widen(values)
	return !slices.ContainsFunc(values, notFinite)
}

// newTable returns a table that a [Fetcher] can read: a vector's bytes follow its last row.
func newTable(f Format, elements, columns int, grids []Grid) *Table {
	size := elements * f.Size()
	return &Table{f, columns, bytesOf(OnLargePages[float32]((size + lineBytes + 3) / 4))[:size], grids}
}

// Packed returns a copy of t that a [Fetcher] can read. Only a table of finite values stays narrow.
func (t *Table) Packed() (packed *Table, finite bool) {
	if !t.IsFinite() {
		values := make([]float32, t.Len())
		t.Widen(values)
		return t.PackedWith(values), false
	}
	mapped.Evict()
	packed = newTable(t.Format, t.Len(), t.Columns, slices.Clone(t.Grids))
	for at := 0; at < len(t.Data); at += 4 * maxElements {
		preempt()
		mapped.Read(copy(packed.Data[at:], t.Data[at:min(at+4*maxElements, len(t.Data))]))
	}
	return packed, true
}

// PackedWith is [Table.Packed] with other values. They are never rounded: unless
// t's format and grids hold them all exactly, the result is [Unchanged].
func (t *Table) PackedWith(values []float32) *Table {
	f, grid := t.Format, t.Grid
	for r := 0; r*t.Columns < len(values) && f != Unchanged; r++ {
		for _, x := range values[r*t.Columns:][:t.Columns] {
			if notFinite(x) || math.Float32bits(t.Format.value(t.Format.bitsOf(x, grid(r)), grid(r))) != math.Float32bits(x) {
				f = Unchanged
			}
		}
	}
	if f == Unchanged {
		return encode(f, values, t.Columns, nil)
	}
	return encode(f, values, t.Columns, slices.Clone(t.Grids))
}

func encode(f Format, values []float32, columns int, grids []Grid) *Table {
	t := newTable(f, len(values), columns, grids)
	for r := range len(values) / columns {
		data, g := t.rowData(r), t.Grid(r)
		for i, x := range values[r*columns:][:columns] {
			f.store(data, i, f.bitsOf(x, g))
		}
	}
	return t
}

// minOwnGridColumns is the shortest row that is worth the 8 bytes of a grid of its own.
const minOwnGridColumns = 16

// QuantizeTable rounds finite values to the integers of q. The largest magnitude
// of each row, or of all if rows are short, becomes the largest integer.
func QuantizeTable(q Quantization, values []float32, columns int) *Table {
	f, largest, each := Signed8, float32(math.MaxInt8), columns
	if q == Int16 {
		f, largest = Signed16, math.MaxInt16
	}
	if columns < minOwnGridColumns {
		each = len(values)
	}
	grids := make([]Grid, 0, len(values)/each)
	for part := range slices.Chunk(values, each) {
		grids = append(grids, Grid{Scale: max(slices.Max(part)/largest, -slices.Min(part)/largest, 0x1p-126)})
	}
	return encode(f, values, columns, grids)
}
