package onnx

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func TestIndexing(t *testing.T) {
	ids := func(width int64) *sketch {
		return typed(ir.Int64, batch, width).floats("table", dims{3, 2}, 0, 1, 10, 11, 20, 21)
	}
	m := func() *sketch { return model(18, batch, 3).input("i", ir.Int64, batch, 2).ints("two", 2) }
	numbers := func() *sketch {
		return model(18, batch, 3).input("i", ir.Int64, batch).index("zero", 0).index("one", 1).ints("last", -1).
			op("s = Shape x").op("n = Gather s zero").op("r = Range zero n one")
	}
	checkExchanges(t, []exchange{
		{"a table", ids(2).op("y = Gather table x"), "2 -3", "20 21 0 1"},
		{"an id outside its table", ids(2).op("y = Gather table x"), "0 3", "error: x[1]"},
		{"a table's columns", ids(1).op("g = Gather table x", axis(1)).op("y = Transpose g", ir.Ints("perm", 1, 2, 0)), "1", "1 11 21"},
		{"a transposed table", ids(1).op("t = Transpose table").op("y = Gather t x"), "1", "1 11 21"},
		{"a table of ids", ids(1).exact("big", ir.Int64, 1, 1<<60+1).op("y = Gather big x"), "1", "1152921504606846977"},
		{"a table of bounds", ids(1).vector("bounds", -inf, 1).op("y = Gather bounds x"), "0", "-Inf"},
		{"tuples into a table", ids(2).op("y = GatherND table x"), "-1 1", "21"},
		{"a tuple outside its axis", ids(2).op("y = GatherND table x"), "0 2", "error: x[1]"},
		{"GatherElements", m().op("y = GatherElements x i", axis(1)), "5 6 7 -1 0", "7 5"},
		{"GatherND in each row", m().ints("s", 0, 2, 1).op("j = Reshape i s").op("y = GatherND x j", ir.Int("batch_dims", 1)), "5 6 7 1 2", "6 7"},
		{"ScatterElements", m().op("u = CastLike i x").op("y = ScatterElements x i u", axis(1)), "5 6 7 2 0", "0 6 2"},
		{"ScatterElements that adds", m().op("u = CastLike i x").op("y = ScatterElements x i u", axis(1), ir.Text("reduction", "add")), "5 6 7 2 2", "5 6 11"},
		{"OneHot", ids(3).index("depth", 3).vector("values", 2, 5).op("y = OneHot x depth values"), "1 -1 3", "2 5 2 2 2 5 2 2 2"},
		{"OneHot on an inner axis", ids(2).index("depth", 2).ints("values", 0, 1).op("y = OneHot x depth values", axis(1)), "1 1", "0 0 1 1"},
		{"TopK", m().op("a b = TopK x two"), "5 7 7 0 0", "7 7 1 2"},
		{"the smallest k", m().op("a b = TopK x two", ir.Int("largest", 0)), "5 7 4 0 0", "4 5 2 0"},
		{"NonZero", m().floats("c", dims{2, 2}, 0, 3, 4, 0).op("y = NonZero c"), "0 0 0 0 0", "0 1 1 0"},
		{"Hardmax", m().op("y = Hardmax x"), "5 7 7 0 0", "0 1 0"},
		{"rows named in tuples", numbers().op("a = Unsqueeze r last").op("b = Unsqueeze i last").op("t = Concat a b", axis(1)).op("y = GatherND x t"), "5 6 7 2", "7"},
		{"rows laid end to end", numbers().index("width", 3).op("f = Reshape x last").op("o = Mul r width").op("j = Add i o").op("y = Gather f j"), "5 6 7 1", "6"},
		{"an assignment to a column", numbers().op("a = Unsqueeze r last").op("z = Shape a").op("b = Expand one z").op("t = Concat a b", axis(1)).
			op("u = CastLike i x").op("y = ScatterND x t u"), "5 6 7 9", "5 9 7"},
	})
	checkRefused(t, numbers().op("y = Add i r"), "mix rows")
	checkRefused(t, numbers().op("f = Reshape x last").op("j = Add i r").op("y = Gather f j"), "mix rows")
	checkRefused(t, m().op("y = Gather x i", axis(1)), "mix rows")
}

func TestEncodersAndImputers(t *testing.T) {
	text := func() *sketch { return typed(ir.String, batch, 2) }
	cities := textList("cats_strings", "Cobh", "Malmö")
	floats := func() *sketch { return model(20, batch, 3) }
	checkExchanges(t, []exchange{
		{"one-hot text", text().op("y = ml.OneHotEncoder x", cities), "Malmö Oslo", "0 1 0 0"},
		{"an unknown category", text().op("y = ml.OneHotEncoder x", cities, ir.Int("zeros", 0)), "Malmö Oslo", "error: Oslo"},
		{"one-hot ids", typed(ir.Int64, batch, 2).op("y = ml.OneHotEncoder x", ir.Ints("cats_int64s", 1<<24, 1<<24+1)), "16777217 1", "0 1 0 0"},
		{"one-hot floats", floats().op("y = ml.OneHotEncoder x", ir.Ints("cats_int64s", 1, 2)), "2.5 1 NaN", "0 1 1 0 0 0"},
		{"one-hot of a row without a position", floats().op("i = ArgMax x", axis(1)).op("y = ml.OneHotEncoder i", ir.Ints("cats_int64s", 1, 2)), "2 1 NaN", "NaN NaN"},
		{"text to integers", text().op("y = ml.LabelEncoder x", textList("keys_strings", "a", "b"), ir.Ints("values_int64s", 7, 1<<40)), "b c", "1099511627776 -1"},
		{"floats to text", floats().op("y = ml.LabelEncoder x", floatList("keys_floats", 1.5, float32(nan)), textList("values_strings", "a", "gap"),
			ir.Text("default_string", "other")), "1.5 NaN 2", "a gap other"},
		{"NaN for an unknown key", text().op("y = ml.LabelEncoder x", textList("keys_strings", "a"), floatList("values_floats", 2),
			ir.Float("default_float", float32(nan))), "a c", "2 NaN"},
		{"CategoryMapper", text().op("y = ml.CategoryMapper x", cities, ir.Ints("cats_int64s", 4, 5), ir.Int("default_int64", 0)), "Cobh x", "4 0"},
		{"text is compared and chosen", text().tensor(ir.Tensor{Name: "gap", Type: ir.String, Strings: []string{"?"}}).
			tensor(ir.Tensor{Name: "usual", Type: ir.String, Strings: []string{"a"}}).op("m = Equal x gap").op("y = Where m usual x"), "? b", "a b"},
		{"Imputer", floats().op("y = ml.Imputer x", floatList("imputed_value_floats", 7, 8, 9), ir.Float("replaced_value_float", float32(nan))), "NaN 1 NaN", "7 1 9"},
		{"Imputer of a number", floats().op("y = ml.Imputer x", floatList("imputed_value_floats", 7)), "0 1 NaN", "7 1 NaN"},
		{"Imputer of integers", typed(ir.Int64, batch, 2).op("y = ml.Imputer x", ir.Ints("imputed_value_int64s", 7), ir.Int("replaced_value_int64", -1)), "-1 0", "7 0"},
		{"FeatureVectorizer", floats().input("i", ir.Int64, batch, 1).op("y = ml.FeatureVectorizer x i", ir.Ints("inputdimensions", 2, 2)), "1 2 3 4", "1 2 4 0"},
		{"IsInf", floats().op("a = IsInf x").op("b = IsInf x", ir.Int("detect_negative", 0)).returning("a", "b"), "-Inf Inf NaN", "1 1 0 0 1 0"},
		{"comparisons with NaN", model(20, batch, 1).op("a = Equal x x").op("b = LessOrEqual x x").op("c = Not a").op("d = Xor a c").returning("a", "b", "c", "d"), "NaN", "0 0 1 1"},
	})
}

func TestFieldsThatFillGaps(t *testing.T) {
	m, err := Load[float32]("../testdata/production/table_basic/model.onnx")
	must(t, err)
	var got []string
	for _, f := range m.InputFields {
		got = append(got, fmt.Sprint(f.Type, f.FillsGaps))
	}
	if want := []string{"float true", "float true", "text false", "text false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheLastOfEqualKeysCounts(t *testing.T) {
	texts, ints := textList("cats_strings", "a", "b", "a"), ir.Ints("cats_int64s", 5, 6, 6)
	checkExchanges(t, []exchange{
		{"from text", typed(ir.String, batch, 3).op("y = ml.CategoryMapper x", texts, ints), "a b c", "6 6 -1"},
		{"to text", typed(ir.Int64, batch, 2).op("y = ml.CategoryMapper x", texts, ints), "5 6", "a a"},
		{"one-hot text", typed(ir.String, batch, 3).op("y = ml.OneHotEncoder x", texts), "a b c", "0 0 1 0 1 0 0 0 0"},
		{"one-hot integers", typed(ir.Int64, batch, 2).op("y = ml.OneHotEncoder x", ints), "5 6", "1 0 0 0 0 1"},
	})
}
