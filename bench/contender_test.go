package bench

import (
	"testing"
	"time"

	"github.com/fastforward/fastforward/forward"
)

func towns(opts ...forward.Option) (*forward.Network[float32], error) {
	g := forward.NewGraphOf[float32](forward.Field{Name: "id", Width: 1, Type: forward.Int}, forward.Field{Name: "town", Width: 1, Type: forward.Text})
	features := g.Concat(g.Lookup(g.Field("id"), []float32{1, 2, 3}, 1), g.Encode(g.Field("town"), []string{"Oslo", "Lima"}, true))
	return g.BuildOutputs([]forward.Output{{Name: "features", Value: features}, {Name: "same id", Value: g.Field("id")}}, opts...)
}

func TestModelTimesIdsAndText(t *testing.T) {
	r, err := Model("towns", towns, Options{Rows: []int{1, typedRows + 1}, Threads: 1, Budget: time.Millisecond})
	if err != nil || len(r.cases) != 2 {
		t.Fatalf("got %v and error %v", r, err)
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
