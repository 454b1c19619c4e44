package main

import (
	"bytes"
	"fmt"
	"math"

	"github.com/fastforward/fastforward/internal/exact"
)

// A ramp is a function that rises from 0 at 0, and counts as its limit from top on.
type ramp struct {
	name, doc  string
	f          func(x exact.Number) exact.Number
	top, limit float64
}

func halfTanh(x exact.Number) exact.Number { return x.Tanh().Div(two) }

var ramps = []ramp{
	{"tanhRamp", "tanh(x)", exact.Number.Tanh, 6.25, 1},
	{"sigmoidRamp", "sigmoid(x) - 1/2", func(x exact.Number) exact.Number { return halfTanh(x.Div(two)) }, 12, 0.5},
	{"normalRamp", "erf(x/√2) / 2", func(x exact.Number) exact.Number { return x.Div(two.Sqrt()).Erf().Div(two) }, 4.5, 0.5},
	{"normalByTanhRamp", "tanh(√(2/π) (x + 0.044715 x³)) / 2", func(x exact.Number) exact.Number {
		return halfTanh(two.Div(exact.Pi).Sqrt().Mul(x.Add(exact.Of(0.044715).Mul(x).Mul(x).Mul(x))))
	}, 4.25, 0.5},
}

// The pieces of a ramp end where x×scale + 2 reaches the next of these, so that
// three bits of that float32 number them. See kernels.ramp.
var pieceEnds = [...]float64{2, 3, 4, 6, 8, 12, 16, 24, 31.9}

const rampTerms = 5

func (r ramp) print(out *bytes.Buffer) {
	const pieces = len(pieceEnds) - 1
	scale := float64(float32((pieceEnds[pieces] - 2) / r.top))
	var terms [rampTerms][pieces]float32
	for piece := range pieces {
		t := target{f: r.f, lo: (pieceEnds[piece] - 2) / scale, hi: (pieceEnds[piece+1] - 2) / scale}
		nodes := t.chebyshevNodes(rampTerms)
		if piece == 0 {
			nodes[rampTerms-1] = exact.Of(0)
		}
		if piece == pieces-1 {
			nodes[0] = exact.Of(r.top)
		}
		for i, c := range interpolate(r.withExactEnd, nodes) {
			terms[i][piece] = float32(c.Float64())
		}
	}
	// Both ends are exact after the roundings of the kernel, too.
	var rest float32
	for i := rampTerms - 1; i > 0; i-- {
		rest = float32(math.FMA(float64(rest), r.top, float64(terms[i][pieces-1])))
	}
	terms[0][0], terms[0][pieces-1] = 0, float32(math.FMA(float64(rest), -r.top, r.limit))

	fmt.Fprintf(out, "\n// %s approximates %s.\nvar %[1]s = ramp{name: %[1]q, top: %[3]v, scale: %[4]v, terms: [][8]float64{\n", r.name, r.doc, r.top, float32(scale))
	for _, term := range terms {
		fmt.Fprintf(out, "%s,\n", fmt.Sprintf("%#v", term)[len("[8]float32"):])
	}
	out.WriteString("}}\n")
}

func (r ramp) withExactEnd(x exact.Number) exact.Number {
	if x.Float64() == r.top {
		return exact.Of(r.limit)
	}
	return r.f(x)
}
