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

// wholeField is the Column of an error in a row's length.
const wholeField = -1

// TooShort starts the Problem of a row that needs more steps. Package sample then makes up longer ones.
const TooShort = "is too short"

// PublishRowError gives an error the type that callers know. Package forward sets it to its own.
var PublishRowError = func(e *RowError) error { return e }

func (e *RowError) Error() string {
	switch {
	case e.Field == "":
		return fmt.Sprintf("row %d: %s %s", e.Row, e.Value, e.Problem)
	case e.Column == wholeField:
		return fmt.Sprintf("row %d, %s: %s %s", e.Row, e.Field, e.Value, e.Problem)
	}
	return fmt.Sprintf("row %d, %s[%d]: %s %s", e.Row, e.Field, e.Column, e.Value, e.Problem)
}

// explain puts a fault in the caller's terms.
func (n *Network[T]) explain(caller *caller[T], f plan.Fault) *RowError {
	g, c := n.program.Graph, &caller.call
	e := &RowError{Row: f.Row, Column: f.Column, Value: faultyValue[T](f)}
	switch f.Problem {
	case plan.InexactInput:
		e.Field, e.Problem = g.Inputs[f.Node].Name, "is not a whole number"
		e.Column += f.Step * g.Inputs[f.Node].Width
		if f.Value >= 1<<24 || f.Value <= -1<<24 {
			e.Problem = fmt.Sprintf("is not an integer that a %T holds for certain: give it to RunFields as an int64", T(0))
		}
		return e
	case plan.InexactOutput:
		e.Field, e.Problem = g.Outputs[f.Node].Name, fmt.Sprintf("does not fit a slice of type %v", c.Out[f.Node].Type)
		if e.Column += f.Step * g.Outputs[f.Node].Width; c.Out[f.Node].Type == graph.Float {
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
	cause, isAssertion := g.Assertion(&g.Nodes[f.Node])
	if isAssertion {
		e.Value, e.Problem = "the input", "leads to "+cause
	}
	node, column := culprit(g, f)
	input, column, ok := g.Origin(node, f.Step, column)
	if !ok || g.Nodes[node].Domain.IsPairs() {
		n.blameLength(caller, e, f, node)
		return e
	}
	port, given := &g.Inputs[input], c.In[input]
	e.Field, e.Column = port.Name, column
	first := f.Row * given.Stride
	if axis := g.Nodes[port.Node].Domain.Inner; axis != 0 {
		run := port.Width / port.Runs
		e.Column, first = (column/run*caller.length(axis, f.Row)+f.Step)*run+column%run, c.Starts[axis][f.Row]*given.Stride
	}
	if value := givenValue[T](given, first+e.Column); isAssertion {
		e.Value = value
	} else if value != e.Value {
		e.Value, e.Problem = value, fmt.Sprintf("leads to %s, which %s", e.Value, e.Problem)
	}
	return e
}

// blameLength explains a fault that no single element of the input has caused. That
// of a step which a row lacks, or of a position outside its table, is in the row's length.
func (n *Network[T]) blameLength(c *caller[T], e *RowError, f plan.Fault, culprit int) {
	g := n.program.Graph
	at, axis, problem := &g.Nodes[f.Node], graph.Axis(0), ""
	switch {
	case at.Kind == graph.TakeSteps:
		axis, problem = g.Nodes[at.Operands[0]].Domain.Inner, TooShort+": the model reads step "+e.Value
	case f.Problem == plan.Outside && g.CountsSteps(culprit):
		axis, problem = at.Domain.Inner, fmt.Sprintf("is too long: it leads to position %s in a table of %d", e.Value, f.Size)
	}
	if axis = g.GivenAxis(axis); axis == 0 {
		e.Column = 0
		return
	}
	e.Field, e.Column, e.Value, e.Problem = n.inputAlong(axis), wholeField, fmt.Sprint("a length of ", c.length(axis, f.Row)), problem
}

// culprit returns the node and the column whose value caused a fault.
func culprit[T dot.Float](g *graph.Graph[T], f plan.Fault) (node, column int) {
	n := &g.Nodes[f.Node]
	switch n.Kind {
	case graph.Pick, graph.Scatter, graph.TakeSteps:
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

func givenValue[T dot.Float](c plan.Column, i int) string {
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
