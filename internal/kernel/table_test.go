package kernel

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/x448/float16"

	"github.com/fastforward/fastforward/internal/testkit"
)

// everyValue returns a table of all the finite values of a format, and what they stand for.
func everyValue(f Format, columns int) (*Table, []float32) {
	t, want := &Table{Format: f, Columns: columns}, []float32(nil)
	for i := 0; i < 1<<(8*f.Size()) || len(want)%columns != 0; i++ {
		row := len(want) / columns
		g := Grid{Scale: 0.013 * float32(1+row%5), Zero: float32(row%7*40 - 100)}
		if f.IsInteger() && len(t.Grids) == row {
			t.Grids = append(t.Grids, g)
		}
		x := float16.Frombits(uint16(i)).Float32()
		if f == BFloat16 {
			x = math.Float32frombits(uint32(i) << 16)
		} else if f.IsInteger() {
			n := [...]int{Signed8: int(int8(i)), Unsigned8: int(uint8(i)), Signed16: int(int16(i)), Unsigned16: int(uint16(i))}[f]
			x = float32(float64(n-int(g.Zero)) * float64(g.Scale))
		}
		if !notFinite(x) {
			t.Data, want = binary.LittleEndian.AppendUint16(t.Data, uint16(i))[:len(t.Data)+f.Size()], append(want, x)
		}
	}
	return t, want
}

func TestFetcherWidensEveryValue(t *testing.T) {
	arena := testkit.NewArena[float32](t, 1<<17)
	for f := Float16; f <= Unsigned16; f++ {
		for _, columns := range []int{3, 16, 37} {
			table, want := everyValue(f, columns)
			table, _ = table.Packed()
			shape := &RowShape{table.Format, columns, columns * f.Size()}
			for _, p := range testkit.Paths(t) {
				got, fetcher := arena.Place(make([]float32, len(want)), testkit.AtEnd), Fetcher[float32]{Set: For[float32](p)}
				list := fetcher.Send(nil)
				for r := len(want)/columns - 1; r >= 0; r-- { // backwards, so that a store beyond a row shows
					if list = append(list, Fetch[float32]{&got[r*columns], unsafe.Pointer(&table.rowData(r)[0]), table.Grid(r), shape}); len(list) == cap(list) {
						list = fetcher.Send(list)
					}
				}
				fetcher.Finish(list)
				if err := testkit.SameBits(got, want); err != nil || table.Format != f || !arena.Intact() {
					t.Errorf("%v in rows of %d on %v: %v", f, columns, p, err)
				}
			}
		}
	}
}

func TestATableNeverRoundsNewValues(t *testing.T) {
	for f := Float16; f <= Unsigned16; f++ {
		table, values := everyValue(f, 64)
		for _, c := range []struct {
			first float32
			want  Format
		}{{values[1], f}, {0.1234567, Unchanged}, {1.2345e10, Unchanged}, {float32(math.Inf(1)), Unchanged}} {
			values[0] = c.first
			next, got := table.PackedWith(values), make([]float32, len(values))
			if next.Widen(got); testkit.SameBits(got, values) != nil || next.Format != c.want {
				t.Errorf("%v with %g has become %v, with %g", f, c.first, next.Format, got[0])
			}
		}
	}
}

func TestATableWithAnInfinityIsWidened(t *testing.T) {
	packed, finite := (&Table{Format: Float16, Columns: 2, Data: []byte{0, 0x3c, 0, 0xfc}}).Packed()
	got := make([]float32, 2)
	if packed.Widen(got); finite || packed.Format != Unchanged || !slices.Equal(got, []float32{1, float32(math.Inf(-1))}) {
		t.Errorf("got %v in %v", got, packed.Format)
	}
}

func TestQuantizeTable(t *testing.T) {
	const columns = minOwnGridColumns
	values := testkit.Values[float32](1, 4*columns)
	for i := range values {
		values[i] *= []float32{1, 1e-20, 0, 1e20}[i/columns]
	}
	for q, largest := range map[Quantization]float64{Int8: math.MaxInt8, Int16: math.MaxInt16} {
		got := make([]float32, len(values))
		QuantizeTable(q, values, columns).Widen(got)
		for i, x := range values {
			row := values[i/columns*columns:][:columns]
			if step := float64(max(slices.Max(row), -slices.Min(row))) / largest; math.Abs(float64(got[i]-x)) > 0.51*step {
				t.Errorf("%v: %g has become %g", q, x, got[i])
			}
		}
	}
}
