package onnx

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func TestBranches(t *testing.T) {
	negated, unknown := body().op("n = Neg x"), body().op("u = Resize x")
	byWidth := func(width float64) *sketch {
		return model(20, batch, 2).ints("width", width).op("s = Shape x", ir.Int("start", 1)).op("c = Equal s width").
			op("y = If c", negated.as("then_branch"), unknown.as("else_branch"))
	}
	bySign := func(rows int64) *sketch {
		return model(20, rows, 1).scalar("zero", 0).op("c = Less x zero").op("y = If c", negated.as("then_branch"), body().returning("x").as("else_branch"))
	}
	checkExchanges(t, []exchange{
		{"known at load", byWidth(2), "1 -2", "-1 2"},
		{"computed and true", bySign(1), "-3", "3"},
		{"computed and false", bySign(1), "4", "4"},
	})
	checkRefused(t, byWidth(3), "If", "unsupported operators: Resize")
	checkRefused(t, bySign(batch), "mix rows")
}

func TestLoops(t *testing.T) {
	doubling := body("i", "go", "h").op("twice = Add h h").returning("go", "twice")
	m := func() *sketch { return model(20, batch, 2).index("three", 3).index("one", 1).flag("yes", 1) }
	checkExchanges(t, []exchange{
		{"unrolled", m().op("y = Loop three - x", doubling.as("body")), "1 2", "8 16"},
		{"once for each row by chance", model(20, 3, 2).index("three", 3).op("y = Loop three - x", doubling.as("body")), "1 2", "8 16"},
		{"ended by its condition", m().op("y = Loop three yes x", body("i", "go", "h").op("twice = Add h h").op("more = Less i one").returning("more", "twice").as("body")), "1 2", "4 8"},
		{"with a result for each turn", m().op("h all = Loop three - x", body("i", "go", "g").op("twice = Add g g").returning("go", "twice", "g").as("body")).
			op("y = Transpose all", ir.Ints("perm", 1, 0, 2)), "1 2", "1 2 2 4 4 8"},
		{"sequences", m().op("s = SplitToSequence x", axis(1)).op("a = SequenceAt s one").op("t = SequenceInsert s a one").
			op("y = ConcatFromSequence t", axis(1)), "1 2", "1 2 2"},
		{"a sequence as an output", m().op("n = Neg x").op("y = SequenceConstruct x n"), "1 2", "1 2 -1 -2"},
	})
	// The budget pays for these turns once, but not for a try over the 2 rows as well.
	load[float32](t, model(20, 2, 1<<16).index("turns", 100).op("y = Loop turns - x", doubling.as("body")))
	checkRefused(t, m().op("y = Loop - yes x", doubling.as("body")), "expand far beyond")
	checkRefused(t, m().op("n = Shape x", ir.Int("end", 1)).op("y = Loop n - x", doubling.as("body")), "mix rows")
	checkRefused(t, model(20, 1, 1).flag("yes", 1).op("y = Loop - yes x", body("i", "go", "h").op("more = Less h x").returning("more", "h").as("body")), "depends on the input")
}

// bags has ids in bags of three, and the offsets at which they begin and end.
func bags(rows int64, step float64) *sketch {
	return allIDs(rows, 3).index("step", step).op("begins = Range zero size step").withEnd()
}

// allIDs lays the ids of an input end to end.
func allIDs(shape ...int64) *sketch {
	return typed(ir.Int64, shape...).floats("table", dims{4, 1}, 1, 2, 4, 8).index("zero", 0).index("one", 1).
		ints("first", 0).ints("flat", -1).ints("second", 1).ints("end", 1<<62).op("ids = Reshape x flat").op("size = Size ids")
}

func (s *sketch) withEnd() *sketch {
	return s.op("count = Size begins").op("last = Reshape size flat").op("offsets = Concat begins last", axis(0))
}

// oldBag is the loop of PyTorch's older exporter.
func oldBag(bags *sketch, reduction string) *sketch {
	turn := body("i", "go").op("a = Gather offsets i").op("b = Gather ends i").op("from = Unsqueeze a first").op("to = Unsqueeze b first").
		op("bag = Slice ids from to first").op("e = Gather table bag").op("r = "+reduction+" e first", ir.Int("keepdims", 0)).returning("go", "r")
	return bags.flag("yes", 1).op("ends = Slice offsets second end").op("y = Loop count yes", turn.as("body"))
}

// paddedBag is the loop of the newer exporter, which leaves out id 0.
func paddedBag(bags *sketch, reduction string) *sketch {
	longer := body().op("position = Reshape j flat").op("with = Concat kept position", axis(0))
	listing := body("turn", "going", "kept", "j").op("id = Gather ids j").op("padding = Equal id zero").op("counts = Not padding").
		op("list = If counts", longer.as("then_branch"), body().returning("kept").as("else_branch")).
		op("k = Add j one").op("again = Less k to").returning("again", "list", "k")
	turn := body("n", "go", "results", "i").op("next = Add i one").op("from = Gather offsets i").op("to = Gather offsets next").op("any = Less from to").
		op("positions stop = Loop - any none from", listing.as("body")).op("found = Size positions").op("nothing = Equal found zero").
		op("r = If nothing", body().floats("zeros", dims{1, 1}, 0).returning("zeros").as("then_branch"),
			body().op("chosen = Gather e positions").op("pooled = "+reduction+" chosen first").as("else_branch")).
		op("all = SequenceInsert results r").op("more = Less next count").returning("more", "all", "next")
	return bags.ints("none").op("e = Gather table ids").op("empty = SequenceEmpty").op("start = Less zero count").
		op("s done = Loop - start empty zero", turn.as("body")).op("y = ConcatFromSequence s", axis(0))
}

func TestEmbeddingBags(t *testing.T) {
	for _, rows := range []int64{batch, 1, 2} {
		for reduction, want := range map[string][2]row{
			"ReduceSum":  {{14, 6, 3}, {14, 4, 0}},
			"ReduceMean": {{14. / 3, 2, 1}, {14. / 3, 4, 0}},
			"ReduceMax":  {{8, 4, 1}, {8, 4, 0}},
		} {
			t.Run(fmt.Sprint(reduction, rows), func(t *testing.T) {
				for i, s := range []*sketch{oldBag(bags(rows, 3), reduction), paddedBag(bags(rows, 3), reduction)} {
					checkClose(t, run(t, load[float32](t, s).Network, []float32{1, 2, 3, 0, 2, 0, 0, 0, 0}), want[i], 0, 1e-7)
				}
			})
		}
	}
	checkExchanges(t, []exchange{{"several bags in a row", oldBag(bags(batch, 1), "ReduceSum"), "1 2 3", "2 4 8"}})
	ofConstants := paddedBag(bags(1, 3), "ReduceSum")
	ofConstants.Nodes[slices.IndexFunc(ofConstants.Nodes, func(n ir.Node) bool { return n.Outputs[0] == "e" })] = ir.Node{Op: "Identity", Inputs: []string{"table"}, Outputs: []string{"e"}}
	checkExchanges(t, []exchange{{"a constant for each position", ofConstants, "3 0 3", "5"}})
	checkRefused(t, oldBag(bags(batch, 2), "ReduceSum"), "mix rows")
	checkRefused(t, oldBag(bags(2, 2), "ReduceSum"), "mix rows")
}

func TestScan(t *testing.T) {
	scan := func(step *sketch, attributes ...ir.Attribute) *sketch {
		return model(20, 1, 3).floats("h", dims{1}, 10).scalar("half", 0.5).op("steps = Transpose x").
			op("last all = Scan h steps", append(attributes, step.as("body"), ir.Int("num_scan_inputs", 1))...).returning("last", "all")
	}
	decay := func(outputs ...string) *sketch {
		return body("before", "step").op("less = Mul before half").op("next = Add less step").op("same = Identity next").returning(outputs...)
	}
	backwards := []ir.Attribute{ir.Ints("scan_input_directions", 1), ir.Ints("scan_output_directions", 1)}
	checkExchanges(t, []exchange{
		{"forwards", scan(decay("next", "same")), "1 2 3", "5.5 6 5 5.5"},
		{"backwards", scan(decay("next", "same"), backwards...), "1 2 3", "4 4 6 8"},
	})
	checkRefused(t, scan(decay("next", "less")), "Scan", "gives out its state")
	checkRefused(t, scan(decay("next", "same"), backwards[0]), "Scan", "the same way")
	checkRefused(t, scan(decay("next", "same"), ir.Ints("scan_input_axes", 1)), "Scan", "first axis")

	whole := body("before", "step").op("mixed = Mul step x").op("sum = ReduceSum mixed", ir.Int("keepdims", 0)).op("next = Add before sum").returning("next", "next")
	ofAnyLength := model(20, 1, open).named("", "steps").floats("h", dims{1}, 10).op("steps = Transpose x").op("last all = Scan h steps", whole.as("body"), ir.Int("num_scan_inputs", 1))
	checkRefused(t, ofAnyLength.returning("last"), "within a Scan")

	unread := body("before", "step", "other").op("next = Add before step").returning("next", "next")
	checkLoadFails(t, model(20, 1, 3).floats("h", dims{1}, 10).floats("two", dims{2, 1}, 1, 2).op("steps = Transpose x").
		op("last all = Scan h steps two", unread.as("body"), ir.Int("num_scan_inputs", 2)), "differ in length")
}
