package onnx

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func TestUnsupportedOperatorsComeFirstAndTogether(t *testing.T) {
	s := model(7, batch, 2).op("a = Acos x").op("b = Resize a").op("c = Acos b").op("d = ml.SVMRegressor c").op("y = ai.onnx.ml.Scaler d")
	_, err := LoadBytes[float32](s.Encode())
	unsupported, ok := errors.AsType[*UnsupportedError](err)
	if want := []string{"Acos", "Resize", "ai.onnx.ml.SVMRegressor", "ai.onnx.ml.Scaler"}; !ok || !slices.Equal(unsupported.Operators, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func TestOperatorsInSubgraphsAreListed(t *testing.T) {
	branching := func() *sketch {
		inner := body().op("i = If yes", body().op("d = Det x").as("then_branch"), body().returning("x").as("else_branch"))
		return model(20, batch, 2).flag("yes", 1).op("y = If yes", body().op("s = STFT x").as("then_branch"), inner.as("else_branch"))
	}
	checkRefused(t, branching(), "operators: Det, STFT ")
	checkRefused(t, branching().op("z = DFT y"), "operators: DFT, Det, STFT ")
}

func TestNewTypesInUnreadOpsets(t *testing.T) {
	m := func(opset int64, elem ir.Type) *sketch {
		s := typed(elem, batch, 2).ints("one", 1)
		s.Opsets[""] = opset
		return s
	}
	checkRefused(t, m(29, ir.Bool).op("y = Add x x"), "bool in opset 29")
	checkRefused(t, m(30, ir.Int8).op("y = ReduceMean x one"), "int8 in opset 30")
	load[float32](t, m(30, ir.Int32).op("y = ReduceMean x one"))
	s := m(28, ir.Uint8).op("y = ml.Binarizer x")
	s.Opsets[ir.MLDomain] = 6
	checkRefused(t, s, "uint8 in opset 6")
}

func TestOpsets(t *testing.T) {
	for opset := int64(1); opset < 40; opset++ {
		s := model(opset, batch, 2).op("h = Relu x").op("y = Softmax h")
		if opset > 30 {
			checkRefused(t, s, fmt.Sprintf("opset %d is not supported", opset))
		} else {
			load[float32](t, s)
		}
	}
}

func withVectors(opset int64) *sketch { return model(opset, batch, 2).vector("v", 1, 2).ints("one", 1) }

func TestValidFilesAreRefusedAsUnsupported(t *testing.T) {
	m := withVectors
	for want, s := range map[string]*sketch{
		`"beta" is repeated or unknown`:   m(20).op("y = Relu x", ir.Float("beta", 1)),
		`approximate="fast"`:              m(20).op("y = Gelu x", ir.Text("approximate", "fast")),
		`post_transform="PROBIT"`:         m(20).op("y = ml.LinearRegressor x", floatList("coefficients", 1, 2), ir.Text("post_transform", "PROBIT")),
		"not certain in opset 29":         model(29, batch, 2, 2).op("y = Softmax x"),
		"has no output":                   m(20).op("y = Slice x one one one"),
		"training output":                 m(20).op("y mask = Dropout x"),
		"its result is random":            m(20).flag("on", 1).op("y = Dropout x - on"),
		"in training mode":                m(11).op("y a b c d = BatchNormalization x v v v v").returning("y"),
		"element type 17":                 m(20).tensor(ir.Tensor{Name: "eight", Type: 17}).op("y = Add x eight"),
		"it has no shape":                 model(20).op("y = Relu x"),
		"can have only one":               model(20, batch, batch, batch).op("y = Relu x"),
		"no batch axis in common":         m(20).input("z", ir.Float32, 3, 2).op("y = Add x z"),
		"not a sequence or a map":         m(20).input("z", ir.Undefined).op("y = Relu x"),
		"from string to float32":          m(20).input("z", ir.String, batch, 1).op("y = Cast z", to(ir.Float32)),
		"compared only with constants":    m(20).input("z", ir.String, batch, 1).op("y = Equal z z"),
		"depend on the input's values":    model(20, 2).input("n", ir.Int64, 1).op("y = Reshape x n"),
		"only for one size of batch":      m(20).ints("s", 3, 2).op("y = Reshape x s"),
		"may reach 2⁶³":                   m(20).input("z", ir.Uint64, batch, 1).op("y = Mul z z"),
		"mask of the lowest bits":         m(20).input("z", ir.Int64, batch, 1).ints("mask", 5).op("y = BitwiseAnd z mask"),
		"one constant power":              m(20).input("z", ir.Int64, batch, 1).op("y = Pow z z"),
		"exceed the limit of 1073741824 ": model(20, batch, 1<<31).op("y = Relu x"),
	} {
		t.Run(want, func(t *testing.T) { checkRefused(t, s, want) })
	}
}

func TestInvalidFiles(t *testing.T) {
	m := withVectors
	for want, s := range map[string]*sketch{
		`"alpha" is repeated`:          m(20).op("y = Elu x", ir.Float("alpha", 1), ir.Float("alpha", 2)),
		`"axes" is repeated or`:        m(13).op("y = Squeeze x", ir.Ints("axes", 1)),
		`"alpha" has the wrong type`:   m(20).op("y = Elu x", ir.Int("alpha", 1)),
		`"alpha" holds NaN`:            m(20).op("y = Elu x", ir.Float("alpha", float32(nan))),
		`"axis" is missing`:            m(20).op("y = Concat x x"),
		"declares no opset":            m(0).op("y = Relu x"),
		"it has 2 inputs":              m(20).op("y = Relu x x"),
		"it has 2 outputs":             m(20).op("y z = Relu x"),
		`"x" is defined twice`:         m(20).op("x = Relu x"),
		`nothing earlier computes "z"`: m(20).returning("z"),
		"variance of -1":               m(15).vector("n", 1, -1).op("y = BatchNormalization x v v v n"),
		`"b" holds NaN`:                m(20).vector("b", 1, nan).op("y = Add x b"),
		`"b" holds an infinity`:        m(20).vector("b", 1, inf).op("y = Add x b"),
		`"table" holds NaN`:            m(20).vector("table", 1, nan).input("i", ir.Int64, batch).op("y = Gather table i"),
		"do not broadcast":             m(20).vector("b", 1, 2, 3).op("y = Add x b"),
		"both float32 and int64":       m(20).op("y = Add x one"),
		"index 2 is outside":           m(20).ints("i", 2).op("y = Gather x i", axis(1)),
		"cannot become [-1,3]":         m(20).ints("s", -1, 3).op("y = Reshape x s"),
		"do not divide 2 elements":     m(13).ints("n", 1, 2).op("a b = Split x n", axis(1)),
		"divides by zero":              m(20).ints("zero", 0).op("y = Div one zero"),
		"3 class labels for 2 scores":  m(20).op("y = ml.ZipMap x", ir.Ints("classlabels_int64s", 1, 2, 3)),
		"cannot find 3 of 2":           m(20).ints("k", 3).op("a b = TopK x k"),
		"does not describe shape":      m(20).op("y = Einsum x", ir.Text("equation", "abc->a")),
	} {
		t.Run(want, func(t *testing.T) {
			checkLoadFails(t, s, want)
		})
	}
}

// Each of these files is small and within the limit on one tensor.
func TestExpansionIsBounded(t *testing.T) {
	m := func() *sketch { return model(20, batch, 1).ints("huge", 1<<29).scalar("k", 1) }
	doubling := m().op("h0 = Identity x")
	for i := range 28 {
		doubling.op(fmt.Sprintf("h%d = Concat h%d h%[2]d", i+1, i), axis(1))
	}
	for name, s := range map[string]*sketch{
		"ConstantOfShape": m().op("y = ConstantOfShape huge"),
		"Expand":          m().op("y = Expand x huge"),
		"Range":           m().ints("zero", 0).ints("one", 1).op("y = Range zero huge one"),
		"outer sum": m().ints("column", 1<<14, 1).ints("line", 1, 1<<14).
			op("a = Expand k column").op("b = Expand k line").op("y = Add a b"),
		"OneHot":        m().vector("values", 0, 1).op("y = OneHot x huge values"),
		"Pad":           m().ints("pads", 0, 1<<27, 0, 0).op("y = Pad x pads"),
		"CumSum":        model(20, batch, 1<<20).ints("one", 1).op("y = CumSum x one"),
		"many nodes":    model(20, batch, 50_000).ints("one", 1).op("y = CumSum x one"),
		"a wide output": m().ints("wide", 1<<21).op("y = Expand x wide"),
		"many spans":    model(20, batch, 1<<10, 1<<10).op("y = Transpose x", ir.Ints("perm", 0, 2, 1)),
		"Einsum":        model(20, batch, 1<<12).op("y = Einsum x x", ir.Text("equation", "bi,bj->bij")),
		"a list":        model(20, batch, 1<<20).op("y = SplitToSequence x", axis(1)),
		"Loop":          m().op("y = Loop huge - x", body("i", "go", "h").returning("go", "h").as("body")),
		"long sum":      model(20, batch, 1<<20).scalar("k", 1).op("y = Sum x" + strings.Repeat(" k", 1000)),
		"wide input":    model(20, batch, 1<<25).op("y = Relu x"),
		"doubling":      doubling,
	} {
		t.Run(name, func(t *testing.T) { checkRefused(t, s, "expand far beyond") })
	}
}
