package bench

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

// A value is one element of a row, in the form that each type of field takes.
type value struct {
	float   float64
	integer int64
	text    string
}

func whole(n int64) value { return value{float: float64(n), integer: n} }

// A domain holds the values that a column may have. The zero value is the standard normal ones.
type domain struct {
	categories []value
	limit      int64 // of whole numbers from 0
}

func (d domain) draw(random *rand.Rand) value {
	switch {
	case len(d.categories) > 0:
		return d.categories[random.IntN(len(d.categories))]
	case d.limit > 0:
		return whole(random.Int64N(d.limit))
	}
	return value{float: random.NormFloat64()}
}

func structure[T dot.Float](net *forward.Network[T]) *graph.Graph[T] {
	return (*network.Network[T])(net).Structure()
}

// takesAnyFloats reports whether Run suits the network, with any numbers as input.
func takesAnyFloats[T dot.Float](g *graph.Graph[T]) bool {
	return !slices.ContainsFunc(slices.Concat(g.Inputs, g.Outputs), func(p graph.Port) bool { return p.Type != graph.Float }) &&
		!slices.ContainsFunc(g.Nodes, func(n graph.Node) bool {
			return n.Type != graph.Float || n.Kind == graph.Lookup || n.Kind == graph.Encode
		})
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
			if input, column, ok := g.Origin(n.Operands[0], i); ok && all[g.Inputs[input].Offset+column].categories == nil {
				all[g.Inputs[input].Offset+column] = d
			}
		}
	}
	return all
}

func categories[T dot.Float](g *graph.Graph[T], p *graph.Parameter[T]) []value {
	var values []value
	for _, x := range p.Floats {
		values = append(values, value{float: float64(x), integer: int64(x)})
	}
	for _, n := range p.Ints {
		v := whole(n)
		if p.Type == graph.Text {
			v.text = g.Texts[n]
		}
		values = append(values, v)
	}
	return values
}

// validRows returns count seeded rows that the network accepts.
func validRows[T dot.Float](net *forward.Network[T], count int) ([][]value, error) {
	inputs, columns := net.Signature().Inputs, domains(structure(net))
	random, out := rand.New(rand.NewPCG(inputSeed, 0)), newResults(net, 1).data
	rows := make([][]value, count)
	for r := range rows {
		row := make([]value, len(columns))
		for attempt := 0; ; attempt++ {
			for i, d := range columns {
				row[i] = d.draw(random)
			}
			err := net.RunFields(out, asData[T](inputs, [][]value{row}))
			if err == nil {
				break
			}
			fault, ok := errors.AsType[*forward.RowError](err)
			if !ok || attempt > 100+20*len(columns) {
				return nil, fmt.Errorf("cannot make up an input that the model accepts: %w", err)
			}
			// Where a column is added to an offset, its ids end before the table does.
			if i := slices.IndexFunc(inputs, func(f forward.Field) bool { return f.Name == fault.Field }); i >= 0 {
				if column := inputs[i].Offset + fault.Column; row[column].integer > 0 {
					columns[column].limit = row[column].integer
				}
			}
		}
		rows[r] = row
	}
	return rows, nil
}

// asData lays rows out for RunFields.
func asData[T dot.Float](fields []forward.Field, rows [][]value) []forward.Data {
	data := make([]forward.Data, len(fields))
	for i, f := range fields {
		switch f.Type {
		case forward.Float:
			data[i] = forward.Floats(f.Name, elements(f, rows, func(v value) T { return T(v.float) }))
		case forward.Text:
			data[i] = forward.Strings(f.Name, elements(f, rows, func(v value) string { return v.text }))
		default:
			data[i] = forward.Ints(f.Name, elements(f, rows, func(v value) int64 { return v.integer }))
		}
	}
	return data
}

func elements[E any](f forward.Field, rows [][]value, convert func(value) E) []E {
	all := make([]E, 0, len(rows)*f.Width)
	for _, row := range rows {
		for _, v := range row[f.Offset:][:f.Width] {
			all = append(all, convert(v))
		}
	}
	return all
}
