package sample

import (
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/forward"
)

// shop reads two columns of ids from the halves of one table, and a city that it must know.
func shop() (*forward.Network[float32], error) {
	g := forward.NewGraphOf[float32](
		forward.Field{Name: "ids", Width: 2, Type: forward.Int},
		forward.Field{Name: "city", Width: 1, Type: forward.Text},
		forward.Field{Name: "price", Width: 1})
	table := make([]float32, 100)
	rows := g.Combine(forward.Add, g.Field("ids"), g.Integers(0, 50))
	features := g.Concat(g.Lookup(rows, table, 1), g.Encode(g.Field("city"), []string{"Oslo", "Lima", "Pune"}, true), g.Field("price"))
	return g.BuildOutputs([]forward.Output{{Name: "features", Value: features}, {Name: "rows", Value: rows}})
}

func TestRowsCoverWhatTheModelKnows(t *testing.T) {
	net, err := shop()
	if err != nil {
		t.Fatal(err)
	}
	rows, err := Rows(net, 1000, 1)
	if err != nil {
		t.Fatal(err)
	}
	for column, want := range []int{100, 50, 3, 1000} {
		seen := map[Value]bool{}
		for _, row := range rows {
			seen[slices.Concat(row...)[column]] = true
		}
		if len(seen) != want {
			t.Errorf("column %d has %d different values, want %d", column, len(seen), want)
		}
	}
}

func TestAModelThatAcceptsNothingIsAnError(t *testing.T) {
	g := forward.NewGraphOf[float32](forward.Field{Name: "n", Width: 1, Type: forward.Int})
	n := g.Field("n")
	net, err := g.Build(g.Combine(forward.Div, n, g.Combine(forward.Sub, n, n)))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Rows(net, 1, 1); err == nil || !strings.Contains(err.Error(), "cannot divide") {
		t.Errorf("got error %v", err)
	}
}

func TestLengthsSuitTheModel(t *testing.T) {
	for _, c := range []struct{ positions, window int }{{5, 1}, {1000, 100}} {
		g := forward.NewGraphOf[float32](forward.Field{Name: "x", Width: 1, Axis: "steps"}, forward.Field{Name: "attention_mask", Width: 1, Axis: "steps"})
		x := g.Concat(g.Field("x"), g.Field("attention_mask"), g.Lookup(g.Positions(g.Field("x")), make([]float32, c.positions), 1))
		net, err := g.Build(g.Windows(x, forward.Window{Size: c.window}))
		if err != nil {
			t.Fatal(err)
		}
		rows, err := Rows(net, 20, 1)
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			if n := len(row[0]); n < c.window || n > c.positions || len(row[1]) != n || row[1][0].Float != 1 {
				t.Fatalf("%+v: got %v", c, row)
			}
		}
	}
}
