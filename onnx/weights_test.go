package onnx

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// parameters lists a model's weights by name and role.
func parameters(m *Model[float32]) (list []string) {
	for _, p := range (*network.Network[float32])(m.Network).Graph().Parameters {
		if p.Role != graph.Literal {
			list = append(list, p.Name+map[graph.Role]string{graph.Fixed: " fixed"}[p.Role])
		}
	}
	return list
}

func TestWeightsAreSharedAndHaveRoles(t *testing.T) {
	m := func(input ...int64) *sketch {
		return model(20, input...).floats("w", dims{2, 2}, 1, 2, 3, 4).vector("a", 1, 2).vector("b", 3, 4).vector("c", 5, 6).vector("d", 7, 8).scalar("k", 2)
	}
	for name, c := range map[string]struct {
		model *sketch
		want  string
	}{
		"a layer used twice":       {m(batch, 2).op("h = Gemm x w b").op("t = Transpose w").op("v = Identity b").op("y = Gemm h t v"), "w,b"},
		"a table tied to a layer":  {m(batch, 2).input("i", ir.Int64, batch).op("e = Gather w i").op("y = Gemm e w", ir.Int("transB", 1)), "w"},
		"steps":                    {m(batch, 5, 2).ints("steps", 1).op("h = MatMul x w").op("g = Add h b").op("n = LayerNormalization g c d").op("y = ReduceSum n steps"), "w,b,c,d"},
		"features that are scaled": {m(batch, 2).op("s = Mul x a").op("h = MatMul s w").op("g = Mul h c").op("y = Mul g k"), "a fixed,w,c,k fixed"},
		"BatchNorm":                {m(batch, 2).op("y = BatchNormalization x a b c d"), "c fixed,a,b"},
		"PRelu":                    {m(batch, 2).op("y = PRelu x a"), "a"},
		"PRelu with one slope":     {m(batch, 2).op("y = PRelu x k"), "k"},
		"one bias":                 {m(batch, 2).vector("one", 1).op("h = MatMul x a").ints("s", -1, 1).op("r = Reshape h s").op("y = Add r one"), "a,one"},
		"scikit-learn": {m(batch, 2).op("s = ml.Scaler x", floatList("scale", 1, 2)).
			op("y = ml.LinearRegressor s", floatList("coefficients", 1, 2), floatList("intercepts", 3)), "scale fixed,coefficients,intercepts"},
	} {
		if got := strings.Join(parameters(load[float32](t, c.model)), ","); got != c.want {
			t.Errorf("%s has weights %s, want %s", name, got, c.want)
		}
	}
}

func TestWeightsCarryEveryLearnedNumber(t *testing.T) {
	export := func(k float64) *Model[float32] {
		mean := stored("", ir.Float32, dims{2}, k, 2*k)
		return load[float32](t, model(20, batch, 2).floats("w", dims{2, 2}, k, 0, 0, -k).vector("slope", k/8).scalar("log", k).
			op("mean = Constant", ir.TensorAttribute("value", &mean)).op("spread = Constant", ir.Float("value_float", float32(k))).
			op("centered = Sub x mean").op("scaled = Div centered spread").op("h = MatMul scaled w").op("a = PRelu h slope").
			op("temperature = Sqrt log").op("y = Div a temperature"))
	}
	serving := export(1)
	weights, err := export(4).Weights()
	must(t, err)
	must(t, serving.SetWeights(weights))
	checkClose(t, run(t, serving.Network, []float32{10, 16}), row{3, -2}, 0, 0)
}

func TestFusedFormulasLeaveNoWeights(t *testing.T) {
	m := load[float32](t, model(20, batch, 2).scalar("root", math.Sqrt2).scalar("one", 1).scalar("half", 0.5).
		op("a = Div x root").op("b = Erf a").op("c = Add b one").op("d = Mul x c").op("y = Mul d half"))
	if steps := m.Operations(); len(steps) != 1 || steps[0].Name != "gelu" || parameters(m) != nil {
		t.Errorf("GELU runs %v with the weights %q", steps, parameters(m))
	}
}

// A load may copy a table once, out of the file, however many nodes read it.
func TestTableIsCopiedOnce(t *testing.T) {
	const rows, tableBytes = 1 << 20, 1 << 24
	s := typed(ir.Int64, batch, 1).tensor(ir.Tensor{Name: "table", Type: ir.Float32, Dims: dims{rows, 4}, Data: make([]byte, tableBytes)})
	data := s.op("a = Gather table x").op("same = Identity table").op("b = Gather same x").op("y = Mul a b").Encode()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := LoadBytes[float32](data)
	runtime.ReadMemStats(&after)
	must(t, err)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > tableBytes*3/2 {
		t.Errorf("a table of %d bytes took %d to load", tableBytes, allocated)
	}
}

func TestChoosingOutputs(t *testing.T) {
	s := model(9, batch, 2).vector("version", 3).op("best = Neg x").op("noise = RandomNormalLike x").op("sampled = Add best noise").
		returning("version", "sampled", "best")
	_, err := LoadBytes[float32](s.Encode())
	checkError(t, err, "RandomNormalLike", "random", `"version" "best"`)
	if refusal, ok := errors.AsType[*UnsupportedError](err); !ok || !slices.Equal(refusal.Selectable, []string{"version", "best"}) {
		t.Errorf("got %#v", err)
	}
	m, err := LoadBytes[float32](s.Encode(), forward.WithOutputs("best", "version"))
	must(t, err)
	checkClose(t, run(t, m.Network, []float32{1, 2, 3, 4}), row{-1, -2, 3, -3, -4, 3}, 0, 0)
	_, err = LoadBytes[float32](s.Encode(), forward.WithOutputs("worst"))
	checkError(t, err, `no output "worst"`, `"sampled"`)

	m, err = LoadBytes[float32](classifier().returning("label", "p").Encode(), forward.WithOutputs("label"))
	must(t, err)
	if got := m.Label(run(t, m.Network, []float32{1, 3, 2})); got != "20" {
		t.Errorf("the label alone is %q", got)
	}
}
