package network

import (
	"fmt"
	"strconv"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/plan"
)

// A RowError is the first row that a call could not compute. Package forward documents it.
type RowError struct {
	Row     int
	Field   string
	Column  int
	Value   string
	Problem string
}

func (e *RowError) Error() string {
	if e.Field == "" {
		return fmt.Sprintf("row %d: %s %s", e.Row, e.Value, e.Problem)
	}
	return fmt.Sprintf("row %d, %s[%d]: %s %s", e.Row, e.Field, e.Column, e.Value, e.Problem)
}

// explain puts a fault in the caller's terms.
func (n *Network[T]) explain(c *plan.Call[T], f plan.Fault) *RowError {
	g := n.program.Graph
	e := &RowError{Row: f.Row, Column: f.Column, Value: faultyValue[T](f)}
	switch f.Problem {
	case plan.InexactInput:
		e.Field, e.Problem = g.Inputs[f.Node].Name, "is not a whole number"
		if f.Value >= 1<<24 || f.Value <= -1<<24 {
			e.Problem = fmt.Sprintf("is not an integer that a %T holds for certain: give it to RunFields as an int64", T(0))
		}
		return e
	case plan.InexactOutput:
		e.Field, e.Problem = g.Outputs[f.Node].Name, fmt.Sprintf("does not fit a slice of type %v", c.Out[f.Node].Type)
		if c.Out[f.Node].Type == graph.Float {
			e.Problem = fmt.Sprintf("does not fit a %T: take it from RunFields as an int64", T(0))
		}
		return e
	case plan.Outside:
		e.Problem = fmt.Sprintf("is not an id or a position from %d to %d", -f.Size, f.Size-1)
	case plan.UnknownCategory:
		e.Problem = "is not a category that the model knows"
	case plan.DividesByZero:
		e.Problem = "cannot divide an integer"
	default:
		e.Problem = "cannot become an integer"
	}
	input, column, ok := g.Origin(culprit(g, f))
	if !ok {
		e.Column = 0
		return e
	}
	e.Field, e.Column = g.Inputs[input].Name, column
	if given := givenValue[T](c.In[input], f.Row, column); given != e.Value {
		e.Value, e.Problem = given, fmt.Sprintf("leads to %s, which %s", e.Value, e.Problem)
	}
	return e
}

// culprit returns the node and the column whose value caused a fault.
func culprit[T dot.Float](g *graph.Graph[T], f plan.Fault) (node, column int) {
	n := &g.Nodes[f.Node]
	switch n.Kind {
	case graph.Pick, graph.Scatter:
		return n.Operands[1], f.Column
	case graph.Lookup:
		return n.Operands[0], f.Column
	case graph.Combine:
		node = n.Operands[1]
	default:
		node = n.Operands[0]
	}
	return node, f.Column / (n.Width / g.Nodes[node].Width)
}

func faultyValue[T dot.Float](f plan.Fault) string {
	switch {
	case f.IsText:
		return fmt.Sprintf("%.80q", f.Text)
	case f.IsInteger:
		return strconv.FormatInt(f.Integer, 10)
	}
	return formatFloat(T(f.Value))
}

// formatFloat writes a whole number in full, as an id would be.
func formatFloat[T dot.Float](x T) string {
	if x > -1e18 && x < 1e18 && T(int64(x)) == x {
		return strconv.FormatInt(int64(x), 10)
	}
	return fmt.Sprint(x)
}

func givenValue[T dot.Float](c plan.Column, row, column int) string {
	i := row*c.Stride + column
	switch c.Type {
	case graph.Int:
		return strconv.FormatInt(unsafe.Slice((*int64)(c.First), i+1)[i], 10)
	case graph.Bool:
		return strconv.FormatBool(unsafe.Slice((*bool)(c.First), i+1)[i])
	case graph.Text:
		return fmt.Sprintf("%.80q", unsafe.Slice((*string)(c.First), i+1)[i])
	}
	return formatFloat(unsafe.Slice((*T)(c.First), i+1)[i])
}
