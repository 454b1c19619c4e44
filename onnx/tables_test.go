package onnx

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/testkit"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// tableFormats lists the formats of a model's narrow tables.
func tableFormats(m *Model[float32]) string {
	var formats []string
	for _, p := range (*network.Network[float32])(m.Network).NarrowGraph().Parameters {
		if p.Narrow != nil {
			formats = append(formats, p.Narrow.Format.String())
		}
	}
	return strings.Join(formats, " ")
}

// A tableCase is a table of 3 rows of 2, which a model looks up.
type tableCase struct {
	model         *sketch
	format, steps string
	values        []float32
}

func tableCases() map[string]tableCase {
	levels := []float64{0, 1, 100, 127, 3, 64}
	table := func(elem, zero ir.Type, scales ...float64) *sketch {
		count := dims{int64(len(scales))}
		return model(21, batch).op("id = Cast x", to(ir.Int64)).tensor(stored("t", elem, dims{3, 2}, levels...)).
			floats("s", count, scales...).tensor(stored("z", zero, count, slices.Repeat([]float64{7}, len(scales))...))
	}
	values := func(zero float32, scale func(i int) float32) (values []float32) {
		for i, level := range levels {
			values = append(values, (float32(level)-zero)*scale(i))
		}
		return values
	}
	scales := []float32{0.1, 0.7, -3}
	plain, scaled := values(0, func(int) float32 { return 1 }), values(7, func(int) float32 { return 0.1 })
	clipped := slices.Clone(scaled)
	clipped[0], clipped[1], clipped[4] = 0, 0, 0
	cases := map[string]tableCase{
		"rows have scales": {
			table(ir.Int8, ir.Int8, 0.1, 0.7, -3).op("f = DequantizeLinear t s z", axis(0)).op("y = Gather f id"),
			"int8", "lookup", values(7, func(i int) float32 { return scales[i/2] }),
		},
		"columns have scales": {
			table(ir.Int8, ir.Int8, 0.1, 0.7).op("f = DequantizeLinear t s z").op("y = Gather f id"),
			"", "lookup", values(7, func(i int) float32 { return scales[i%2] }),
		},
		"rounded again to a shorter grid": {
			table(ir.Int8, ir.Int8, 0.1).op("f = DequantizeLinear t s z").op("e = Gather f id").op("q = QuantizeLinear e s").op("y = DequantizeLinear q s"),
			"int8", "lookup div round clip(0,255) mul", clipped,
		},
	}
	for _, elem := range []ir.Type{ir.Float16, ir.BFloat16} {
		cases["cast after "+elem.String()] = tableCase{table(elem, ir.Int8, 1).op("e = Gather t id").op("y = Cast e", to(ir.Float32)), elem.String(), "lookup", plain}
		cases["cast before "+elem.String()] = tableCase{table(elem, ir.Int8, 1).op("f = Cast t", to(ir.Float32)).op("y = Gather f id"), elem.String(), "lookup", plain}
	}
	for _, elem := range []ir.Type{ir.Int8, ir.Uint8, ir.Int16, ir.Uint16} {
		cases["dynamic "+elem.String()] = tableCase{table(elem, elem, 0.1).op("e = Gather t id").op("y = DequantizeLinear e s z"), elem.String(), "lookup", scaled}
		cases["static "+elem.String()] = tableCase{
			table(elem, elem, 0.1).op("f = DequantizeLinear t s z").op("e = Gather f id").op("q = QuantizeLinear e s z").op("y = DequantizeLinear q s z"),
			elem.String(), "lookup", scaled,
		}
	}
	return cases
}

func TestNarrowTables(t *testing.T) {
	for name, c := range tableCases() {
		t.Run(name, func(t *testing.T) {
			m := load[float32](t, c.model)
			must(t, testkit.SameBits(run(t, m.Network, []float32{0, 1, -1}), c.values))
			if tableFormats(m) != c.format || !strings.HasSuffix(steps(m), c.steps) {
				t.Errorf("the table is %q, and the steps are %s", tableFormats(m), steps(m))
			}
			checkClose(t, run(t, load[float64](t, c.model).Network, []float64{0, 1, -1}), converted[float64](c.values), 0, 1e-7)
		})
	}
}

func TestSetWeightsWidensATableOnlyIfItMust(t *testing.T) {
	for _, name := range []string{"cast after float16", "rows have scales"} {
		c := tableCases()[name]
		m := load[float32](t, c.model)
		weights, err := m.Weights()
		must(t, err)
		must(t, testkit.SameBits(weights, c.values))
		for _, format := range []string{c.format, ""} {
			if weights[0] = weights[1]; format == "" {
				weights[0] = math.Pi
			}
			must(t, m.SetWeights(weights))
			if err := testkit.SameBits(run(t, m.Network, []float32{0, 1, 2}), weights); err != nil || tableFormats(m) != format {
				t.Errorf("%s: the table is %q, want %q: %v", name, tableFormats(m), format, err)
			}
		}
		weights[0] = float32(math.NaN())
		checkError(t, m.SetWeights(weights), "NaN")
	}
}

// The file is large enough to be mapped, so any number that is left in it faults.
func TestAModelOutlivesItsMappedFile(t *testing.T) {
	const rows, columns = 1000, 600 // longer than a fetch in a batch
	values := make([]float64, rows*columns)
	for i := range values {
		values[i] = float64(i % 2039)
	}
	s := model(21, batch).op("id = Cast x", to(ir.Int64)).tensor(stored("t", ir.Float16, dims{rows, columns}, values...)).
		op("e = Gather t id").op("f = Cast e", to(ir.Float32)).vector("b", values[:columns]...).op("y = Add f b")
	path := filepath.Join(t.TempDir(), "model.onnx")
	must(t, os.WriteFile(path, s.Encode(), 0o600))
	m, err := Load[float32](path)
	must(t, err)
	must(t, Save(path, m.Network))
	saved, err := Load[float32](path)
	must(t, err)
	for _, m := range []*Model[float32]{m, saved} {
		for i, got := range run(t, m.Network, []float32{rows - 2, rows - 1}) {
			if want := values[(rows-2)*columns+i] + values[i%columns]; float64(got) != want {
				t.Fatalf("element %d is %v, want %v", i, got, want)
			}
		}
	}
}
