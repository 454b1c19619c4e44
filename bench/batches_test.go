package bench

import (
	"slices"
	"testing"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/onnx"
)

func TestSharedInputsAreGivenAndCountedOnce(t *testing.T) {
	model, err := onnx.Load[float32]("../testdata/production/rec_one_user/model.onnx")
	if err != nil {
		t.Fatal(err)
	}
	shared, err := sharedInputs(structure(model.Network), nil)
	if user := model.InputFields[0].Name; err != nil || !slices.Equal(shared, []string{user}) {
		t.Fatalf("got %q, %v, want %q", shared, err, user)
	}
	batches, err := typedBatches(model.Network, 10, shared)
	if err != nil {
		t.Fatal(err)
	}
	for i, rows := range []int{1, 10} {
		if name, _, length := network.Describe(batches[0][i]); length != rows*model.InputFields[i].Width {
			t.Errorf("%s has %d elements, want %d rows", name, length, rows)
		}
	}
	for _, asked := range []string{"nobody", model.InputFields[1].Name} {
		if _, err := sharedInputs(structure(model.Network), []string{asked}); err == nil {
			t.Errorf("%q can be shared", asked)
		}
	}
}

func TestWorkIsCountedByStepsAndSharing(t *testing.T) {
	g := forward.NewGraphOf[float32](forward.Field{Name: "history", Width: 2, Axis: "steps"}, forward.Field{Name: "item", Width: 1})
	steps := g.Dense(g.Field("history"), forward.Layer[float32]{In: 2, Out: 1, Weights: []float32{1, 2}})
	net, err := g.Build(g.Combine(forward.Mul, steps, g.Field("item")))
	if err != nil {
		t.Fatal(err)
	}
	for _, shared := range [][]string{nil, {"history"}} {
		batches, err := typedBatches(net, 3, shared)
		if err != nil {
			t.Fatal(err)
		}
		_, _, values := network.Describe(batches[0][0])
		given, all := float64(values/2), float64(values/2*[]int{1, 3}[len(shared)])
		f, err := networkLineup([]*forward.Network[float32]{net}, 3, 0, shared)
		if err != nil || f.flops != 4*given+all || len(f.contenders[0].Out) != int(all) || f.contenders[0].Loop(1) != nil {
			t.Errorf("sharing %v of %v steps gives %v FLOPs, %v", shared, given, f.flops, err)
		}
	}
}
