package onnx

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/onnx/internal/ir"

	"github.com/fastforward/fastforward/onnx/internal/lower"
)

func TestUnsupportedOperatorsComeFirstAndTogether(t *testing.T) {
	s := model(7, batch, 2).op("a = Sin x").op("b = Conv a").op("c = Sin b").op("d = ml.Imputer c").op("y = ai.onnx.ml.Scaler d")
	_, err := LoadBytes[float32](s.Encode())
	unsupported, ok := errors.AsType[*UnsupportedError](err)
	if want := []string{"Conv", "Sin", "ai.onnx.ml.Imputer", "ai.onnx.ml.Scaler"}; !ok || !slices.Equal(unsupported.Operators, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func TestOpsets(t *testing.T) {
	for opset := int64(1); opset < 40; opset++ {
		_, err := LoadBytes[float32](model(opset, batch, 2).op("h = Relu x").op("y = Softmax h").Encode())
		if opset < 11 || opset > 30 {
			checkError(t, err, fmt.Sprintf("opset %d is not supported", opset))
		} else if err != nil {
			t.Errorf("opset %d: %v", opset, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	m := func(opset int64) *sketch { return model(opset, batch, 2).vector("v", 1, 2).ints("one", 1) }
	for want, s := range map[string]*sketch{
		`"beta" is repeated, or unknown`:  m(20).op("y = Relu x", ir.Float("beta", 1)),
		`"alpha" is repeated`:             m(20).op("y = Elu x", ir.Float("alpha", 1), ir.Float("alpha", 2)),
		`"axes" is repeated, or unknown`:  m(13).op("y = Squeeze x", intList("axes", 1)),
		`"allowzero" is repeated`:         m(13).ints("s", 0, 2).op("y = Reshape x s", ir.Int("allowzero", 0)),
		`"sparse_value"`:                  m(20).op("y = Constant", ir.Attribute{Name: "sparse_value", Kind: 11}),
		`"alpha" has the wrong type`:      m(20).op("y = Elu x", ir.Int("alpha", 1)),
		`"alpha" holds NaN`:               m(20).op("y = Elu x", ir.Float("alpha", float32(nan))),
		`"axis" is missing`:               m(20).op("y = Concat x x"),
		`approximate="fast"`:              m(20).op("y = Gelu x", ir.Text("approximate", "fast")),
		`post_transform="PROBIT"`:         m(20).op("y = ml.LinearRegressor x", floatList("coefficients", 1, 2), ir.Text("post_transform", "PROBIT")),
		"attribute, not an input":         m(17).op("y = ReduceMean x one"),
		"supported from opset 20":         m(19).op("y = Gelu x"),
		"not certain in opset 27":         model(27, batch, 2, 2).op("y = Softmax x"),
		"declares no opset":               m(0).op("y = Relu x"),
		"it has 2 inputs":                 m(20).op("y = Relu x x"),
		"it has 2 outputs":                m(20).op("y z = Relu x"),
		`"x" is defined twice`:            m(20).op("x = Relu x"),
		`nothing earlier computes "z"`:    m(20).returning("z"),
		"has no output":                   m(20),
		"no part that belongs to a row":   m(20).returning("v"),
		"training output":                 m(20).op("y mask = Dropout x"),
		"its result is random":            m(20).tensor(stored("on", ir.Bool, nil, 1)).op("y = Dropout x - on"),
		"in training mode":                m(11).op("y a b c d = BatchNormalization x v v v v").returning("y"),
		"variance of -1":                  m(15).vector("n", 1, -1).op("y = BatchNormalization x v v v n"),
		`"b" holds NaN`:                   m(20).vector("b", 1, nan).op("y = Add x b"),
		`"b" holds an infinity`:           m(20).vector("b", 1, inf).op("y = Add x b"),
		"its data is constant":            m(20).op("y = LayerNormalization v v x"),
		"do not broadcast":                m(20).vector("b", 1, 2, 3).op("y = Add x b"),
		"must be constant weights":        m(20).op("y = MatMul x x"),
		"from float32 to int64":           m(20).op("y = Cast x", to(ir.Int64)),
		"not on int64":                    m(20).op("i = ArgMax x", axis(1)).op("y = Div i one"),
		"element type 17":                 m(20).tensor(ir.Tensor{Name: "eight", Type: 17}).op("y = Relu x"),
		"index 2 is outside":              m(20).ints("i", 2).op("y = Gather x i", axis(1)),
		"cannot become [-1,3]":            m(20).ints("s", -1, 3).op("y = Reshape x s"),
		"do not divide 3 elements":        model(13, batch, 3).op("a b = Split x", axis(1)),
		"its result is empty":             m(20).op("y = Slice x one one one"),
		"divides by zero":                 m(20).ints("zero", 0).op("y = Div one zero"),
		"it has no shape":                 model(20).op("y = Relu x"),
		"fixed number of features":        model(20, batch, batch).op("y = Relu x"),
		"no batch axis in common":         m(20).input("z", ir.Float32, 3, 2).op("y = Add x z"),
		"must be a tensor of numbers":     m(20).input("z", ir.String, batch, 1).op("y = Relu x"),
		"3 class labels for 2 scores":     m(20).op("y = ml.ZipMap x", intList("classlabels_int64s", 1, 2, 3)),
		"computing with a class label":    classifier().op("y = Neg label"),
		"are both class labels":           classifier().op("again = Identity label").returning("label", "again"),
		"exceed the limit of 1073741824 ": model(20, batch, 1<<31).op("y = Relu x"),
	} {
		t.Run(want, func(t *testing.T) {
			_, err := LoadBytes[float32](s.Encode())
			checkError(t, err, want)
		})
	}
}

// Each of these files is small and within the limit on one tensor.
func TestExpansionIsBounded(t *testing.T) {
	m := func() *sketch { return model(20, batch, 1).ints("huge", 1<<29).scalar("k", 1) }
	doubling, reusing := m().op("h0 = Identity x"), model(20, batch, 256).floats("w", dims{256, 256}, make(row, 1<<16)...).op("h0 = Identity x")
	for i := range 28 {
		doubling.op(fmt.Sprintf("h%d = Concat h%d h%[2]d", i+1, i), axis(1))
	}
	for i := range 1000 {
		reusing.op(fmt.Sprintf("h%d = MatMul h%d w", i+1, i))
	}
	for name, s := range map[string]*sketch{
		"ConstantOfShape": m().op("y = ConstantOfShape huge"),
		"Expand":          m().op("y = Expand x huge"),
		"Range":           m().ints("zero", 0).ints("one", 1).op("y = Range zero huge one"),
		"outer sum": m().ints("column", 1<<14, 1).ints("line", 1, 1<<14).
			op("a = Expand k column").op("b = Expand k line").op("y = Add a b"),
		"long sum":   model(20, batch, 1<<20).scalar("k", 1).op("y = Sum x" + strings.Repeat(" k", 1000)),
		"wide input": model(20, batch, 1<<25).op("y = Relu x"),
		"doubling":   doubling,
		"reusing":    reusing,
	} {
		if _, err := LoadBytes[float32](s.Encode()); !errors.Is(err, lower.ErrOverBudget) {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}
