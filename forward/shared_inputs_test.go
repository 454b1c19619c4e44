package forward

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/fastforward/fastforward/internal/testkit"
)

const towerWidth = 64

// twoTowers scores a user and an item through layers, pairs of vectors and a search.
func twoTowers(t *testing.T, opts ...Option) *Network[float32] {
	t.Helper()
	g := NewGraphOf[float32](Field{Name: "user", Width: towerWidth}, Field{Name: "item", Width: towerWidth})
	layers := seededLayers[float32]([]int{towerWidth, towerWidth, towerWidth, 2100}, GELU, Identity)
	user, item := g.Dense(g.Dense(g.Field("user"), layers[0]), layers[1]), g.Dense(g.Field("item"), layers[1])
	var turned []int
	for i := range towerWidth {
		turned = append(turned, (i+8)%towerWidth)
	}
	pairs := g.Reduce(Sum, g.Combine(Mul, g.Gather(user, turned), item), 8)
	best, positions := g.TopK(g.Dense(g.Combine(Add, g.Standardize(user, towerWidth, 1e-5), item), layers[2]), 2)
	n, err := g.Build(g.Concat(pairs, g.Products(user, item, 32), best, positions), append(opts, WithPath(testkit.Paths(t)[0]))...)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// towerCalls returns a call for each number of rows and each choice of inputs
// to share. A call reports whether it gave the bits of its rows run one by one.
func towerCalls(t *testing.T, n *Network[float32], batches []int) (calls []func() error) {
	for _, rows := range batches {
		for _, given := range [][2]int{{rows, rows}, {1, rows}, {rows, 1}, {1, 1}} {
			users, items := testkit.Values[float32](1, given[0]*towerWidth), testkit.Values[float32](2, given[1]*towerWidth)
			var want []float32
			for r := range rows {
				user, item := users[r%given[0]*towerWidth:][:towerWidth], items[r%given[1]*towerWidth:][:towerWidth]
				want = append(want, outputOf(t, n, slices.Concat(user, item))...)
			}
			got := make([]float32, len(want))
			calls = append(calls, func() error {
				clear(got)
				if err := n.RunFields([]Data{Floats("output", got)}, []Data{Floats("user", users), Floats("item", items)}); err != nil {
					return err
				}
				if !slices.Equal(got, want) {
					return fmt.Errorf("%d rows from %v: %w", rows, given, testkit.SameBits(got, want))
				}
				return nil
			})
		}
	}
	return calls
}

func TestSharedInputsChangeNoBitAndAllocateNothing(t *testing.T) {
	batches := []int{2, 7, 70, 300}
	if testing.Short() {
		batches = batches[:2]
	}
	for _, q := range []Quantization{0, Int16, Int8} {
		calls := towerCalls(t, twoTowers(t, WithQuantization(q), WithThreads(2)), batches)
		var atOnce sync.WaitGroup // each pattern is planned while others run
		check := func(call func() error) {
			if err := call(); err != nil {
				t.Errorf("%v: %v", q, err)
			}
		}
		for _, call := range calls {
			atOnce.Go(func() { check(call) })
		}
		atOnce.Wait()
		if count := testkit.Allocations(1, func() {
			for _, call := range calls {
				check(call)
			}
		}); count > 0 {
			t.Errorf("%v: %d allocations", q, count)
		}
	}
}
