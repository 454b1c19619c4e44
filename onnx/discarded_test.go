package onnx

import (
	"testing"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func TestDiscardedFaults(t *testing.T) {
	m := func(d ...int64) *sketch {
		return typed(ir.Int64, d...).vector("table", 10, 20, 30).index("three", 3).index("zero", 0).scalar("none", -1).
			op("known = Less x three").op("found = Gather table x")
	}
	flagged := func() *sketch { return m(batch, 1).input("a", ir.Bool, batch, 1).input("b", ir.Bool, batch, 1) }
	either := func() *sketch {
		return flagged().op("p = Where a found none").op("q = Where b none found").returning("p", "q")
	}
	nested := func() *sketch { return flagged().op("p = Where a found none").op("y = Where b p none") }
	branching := func(then *sketch) *sketch {
		return m(1, 1).op("y = If known", then.as("then_branch"), body().returning("none").op("d = Expand none ones").as("else_branch")).ints("ones", 1, 1)
	}
	layered := func() *sketch {
		return m(batch, 2).ints("last", 2).floats("w", dims{1, 3}, 1, 2, 3).op("e = Unsqueeze found last").op("h = MatMul e w").
			op("t = Transpose h", ir.Ints("perm", 0, 2, 1)).ints("middle", 1).input("a", ir.Bool, batch, 2).op("c = Unsqueeze a middle").op("y = Where c t none")
	}
	bucket := func(s *sketch, distance string) *sketch {
		return s.vector("table", 10, 20, 30, 40).scalar("two", 2).index("one", 1).op("l = Log "+distance).op("i = Cast l", to(ir.Int64)).op("far = Add i one").
			op("near = Less " + distance + " two").op("at = Where near one far").op("y = Gather table at")
	}
	checkExchanges(t, []exchange{
		{"a lookup", m(batch, 3).op("y = Where known found none"), "1 7 2", "20 -1 30"},
		{"a lookup that is kept", m(batch, 2).op("y = Where known found none"), "7 -4", "error: -4"},
		{"a lookup that is also returned", m(batch, 1).op("y = Where known found none").returning("y", "found"), "7", "error: 7"},
		{"a lookup that decides", m(batch, 1).op("c = Greater found none").op("y = Where c found none"), "7", "error: 7"},
		{"discarded twice", either(), "7 0 1", "-1 -1"},
		{"discarded once of twice", either(), "7 0 0", "error: x[0]: 7"},
		{"discarded by the inner of two", nested(), "7 0 1", "-1"},
		{"discarded by the outer of two", nested(), "7 1 0", "-1"},
		{"kept by both of two", nested(), "7 1 1", "error: 7"},
		{"behind a layer and a transposition", layered(), "7 1 0 1", "-1 20 -1 40 -1 60"},
		{"kept behind them", layered(), "7 1 1 0", "error: 7"},
		{"a branch", branching(body().op("r = Gather table x")), "7", "-1"},
		{"a constant index in a branch", branching(body().ints("far", 9).op("e = Gather table far").op("r = Add e found")), "7", "-1"},
		{"that branch taken", branching(body().ints("far", 9).op("e = Gather table far").op("r = Add e found")), "1", "error: 9"},
		{"a division", m(batch, 2).op("c = Equal x zero").op("q = Div three x").op("y = Where c zero q"), "0 2", "0 1"},
		{"a division of constants", m(batch, 2).ints("by", 0, 2).op("c = Equal by zero").op("q = Div three by").op("s = Where c zero q").op("y = Add x s"), "5 5", "5 6"},
		{"a position", m(batch, 3).op("p = GatherElements x x", axis(1)).op("y = Where known p zero"), "2 7 1", "1 0 7"},
		{"a scatter", m(batch, 1).op("p = ScatterElements x x x", axis(1)).op("y = Where known p three"), "7", "3"},
		{"a category", typed(ir.String, batch, 1).input("a", ir.Bool, batch, 1, 1).scalar("none", -1).
			op("h = ml.OneHotEncoder x", textList("cats_strings", "p", "q"), ir.Int("zeros", 0)).op("y = Where a h none"), "r 0", "-1 -1"},
		{"the logarithm of 0", bucket(model(20, batch, 3), "x"), "0 1 9", "20 20 40"},
		{"the logarithm of a constant 0", bucket(model(20, batch, 1).vector("d", 0, 1, 9), "d"), "0", "20 20 40"},
	})
	for want, s := range map[string]*sketch{
		"-Inf does not fit":  model(20, batch, 1).scalar("zero", 0).op("l = Log zero").op("y = Cast l", to(ir.Int64)),
		"index 5 is outside": model(20, batch, 1).ints("sizes", 1, 1).ints("far", 5).op("s = Gather sizes far").op("y = Reshape x s"),
	} {
		checkLoadFails(t, s, want)
	}
}

// Each lookup is discarded by a condition on the other, so one of them must be computed unguarded.
func TestConditionsThatDependOnEachOther(t *testing.T) {
	s := typed(ir.Int64, batch, 1).input("z", ir.Int64, batch, 1).input("on", ir.Bool, batch, 1).vector("table", -5, 5).scalar("zero", 0).
		op("a = Gather table x").op("b = Gather table z").op("ca = Greater a zero").op("cb = Greater b zero").
		op("p = Where cb a zero").op("q = Where ca b zero").op("sum = Add p q").op("y = Where on sum zero")
	checkExchanges(t, []exchange{{"kept", s, "0 1 1", "-5"}, {"discarded", s, "7 7 0", "0"}, {"wrong", s, "1 7 1", "error: 7"}})
}
