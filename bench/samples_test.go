package bench

import (
	"strings"
	"testing"
	"time"

	"github.com/fastforward/fastforward/forward"
)

// shop reads two columns of ids from the halves of one table, and a city that it must know.
func shop(opts ...forward.Option) (*forward.Network[float32], error) {
	g := forward.NewGraphOf[float32](
		forward.Field{Name: "ids", Width: 2, Type: forward.Int},
		forward.Field{Name: "city", Width: 1, Type: forward.Text},
		forward.Field{Name: "price", Width: 1})
	table, _ := Vectors[float32](100)
	rows := g.Combine(forward.Add, g.Field("ids"), g.Integers(0, 50))
	features := g.Concat(g.Lookup(rows, table, 1), g.Encode(g.Field("city"), []string{"Oslo", "Lima", "Pune"}, true), g.Field("price"))
	return g.BuildOutputs([]forward.Output{{Name: "features", Value: features}, {Name: "rows", Value: rows}}, opts...)
}

func TestValidRowsCoverWhatTheModelKnows(t *testing.T) {
	net, err := shop()
	if err != nil {
		t.Fatal(err)
	}
	rows, err := validRows(net, 1000)
	if err != nil {
		t.Fatal(err)
	}
	for column, want := range []int{100, 50, 3, 1000} {
		seen := map[value]bool{}
		for _, row := range rows {
			seen[row[column]] = true
		}
		if len(seen) != want {
			t.Errorf("column %d has %d different values, want %d", column, len(seen), want)
		}
	}
}

func TestModelTimesIdsAndText(t *testing.T) {
	r, err := Model("shop", shop, Options{Rows: []int{1, typedRows + 1}, Threads: 1, Budget: time.Millisecond})
	if err != nil || len(r.cases) != 2 {
		t.Fatalf("got %v and error %v", r, err)
	}
}

func TestAModelThatAcceptsNothingIsAnError(t *testing.T) {
	g := forward.NewGraphOf[float32](forward.Field{Name: "n", Width: 1, Type: forward.Int})
	n := g.Field("n")
	net, err := g.Build(g.Combine(forward.Div, n, g.Combine(forward.Sub, n, n)))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := validRows(net, 1); err == nil || !strings.Contains(err.Error(), "cannot divide") {
		t.Errorf("got error %v", err)
	}
}

func TestChangedIdsCountAsError(t *testing.T) {
	giving := func(ids ...int64) contender[float32] {
		return contender[float32]{Entry: Entry[float32]{Competitor: Competitor{Loop: func(int) error { return nil }}}, integers: ids}
	}
	got, err := inaccuracies([]contender[float32]{giving(1, 2, 3, 4), giving(1, 2, 3, 5)}, 2)
	if err != nil || got[0].String() != "0%" || got[1].String() != "0%, 25% of ids" {
		t.Errorf("got %v and error %v", got, err)
	}
}
