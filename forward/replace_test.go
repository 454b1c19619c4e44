package forward

import (
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

// A recipe is what one training of a model may do differently from another.
type recipe struct {
	seed, rows      int
	input           string
	cities, classes []string
	activation      Activation
	epsilon         float32
	buckets         int64
	option          Option
}

func (r recipe) network(t *testing.T) *Network[float32] {
	t.Helper()
	g := NewGraphOf[float32](Field{Name: r.input, Width: 1, Type: Text}, Field{Name: "id", Width: 1, Type: Int})
	city := g.Lookup(g.Encode(g.Field(r.input), r.cities, true), testkit.Values[float32](r.seed, 64*len(r.cities)), 64)
	item := g.Lookup(g.Combine(Mod, g.Field("id"), g.Integers(r.buckets)), testkit.Values[float32](r.seed+1, 64*r.rows), 64)
	hidden := g.Dense(g.Standardize(g.Concat(city, item), 128, r.epsilon),
		Layer[float32]{In: 128, Out: 64, Weights: testkit.Values[float32](r.seed+2, 128*64), Activation: r.activation})
	scores := g.Combine(Div, g.Slice(hidden, 0, 2), g.Constant(float32(r.seed)))
	n, err := g.BuildOutputs([]Output{{"scores", scores, r.classes}}, r.option)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestReplace(t *testing.T) {
	first := recipe{1, 5, "city", []string{"Oslo", "Lima"}, []string{"no", "yes"}, Tanh, 1e-5, 5, WithQuantization(Int8)}
	scoresOf := func(n *Network[float32]) []float32 {
		out := make([]float32, 2)
		if err := n.RunFields([]Data{Floats("scores", out)}, []Data{Strings("city", []string{"Lima"}), Ints("id", []int64{9})}); err != nil {
			t.Fatal(err)
		}
		return out
	}
	serving := first.network(t)
	before := scoresOf(serving)
	for message, change := range map[string]func(*recipe){
		`inputs are "town" (1 text)`:     func(r *recipe) { r.input = "town" },
		"other categories":               func(r *recipe) { r.cities = []string{"Lima", "Oslo"} },
		"other classes":                  func(r *recipe) { r.classes = []string{"yes", "no"} },
		"is 6×64, not 5×64":              func(r *recipe) { r.rows = 6 },
		"not a weight, has other values": func(r *recipe) { r.buckets = 4 },
		"is relu, not tanh":              func(r *recipe) { r.activation = ReLU },
		"other operations":               func(r *recipe) { r.epsilon = 1e-3 },
		"quantization is none, not int8": func(r *recipe) { r.option = WithThreads(1) },
	} {
		next := first
		next.seed = 7
		change(&next)
		wantMention(t, serving.Replace(next.network(t)), message)
	}
	wantMention(t, serving.Replace(nil), "neither built nor loaded")
	wantSameBits(t, "after errors", scoresOf(serving), before)

	first.seed = 7
	next := first.network(t)
	want := scoresOf(next)
	weights, _ := next.Weights()
	if err := serving.Replace(next); err != nil {
		t.Fatal(err)
	}
	if err := next.SetWeights(make([]float32, len(weights))); err != nil {
		t.Fatal(err)
	}
	wantSameBits(t, "after Replace", scoresOf(serving), want)

	if best := dot.Paths()[0]; best != dot.Generic {
		layers := seededLayers[float32]([]int{2, 2}, ReLU, ReLU)
		wantMention(t, newStack(t, layers, WithPath(best)).Replace(newStack(t, layers, WithPath(dot.Generic))), "runs on generic")
	}
}
