package onnx

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// series starts a model whose input x has one number for each step.
func series() *sketch {
	return model(20, batch, open).named("batch", "steps").ints("one", 1).ints("first", 0).ints("end", 1<<40).op("length = Shape x", ir.Int("start", 1))
}

// checkRows runs rows of x as one batch.
func checkRows[T dot.Float](t *testing.T, s *sketch, rows []row, want row) {
	t.Helper()
	m := load[T](t, s)
	var records []record
	for _, r := range rows {
		records = append(records, record{"x": r})
	}
	checkClose(t, mustRunRecords(t, m.Network, records...)[m.OutputFields[0].Name], want, 1e-6, 1e-6)
}

func TestOperatorsAlongOpenAxes(t *testing.T) {
	sliced := func(start, end, step float64) *sketch {
		return series().ints("a", start).ints("b", end).ints("c", step).op("y = Slice x a b one c")
	}
	padded := func(mode string, before, after float64) *sketch {
		return series().ints("p", before, after).scalar("k", 9).op("y = Pad x p k one", ir.Text("mode", mode))
	}
	withMask := func() *sketch {
		return series().ints("two", 2).floats("mask", dims{1, 4, 5}, 0, 1, 2, 3, 4, 10, 11, 12, 13, 14, 20, 21, 22, 23, 24, 30, 31, 32, 33, 34)
	}
	limited := func() *sketch {
		return series().ints("two", 2).ints("most", 3).op("n = Min most length").op("shape = Shape x").op("spread = Expand n shape")
	}
	rows := []row{{5, 7}, {1, 4, 4, 1}}
	for name, c := range map[string]struct {
		model *sketch
		want  row
	}{
		"the first steps":     {sliced(0, 3, 1), row{5, 7, 1, 4, 4}},
		"the last steps":      {sliced(-3, 1<<40, 1), row{5, 7, 4, 4, 1}},
		"all but the ends":    {sliced(1, -1, 1), row{4, 4}},
		"every other step":    {sliced(1, 1<<40, 2), row{7, 4, 1}},
		"backwards":           {sliced(-2, -1<<40, -1), row{5, 4, 4, 1}},
		"a constant pad":      {padded("constant", 1, -1), row{9, 5, 9, 1, 4, 4}},
		"an edge pad":         {padded("edge", 1, 2), row{5, 5, 7, 7, 7, 1, 1, 4, 4, 1, 1, 1}},
		"a wrapping pad":      {padded("wrap", 1, 1), row{7, 5, 7, 5, 1, 1, 4, 4, 1, 1}},
		"a reflecting pad":    {padded("reflect", 1, 1), row{7, 5, 7, 5, 4, 1, 4, 4, 1, 4}},
		"joined to constants": {series().floats("k", dims{1, 1}, 8).floats("m", dims{1, 2}, 2, 3).op("y = Concat k x m", axis(1)), row{8, 5, 7, 2, 3, 8, 1, 4, 4, 1, 2, 3}},
		"joined to itself":    {series().op("n = Neg x").op("y = Concat x n", axis(1)), row{5, 7, -5, -7, 1, 4, 4, 1, -1, -4, -4, -1}},
		"ArgMax":              {series().op("y = ArgMax x", axis(1)), row{1, 1}},
		"the last ArgMin":     {series().op("y = ArgMin x", axis(1), ir.Int("select_last_index", 1)), row{0, 3}},
		"CumSum from the end": {series().op("y = CumSum x one", ir.Int("reverse", 1), ir.Int("exclusive", 1)), row{7, 0, 9, 5, 1, 0}},
		"a square of a table": {withMask().op("r = Slice mask first length one").op("y = Slice r first length two"),
			row{0, 1, 10, 11, 0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23, 30, 31, 32, 33}},
		"columns first": {withMask().op("r = Slice mask one length two").op("y = Slice r first length one"),
			row{1, 11, 1, 2, 3, 11, 12, 13, 21, 22, 23, 31, 32, 33}},
		"the last L of L pairs": {series().op("u = Unsqueeze x one").ints("two", 2).op("v = Unsqueeze x two").op("p = Sub u v").op("n = Neg length").
			op("s = Slice p n end one").op("y = ReduceSum s one"), row{-2, 2, -6, 6, 6, -6}},
		"a position for each pair": {withMask().op("own = Slice mask first length one").op("i = Cast x", to(ir.Int64)).op("five = Constant", ir.Int("value_int", 5)).
			op("j = Mod i five").op("u = Unsqueeze j one").op("k = Concat one length length", axis(0)).op("at = Expand u k").
			op("p = GatherElements own at", axis(2)).op("y = ReduceSum p two"), row{2, 22, 10, 50, 90, 130}},
		"a limited length that is compared": {limited().op("y = Greater spread two"), row{0, 0, 1, 1, 1, 1}},
		"a limited length less the length":  {limited().op("y = Sub spread length"), row{0, 0, -1, -1, -1, -1}},
		"the length at the first steps":     {limited().op("head = Slice x first most one").op("s = Shape head").op("e = Expand length s").op("y = Greater e two"), row{0, 0, 1, 1, 1}},
		"a size with a limit":               {series().ints("most", 6).op("n = Min most length").op("s = Concat one n", axis(0)).op("y = Reshape x s"), row{5, 7, 1, 4, 4, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			checkRows[float32](t, c.model, rows, c.want)
			checkRows[float64](t, c.model, rows, c.want)
		})
	}
}

func TestSlicedMaskIsNotCopied(t *testing.T) {
	s := series().ints("two", 2).floats("mask", dims{1, 30, 30}, make(row, 900)...).op("r = Slice mask first length one").op("y = Slice r first length two")
	for _, op := range load[float32](t, s).Operations() {
		if op.Out > 1 {
			t.Errorf("%s gives %d values, want one for each pair", op.Name, op.Out)
		}
	}
}

func TestGathersOfStepsAreJoined(t *testing.T) {
	s := model(20, batch, open, 2, 3).ints("a", 1).ints("b", 2).ints("c", 2).op("t = Transpose x", ir.Ints("perm", 0, 1, 3, 2)).op("y = Slice t a b c")
	checkRows[float32](t, s, []row{{1, 2, 3, 4, 5, 6}}, row{2, 5})
	if names := strings.Fields(steps(load[float32](t, s))); len(names) != 1 {
		t.Errorf("got %v, want one gather", names)
	}
}

func TestAxesBecomeOne(t *testing.T) {
	m := load[float32](t, series().input("mask", ir.Float32, batch, open).named("batch", "tokens").op("y = Mul x mask"))
	if f := m.InputFields; f[0].Axis == "" || f[0].Axis != f[1].Axis {
		t.Fatalf("the fields are %+v, want one axis", f)
	}
	checkClose(t, mustRunRecords(t, m.Network, record{"x": {2, 3}, "mask": {0, 2}})["y"], row{0, 6}, 0, 0)
	_, err := runRecords(m.Network, []record{{"x": {1}, "mask": {1}}, {"x": {1, 2}, "mask": {1}}})
	checkRowError(t, err, 1, "mask")
}

func checkRowError(t *testing.T, err error, row int, field string) {
	t.Helper()
	if e, ok := errors.AsType[*forward.RowError](err); !ok || e.Row != row || e.Field != field {
		t.Errorf("got error %v, want one for row %d and field %q", err, row, field)
	}
}

func TestRowsThatDoNotFit(t *testing.T) {
	positions := func() *sketch { return series().floats("table", dims{1, 3}, 1, 2, 3) }
	for name, s := range map[string]*sketch{
		"the end of a table":   positions().op("n = Neg length").op("p = Slice table n end one").op("y = Identity p"),
		"a table of positions": positions().op("p = Slice table first length one").op("y = Add x p"),
		"a size with a limit":  series().ints("most", 3).op("n = Min most length").op("s = Concat one n", axis(0)).op("y = Reshape x s"),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := runRecords(load[float32](t, s).Network, []record{{"x": {1, 2, 3}}, {"x": {1, 2, 3, 4}}})
			checkRowError(t, err, 1, "x")
			checkError(t, err, "3")
		})
	}
}

func TestRowTooShortForASlice(t *testing.T) {
	s := series().ints("last", -1).ints("stop", -3).op("two = Slice x last stop one last").op("shape = Shape two").op("y = Expand one shape")
	_, err := runRecords(load[float32](t, s).Network, []record{{"x": {1, 2}}, {"x": {1}}})
	checkRowError(t, err, 1, "x")
}

func TestKeysBetweenTwoPositions(t *testing.T) {
	// All scores are 0, so each query gets the mean of the steps from 1 up to 3.
	s := series().ints("two", 2).op("u = Unsqueeze x two").floats("w", dims{1, 3}, 0, 0, 1).tensor(stored("ends", ir.Int32, dims{2}, 3, 1)).
		op("y = com.microsoft.Attention u w - ends", ir.Int("num_heads", 1))
	checkRows[float32](t, s, []row{{1, 2, 4, 8}}, row{3, 3, 3, 3})
}

func TestRefusalsNameTheAxis(t *testing.T) {
	checkRefused(t, series().ints("two", 2).op("u = Unsqueeze x two").op("e = Slice u first first two").op("y = DynamicQuantizeLinear e"), "empty")
	checkRefused(t, series().op("y i = TopK x one"), "TopK", `"steps"`, "WithLength")
	checkRefused(t, series().ints("s", 1, -1, 2).op("y = Reshape x s"), "Reshape", `"steps"`, "at every length")
	checkRefused(t, series().op("s = Concat length length length", axis(0)).op("y = Expand x s"), `"steps"`, "more than two open axes")
	checkRefused(t, model(20, batch, open, open, 1).named("batch", "height", "width", "").op("y = ReduceSum x"), "height", "width", "only one")
}

func TestUsesThatNeedAFixedLength(t *testing.T) {
	m := func() *sketch {
		return series().ints("two", 2).floats("w", dims{1, 1, 1}, 1).op("across = Unsqueeze x one").op("down = Unsqueeze x two")
	}
	for name, s := range map[string]*sketch{
		"the features of a recurrence":  m().op("y = RNN across w w"),
		"the channels of a convolution": m().op("y = Conv down w"),
		"an axis that is squeezed":      m().op("y = Squeeze x one"),
		"updates for each pair":         m().op("p = Sub down across").op("at = Cast p", to(ir.Int64)).op("y = ScatterElements down at p", axis(2)),
		"pairs reshaped to the other order": m().op("longer = Concat across w", axis(2)).op("p = Sub down longer").op("more = Add length one").
			op("s = Concat one more length", axis(0)).op("r = Reshape p s").op("y = ReduceSum r two"),
	} {
		t.Run(name, func(t *testing.T) { checkRefused(t, s, `"steps"`, "WithLength") })
	}
}

// bagsWithOffsets takes the offsets from the caller.
func bagsWithOffsets() *sketch { return allIDs(open).input("begins", ir.Int64, batch).withEnd() }

func TestBagsOfAnyLength(t *testing.T) {
	rows := []row{{1, 2, 3}, {0, 2}, {0}, {3, 3, 0, 1, 3}}
	for name, start := range map[string]func() *sketch{
		"offsets": bagsWithOffsets,
		"offsets with the end": func() *sketch {
			return allIDs(open).input("offsets", ir.Int64, open).op("all_offsets = Size offsets").op("count = Sub all_offsets one")
		},
		"a matrix": func() *sketch {
			return allIDs(batch, open).op("shape = Shape x").op("step = Gather shape one").op("begins = Range zero size step").withEnd()
		},
	} {
		for reduction, want := range map[string][2]row{
			"ReduceSum":  {{14, 5, 1, 27}, {14, 4, 0, 26, 0}},
			"ReduceMean": {{14. / 3, 2.5, 1, 5.4}, {14. / 3, 4, 0, 6.5, 0}},
			"ReduceMax":  {{8, 4, 1, 8}, {8, 4, 0, 8, 0}},
		} {
			t.Run(fmt.Sprint(name, " ", reduction), func(t *testing.T) {
				checkRows[float32](t, oldBag(start(), reduction), rows, want[0])
				checkRows[float32](t, paddedBag(start(), reduction), append(slices.Clone(rows), row{}), want[1])
				if f := load[float32](t, oldBag(start(), reduction)).InputFields; len(f) != 1 || f[0].Axis == "" {
					t.Errorf("the fields are %+v, want the ids of each row alone", f)
				}
			})
		}
	}
}
