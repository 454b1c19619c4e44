package lower

import (
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// Tables are most of some models' bytes. Those that a file stores in 8 or 16 bits
// stay so, and a lookup gives the same floats as if they had been widened at load.

// narrow returns a constant as a table with rows of some length, or nil if it is not stored that way.
func (c *constant) narrow(columns int) *kernel.Table {
	if t := c.table; t != nil {
		if len(t.Grids) > 1 && t.Columns != columns {
			return nil
		}
		return &kernel.Table{Format: t.Format, Columns: columns, Data: t.Data, Grids: t.Grids}
	}
	format, isNarrow := c.format.TableFormat()
	if !isNarrow || c.data == nil {
		return nil
	}
	t := &kernel.Table{Format: format, Columns: columns, Data: c.data}
	if format.IsInteger() {
		t.Grids = []kernel.Grid{{Scale: 1}}
	}
	return t
}

// dequantizedTable returns the float32 values of a matrix on a grid, and whether they
// are sure to be finite. It is nil unless they have one scale in all, or one for each row.
func (l *lowerer) dequantizedTable(x *tensor, g grid) (t *kernel.Table, finite bool) {
	if x.HasRows() || x.Rank() < 2 || g.block != 0 {
		return nil, false
	}
	if t = x.stored.narrow(x.Width / x.Length(0)); t == nil {
		return nil, false
	}
	count := max(g.scale.Width, g.zero.Width)
	l.budget.spend(count, numberBytes)
	t.Grids = make([]kernel.Grid, count)
	for i := range t.Grids {
		if t.Grids[i], finite = exactGrid(g.scale.number(i%g.scale.Width), g.zero.fixedInteger(i%g.zero.Width)); !finite {
			return nil, false
		}
	}
	if count > 1 && g.axis != 0 {
		return nil, true
	}
	return t, true
}

// exactGrid fails unless float32 holds the scale, any difference from the zero point, and their product.
func exactGrid(scale float64, zero int64) (kernel.Grid, bool) {
	ok := float64(float32(scale)) == scale && math.Abs(scale) < 0x1p100 && interval{zero, zero}.within(interval{-1 << 16, 1 << 16})
	return kernel.Grid{Scale: float32(scale), Zero: float32(zero)}, ok
}

// narrowLookup returns the node and the table if v is rows of narrow integers that share one grid.
func (b builder) narrowLookup(v graph.Value) (n graph.Node, table graph.Parameter[float32], ok bool) {
	if n = *b.Node(v); !b.isFloat32() || n.Kind != graph.Lookup {
		return n, table, false
	}
	table = b.ofFloat32().Parameters()[n.Parameter]
	return n, table, table.Narrow != nil && len(table.Narrow.Grids) == 1
}

// dequantizedLookup returns (levels - zero) × scale as one lookup, if the levels are a lookup of integers.
func (l *lowerer) dequantizedLookup(levels graph.Value, scale float64, zero int64) (graph.Value, bool) {
	n, table, isLookup := l.narrowLookup(levels)
	grid, isExact := exactGrid(scale, zero)
	if !isLookup || !isExact || table.Narrow.Grids[0] != (kernel.Grid{Scale: 1}) {
		return levels, false
	}
	index := l.quantized.tables.get(scaledTable{n.Parameter, grid}, func() int {
		l.budget.spend(table.Size(), 1)
		scaled := *table.Narrow
		scaled.Grids, table.Narrow = []kernel.Grid{grid}, &scaled
		return l.ofFloat32().Parameter(table)
	})
	return l.Lookup(index, l.Value(n.Operands[0])), true
}

type scaledTable struct {
	parameter int
	grid      kernel.Grid
}

// roundedLookup returns the source of a rounding anew, if that is a lookup which it cannot
// change. ONNX Runtime's quantiser rounds the rows of a table again to the table's own grid.
func (b builder) roundedLookup(r rounding) (graph.Value, bool) {
	n, table, ok := b.narrowLookup(r.source)
	if !ok {
		return r.source, false
	}
	grid, format := table.Narrow.Grids[0], table.Narrow.Format
	levels, zero := rangeOf(ir.NarrowTypes[format]), int64(grid.Zero)
	if float64(grid.Scale) != r.scale || !(interval{levels.lo - zero, levels.hi - zero}).within(r.limits) {
		return r.source, false
	}
	return b.Lookup(n.Parameter, b.Value(n.Operands[0])), true
}
