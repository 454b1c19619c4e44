package kernel

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/internal/testkit"
)

// integerBound is the bound of docs/quantization.md for one output without a bias.
func integerBound(q Quantization, weights, x, inputScales []float32) float64 {
	var low, high, peak, uSum, vSum, uSquares, vSquares float64
	for i := range x {
		u, v := float64(weights[i]), float64(x[i])
		if inputScales != nil {
			if v *= float64(inputScales[i]); u != 0 {
				u /= float64(inputScales[i])
			}
		}
		low, high, peak = min(low, v), max(high, v), max(peak, math.Abs(u))
		uSum, vSum, uSquares, vSquares = uSum+math.Abs(u), vSum+math.Abs(v), uSquares+u*u, vSquares+v*v
	}
	n := float64(len(x))
	if q == Int16 {
		return math.Sqrt(n*uSquares*vSquares) / 32000
	}
	return (high-low)*uSum/500 + peak*vSum/250 + n*(high-low)*peak/125000
}

// An awkwardLayer changes each ordinary weight and input, which lie between -1 and 1.
type awkwardLayer struct {
	name   string
	in     int
	weight func(w float32, o, i int) float32
	input  func(x float32, i int) float32
}

func awkwardLayers() []awkwardLayer {
	times := func(name string, weights, inputs float32) awkwardLayer {
		return awkwardLayer{name, 100, func(w float32, _, _ int) float32 { return w * weights }, func(x float32, _ int) float32 { return x * inputs }}
	}
	fullScale := func(in int) awkwardLayer {
		return awkwardLayer{"full scale", in, func(_ float32, o, _ int) float32 { return float32(1 - o%2*2) }, func(float32, int) float32 { return 1 }}
	}
	size := func(i int) float32 { return float32(math.Pow(10, float64(i%13*5-30))) }
	unchanged := func(x float32, _ int) float32 { return x }
	layers := []awkwardLayer{
		times("ordinary", 1, 1), times("zero rows", 1, 0), times("zero weights", 0, 1),
		times("huge rows", 1, 1e30), times("tiny rows", 1, 1e-30), times("tiny rows and small weights", 1e-5, 1e-30),
		times("huge weights", 1e30, 1), times("tiny weights", 1e-30, 1), times("huge by tiny", 1e-30, 1e30), times("tiny by huge", 3e38, 1e-35),
		fullScale(1), fullScale(100), fullScale(70001),
		{"unscaled features", 100, func(w float32, _, i int) float32 { return w / size(i) }, func(x float32, i int) float32 { return x * size(i) }},
		{
			"an unused input is huge", 100,
			func(w float32, _, i int) float32 { return w * float32(min(i, 1)) },
			func(x float32, i int) float32 { return []float32{1e30, x}[min(i, 1)] },
		},
		{"one huge output", 100, func(w float32, o, _ int) float32 { return w * []float32{1e20, 1}[min(o, 1)] }, unchanged},
		{"unscaled outputs", 100, func(w float32, o, _ int) float32 { return w * float32(math.Pow(4, float64(o))) }, unchanged},
		{
			"outputs that each read features of one size", 100,
			func(w float32, o, i int) float32 { return []float32{w / size(i%4*4), 0}[min(o%4^i%4, 1)] },
			func(x float32, i int) float32 { return x * size(i%4*4) },
		},
		{"one input", 100, func(w float32, _, _ int) float32 { return w }, func(x float32, i int) float32 { return x * float32(1-min(i, 1)) }},
	}
	if !testing.Short() {
		layers = append(layers, fullScale(maxIntegerInputs))
	}
	return layers
}

func TestIntegerErrorBounds(t *testing.T) {
	const rows = 2
	onEveryVariant(t, func(t *testing.T, v integerVariant) {
		for _, c := range awkwardLayers() {
			out := max(2, 3200/max(c.in, 100))
			weights, x := testkit.Values[float32](1, out*c.in), testkit.Values[float32](2, rows*c.in)
			for j, w := range weights {
				weights[j] = c.weight(w, j/c.in, j%c.in)
			}
			for j := range x {
				x[j] = c.input(x[j], j%c.in)
			}
			// The bound is in terms of the input scales. The share holds them to their purpose.
			for q, share := range map[Quantization]float64{Int16: 0.0002, Int8: 0.02} {
				l := integerLayer{IntegerWeights: Quantize(q, weights, c.in, out, false), q: q, bias: make([]float32, Padded[float32](out))}
				if err := l.Check(q, nil); err != nil {
					t.Fatalf("%s, %v: %v", c.name, q, err)
				}
				for j, got := range l.run(v, x) {
					w, row := weights[j%out*c.in:][:c.in], x[j/out*c.in:][:c.in]
					var want, size float64
					for i := range row {
						term := float64(w[i]) * float64(row[i])
						want, size = want+term, size+math.Abs(term)
					}
					bound := integerBound(q, w, row, l.InputScales)
					if c.name != "one input" && c.in < 1e5 {
						bound = min(bound, share*size*max(1, math.Sqrt(float64(c.in))/10))
					}
					if !(math.Abs(float64(got)-want) <= bound) {
						t.Errorf("%s, %d inputs, %v: element %d is %v, want %v ± %v", c.name, c.in, q, j, got, want, bound)
					}
				}
			}
		}
	})
}

// An identity matrix shows the integers. The first three cases are the examples of ONNX's operator documentation.
func TestFileScalingRoundsAsONNX(t *testing.T) {
	infinity := float32(math.Inf(1))
	cases := []struct {
		file             FileScaling
		x, integers      []float32
		scale, zeroPoint float32
	}{
		{FileScaling{Dynamic: true}, []float32{0, 2, -3, -2.5, 1.34, 0.5}, []float32{153, 255, 0, 26, 221, 179}, 5.0 / 255, 153},
		{FileScaling{Dynamic: true}, []float32{-1, -2.1, -1.3, -2.5, -3.34, -4}, []float32{191, 121, 172, 96, 42, 0}, 4.0 / 255, 255},
		{FileScaling{Scale: 2, ZeroPoint: 128, Highest: 255}, []float32{0, 2, 3, 1000, -254, -1000}, []float32{128, 129, 130, 255, 1, 0}, 2, 128},
		{FileScaling{Scale: 2, ZeroPoint: 7, Lowest: 1, Highest: 99}, []float32{1, 3, 5, -1, infinity, -infinity}, []float32{7, 9, 9, 7, 99, 1}, 2, 7},
		{FileScaling{Dynamic: true}, []float32{0, 0}, []float32{0, 0}, 1, 0},
	}
	onEveryVariant(t, func(t *testing.T, v integerVariant) {
		for _, c := range cases {
			n := len(c.x)
			w := &IntegerWeights{In: n, Out: n, Int8: slices.Repeat([]int8{-128}, n*n), ZeroPoints: slices.Repeat([]int8{-128}, n), Scales: slices.Repeat([]float32{1}, n)}
			want := make([]float32, n)
			for i := range n {
				w.Int8[i*n+i]++
				want[i] = (c.integers[i] - c.zeroPoint) * c.scale
			}
			if err := testkit.SameBits(integerLayer{w, 0, &c.file, make([]float32, integerPanel), false}.run(v, c.x), want); err != nil {
				t.Errorf("%+v, %v: %v", c.file, c.x, err)
			}
		}
	})
}

// With zero points a product reaches 255², which is the most that maxExactInputs allows for.
func TestLargestFileSums(t *testing.T) {
	onEveryVariant(t, func(t *testing.T, v integerVariant) {
		for _, in := range []int{maxExactInputs, maxExactInputs + 1000} {
			w := &IntegerWeights{In: in, Out: 1, Int8: slices.Repeat([]int8{-128}, in), ZeroPoints: []int8{127}, Scales: []float32{1}}
			l := integerLayer{w, 0, &FileScaling{Scale: 1, Highest: 255}, make([]float32, integerPanel), false}
			if got, want := l.run(v, slices.Repeat([]float32{255}, in))[0], float32(-255*255*float64(in)); got != want {
				t.Errorf("%d inputs: got %v, want %v", in, got, want)
			}
		}
	})
}

func TestQuantize(t *testing.T) {
	const in, out = 37, 19
	weights := testkit.Values[float32](1, in*out)
	weights[0] = math.MaxFloat32
	for q, step := range map[Quantization]float64{Int16: 1e-4, Int8: 1e-2} {
		w := Quantize(q, weights, in, out, false)
		if !reflect.DeepEqual(w, Quantize(q, transpose(weights, out, in), in, out, true)) {
			t.Errorf("%v: the orientation matters", q)
		}
		if err := testkit.Within(w.Floats(), weights, func(j int) float64 {
			return step * max(1, float64(weights[j%in]))
		}); err != nil {
			t.Errorf("%v: %v", q, err)
		}
	}
}

func TestCheck(t *testing.T) {
	nan := float32(math.NaN())
	for _, c := range []struct {
		mode   int
		damage func(l *integerLayer)
		want   string
	}{
		{0, func(l *integerLayer) { l.q = 0 }, "needs either"},
		{0, func(l *integerLayer) { l.q = Int8 }, "do not make"},
		{0, func(l *integerLayer) { l.In = 0 }, "do not make"},
		{1, func(l *integerLayer) { l.Out++ }, "do not make"},
		{1, func(l *integerLayer) { l.Scales = l.Scales[1:] }, "2 scales for 3"},
		{1, func(l *integerLayer) { l.Scales[2] = nan }, "NaN or infinite"},
		{1, func(l *integerLayer) { l.ZeroPoints = make([]int8, 3) }, "no zero points"},
		{1, func(l *integerLayer) { l.InputScales = []float32{1} }, "1 input scales"},
		{1, func(l *integerLayer) { l.InputScales = []float32{1, 2, 3, 4, 8} }, "power of two"},
		{0, func(l *integerLayer) { l.Int16 = slices.Repeat([]int16{30000}, 15) }, "could overflow"},
		{2, func(l *integerLayer) { l.InputScales = []float32{1, 1, 1, 1, 1} }, "no input scales"},
		{3, func(l *integerLayer) { l.ZeroPoints = l.ZeroPoints[1:] }, "2 zero points"},
		{4, func(l *integerLayer) { l.file.Scale = 0 }, "inputs is 0"},
		{4, func(l *integerLayer) { l.file.Highest = 0 }, "empty range"},
	} {
		l := newIntegerLayer(c.mode, 1, 5, 3)
		c.damage(&l)
		if err := l.Check(l.q, l.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
