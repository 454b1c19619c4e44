// Package sample makes up rows of input that a network accepts.
package sample

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

// A Value is one element of a row, in the form that each type of field takes.
type Value struct {
	Float   float64
	Integer int64
	Text    string
}

func whole(n int64) Value { return Value{Float: float64(n), Integer: n} }

// A distribution says which values a column may have. The zero value is the standard normal one.
type distribution struct {
	categories []Value
	limit      int64 // of whole numbers from 0
}

func (d distribution) draw(random *rand.Rand) Value {
	switch {
	case len(d.categories) > 0:
		return d.categories[random.IntN(len(d.categories))]
	case d.limit > 0:
		return whole(random.Int64N(d.limit))
	}
	return Value{Float: random.NormFloat64()}
}

// distributions returns that of each column of each input, from the tables and categories that read it.
func distributions[T dot.Float](g *graph.Graph[T]) [][]distribution {
	all := make([][]distribution, len(g.Inputs))
	for i, in := range g.Inputs {
		d := distribution{limit: map[graph.Type]int64{graph.Bool: 2, graph.Int: 10}[in.Type]}
		if in.Type != graph.Bool && strings.HasSuffix(in.Name, "attention_mask") { // other numbers would overflow
			d.categories = []Value{whole(1)}
		}
		all[i] = slices.Repeat([]distribution{d}, in.Width)
	}
	for _, n := range g.Nodes {
		if n.Kind != graph.Lookup && n.Kind != graph.Encode {
			continue
		}
		p := &g.Parameters[n.Parameter]
		d := distribution{limit: int64(p.Rows)}
		if n.Kind == graph.Encode {
			d = distribution{categories: categories(g, p)}
		}
		for i := range g.Nodes[n.Operands[0]].Width {
			// Nodes are in order, so an encoder is met before the table that its result indexes.
			if input, column, ok := g.Origin(n.Operands[0], 0, i); ok && all[input][column].categories == nil {
				all[input][column] = d
			}
		}
	}
	return all
}

func categories[T dot.Float](g *graph.Graph[T], p *graph.Parameter[T]) []Value {
	var values []Value
	for _, x := range p.Floats {
		values = append(values, Value{Float: float64(x), Integer: int64(x)})
	}
	for _, n := range p.Ints {
		v := whole(n)
		if p.Type == graph.Text {
			v.Text = g.Texts[n]
		}
		values = append(values, v)
	}
	return values
}

// A Row holds the elements of each input.
type Row [][]Value

// The lengths of a row along each open axis, where the network allows them: those of a sentence.
const fewestSteps, mostSteps = 8, 64

// A maker narrows its choices whenever the network refuses a row.
type maker struct {
	inputs            []graph.Port
	columns           [][]distribution
	shortest, longest int
	random            *rand.Rand
}

// Rows returns count rows that the network accepts. Floats are standard normal,
// and ids and categories are drawn evenly from those that it knows.
func Rows[T dot.Float](net *forward.Network[T], count int, seed uint64) ([]Row, error) {
	inner := (*network.Network[T])(net)
	m := maker{inner.Structure().Inputs, distributions(inner.Structure()), fewestSteps, mostSteps, rand.New(rand.NewPCG(seed, 0))}
	rows, inputs := make([]Row, 0, count), net.Signature().Inputs
	for refusals := 0; len(rows) < count; {
		row := m.draw()
		in := Data[T](inputs, []Row{row})
		out, err := network.NewOutputs(inner, network.AsData(in))
		if err == nil {
			err = inner.RunFields(out, network.AsData(in))
		}
		if err == nil {
			rows, refusals = append(rows, row), 0
			continue
		}
		fault, ok := errors.AsType[*forward.RowError](err)
		if refusals++; !ok || refusals > 100+20*net.Inputs() {
			return nil, fmt.Errorf("cannot make up an input that the model accepts: %w", err)
		}
		m.avoid(fault, row)
	}
	return rows, nil
}

func (m *maker) draw() Row {
	row, lengths := make(Row, len(m.inputs)), map[string]int{"": 1}
	for i, f := range m.inputs {
		if _, known := lengths[f.Axis]; !known {
			lengths[f.Axis] = m.shortest + m.random.IntN(m.longest-m.shortest+1)
		}
		row[i] = make([]Value, lengths[f.Axis]*f.Width)
		for j := range row[i] {
			row[i][j] = m.columns[i][f.ColumnOf(j, len(row[i]))].draw(m.random)
		}
	}
	return row
}

// avoid narrows the lengths or the ids, so that the fault in row is less likely to recur.
func (m *maker) avoid(fault *forward.RowError, row Row) {
	i := slices.IndexFunc(m.inputs, func(f graph.Port) bool { return f.Name == fault.Field })
	switch {
	case strings.HasPrefix(fault.Problem, network.TooShort):
		m.shortest = min(2*m.shortest, 1<<16)
		m.longest = max(m.longest, m.shortest)
	case i < 0 || fault.Column < 0: // such as a position beyond its table
		m.longest = max(m.longest*3/4, 1)
		m.shortest = min(m.shortest, m.longest)
	case fault.Column < len(row[i]) && row[i][fault.Column].Integer > 0:
		// Where a column is added to an offset, its ids end before the table does.
		m.columns[i][m.inputs[i].ColumnOf(fault.Column, len(row[i]))].limit = row[i][fault.Column].Integer
	}
}

// Data lays rows out for RunFields.
func Data[T dot.Float](fields []forward.Field, rows []Row) []forward.Data {
	data := make([]forward.Data, len(fields))
	for i, f := range fields {
		switch f.Type {
		case forward.Float:
			data[i] = forward.Floats(f.Name, elements(i, rows, func(v Value) T { return T(v.Float) }))
		case forward.Text:
			data[i] = forward.Strings(f.Name, elements(i, rows, func(v Value) string { return v.Text }))
		default:
			data[i] = forward.Ints(f.Name, elements(i, rows, func(v Value) int64 { return v.Integer }))
		}
		if f.Axis != "" {
			lengths := make([]int, len(rows))
			for r, row := range rows {
				lengths[r] = len(row[i]) / f.Width
			}
			data[i] = data[i].WithLengths(lengths)
		}
	}
	return data
}

func elements[E any](field int, rows []Row, convert func(Value) E) []E {
	all := make([]E, 0, len(rows)*len(rows[0][field]))
	for _, row := range rows {
		for _, v := range row[field] {
			all = append(all, convert(v))
		}
	}
	return all
}
