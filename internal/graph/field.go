package graph

import (
	"fmt"
	"slices"
	"strings"
)

// A Type is what the elements of a field, a node or a parameter are.
type Type uint8

// The types. Only a field can be Bool: nodes hold truth as the floats 1 and 0.
const (
	Float Type = iota // the type that the network computes in
	Int               // int64, which wraps around
	Bool
	Text
)

// String returns "float", "int", "bool" or "text".
func (t Type) String() string {
	if t > Text {
		return fmt.Sprintf("Type(%d)", t)
	}
	return [...]string{Float: "float", Int: "int", Bool: "bool", Text: "text"}[t]
}

// A Field is a named input or output. Package forward documents it.
type Field struct {
	Name          string
	Offset, Width int
	Type          Type
	FillsGaps     bool

	Axis, InnerAxis string
	Runs            int
}

// setAxes names the axes of a port after the domain of its node.
func (g *Graph[T]) setAxes(p *Port, runs int) {
	if p.Axis, p.InnerAxis = g.AxisNames(g.Nodes[p.Node].Domain); p.Axis != "" {
		p.Runs = max(runs, 1)
	}
}

// AxisNames returns the names of a domain's axes, from the outer to the inner, and "" for those that it lacks.
func (g *Graph[T]) AxisNames(d Domain) (first, second string) {
	switch {
	case d.IsPairs():
		return g.Axis(d.Outer).Name, g.Axis(d.Inner).Name
	case !d.IsRow():
		return g.Axis(d.Inner).Name, ""
	}
	return "", ""
}

// ColumnOf returns which of the Width elements of a step is at an index in a row of some size.
func (f Field) ColumnOf(index, size int) int {
	runs := max(f.Runs, 1)
	return index/(size/runs)*(f.Width/runs) + index%(f.Width/runs)
}

// RowWidth returns the width of a row that holds the ports side by side.
func RowWidth(ports []Port) int {
	last := ports[len(ports)-1]
	return last.Offset + last.Width
}

// Names lists the names of ports for an error message.
func Names(ports []Port) string {
	names := make([]string, len(ports))
	for i, p := range ports {
		names[i] = fmt.Sprintf("%.80q", p.Name)
	}
	return strings.Join(names, ", ")
}

// IndexByName returns where each name first occurs among the ports.
func IndexByName(ports []Port) map[string]int {
	index := make(map[string]int, len(ports))
	for i, p := range slices.Backward(ports) {
		index[p.Name] = i
	}
	return index
}

// sideBySide sets the offsets of ports.
func sideBySide(ports []Port) {
	offset := 0
	for i := range ports {
		ports[i].Offset, offset = offset, offset+ports[i].Width
	}
}
