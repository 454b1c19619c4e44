// Package sample makes up rows of input that a network accepts.
package sample

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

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

// A domain holds the values that a column may have. The zero value is the standard normal ones.
type domain struct {
	categories []Value
	limit      int64 // of whole numbers from 0
}

func (d domain) draw(random *rand.Rand) Value {
	switch {
	case len(d.categories) > 0:
		return d.categories[random.IntN(len(d.categories))]
	case d.limit > 0:
		return whole(random.Int64N(d.limit))
	}
	return Value{Float: random.NormFloat64()}
}

// domains returns that of each column in a row of input, from the tables and categories that read it.
func domains[T dot.Float](g *graph.Graph[T]) []domain {
	var all []domain
	for _, in := range g.Inputs {
		limit := map[graph.Type]int64{graph.Bool: 2, graph.Int: 10}[in.Type]
		all = append(all, slices.Repeat([]domain{{limit: limit}}, in.Width)...)
	}
	for _, n := range g.Nodes {
		if n.Kind != graph.Lookup && n.Kind != graph.Encode {
			continue
		}
		p := &g.Parameters[n.Parameter]
		d := domain{limit: int64(p.Rows)}
		if n.Kind == graph.Encode {
			d = domain{categories: categories(g, p)}
		}
		for i := range g.Nodes[n.Operands[0]].Width {
			// Nodes are in order, so an encoder is met before the table that its result indexes.
			if input, column, ok := g.Origin(n.Operands[0], 0, i); ok && all[g.Inputs[input].Offset+column].categories == nil {
				all[g.Inputs[input].Offset+column] = d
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

// Rows returns count rows that the network accepts. Floats are standard normal,
// and ids and categories are drawn evenly from those that it knows.
func Rows[T dot.Float](net *forward.Network[T], count int, seed uint64) ([][]Value, error) {
	signature, columns := net.Signature(), domains((*network.Network[T])(net).Structure())
	inputs, out := signature.Inputs, Data[T](signature.Outputs, [][]Value{make([]Value, net.Outputs())})
	random := rand.New(rand.NewPCG(seed, 0))
	rows := make([][]Value, count)
	for r := range rows {
		row := make([]Value, len(columns))
		for attempt := 0; ; attempt++ {
			for i, d := range columns {
				row[i] = d.draw(random)
			}
			err := net.RunFields(out, Data[T](inputs, [][]Value{row}))
			if err == nil {
				break
			}
			fault, ok := errors.AsType[*forward.RowError](err)
			if !ok || attempt > 100+20*len(columns) {
				return nil, fmt.Errorf("cannot make up an input that the model accepts: %w", err)
			}
			// Where a column is added to an offset, its ids end before the table does.
			if i := slices.IndexFunc(inputs, func(f forward.Field) bool { return f.Name == fault.Field }); i >= 0 {
				if column := inputs[i].Offset + fault.Column; row[column].Integer > 0 {
					columns[column].limit = row[column].Integer
				}
			}
		}
		rows[r] = row
	}
	return rows, nil
}

// Data lays rows out for RunFields.
func Data[T dot.Float](fields []forward.Field, rows [][]Value) []forward.Data {
	data := make([]forward.Data, len(fields))
	for i, f := range fields {
		switch f.Type {
		case forward.Float:
			data[i] = forward.Floats(f.Name, elements(f, rows, func(v Value) T { return T(v.Float) }))
		case forward.Text:
			data[i] = forward.Strings(f.Name, elements(f, rows, func(v Value) string { return v.Text }))
		default:
			data[i] = forward.Ints(f.Name, elements(f, rows, func(v Value) int64 { return v.Integer }))
		}
	}
	return data
}

func elements[E any](f forward.Field, rows [][]Value, convert func(Value) E) []E {
	all := make([]E, 0, len(rows)*f.Width)
	for _, row := range rows {
		for _, v := range row[f.Offset:][:f.Width] {
			all = append(all, convert(v))
		}
	}
	return all
}
