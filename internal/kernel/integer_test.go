package kernel

import (
	"flag"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

var wantedIntegers = flag.String("integer-kernels", "", "fail unless these are the best integer kernels of the CPU, and test no others")

// onEveryVariant runs a test on each variant of the paths that are being tested.
func onEveryVariant(t *testing.T, test func(*testing.T, integerVariant)) {
	paths := testkit.Paths(t)
	if best := IntegerKernels(paths[0]); *wantedIntegers != "" && best != *wantedIntegers {
		t.Fatalf("the best integer kernels are %s, but should be %s", best, *wantedIntegers)
	}
	for _, v := range integerVariants {
		if v.present && slices.Contains(paths, v.path) && (*wantedIntegers == "" || v.name == *wantedIntegers) {
			t.Run(v.name, func(t *testing.T) { test(t, v) })
		}
	}
}

// An integerLayer is everything that an [IntegerDense] is made and run with.
type integerLayer struct {
	*IntegerWeights
	q    Quantization
	file *FileScaling
	bias []float32
	relu bool
}

// integerModes is the number of kinds of layer that newIntegerLayer makes.
const integerModes = 6

func newIntegerLayer(mode, seed, in, out int) integerLayer {
	l := integerLayer{bias: make([]float32, Padded[float32](out)), relu: seed%3 == 0}
	copy(l.bias, testkit.Values[float32](seed+1, out))
	weights := testkit.Values[float32](seed, in*out)
	if mode < 2 {
		for j := range weights { // several input scales
			weights[j] *= float32(int(1) << (j % in % 3 * (seed % 4)))
		}
		l.q = Quantization(mode + 1)
		l.IntegerWeights = Quantize(l.q, weights, in, out, false)
		return l
	}
	bytes := func(values []float32) (integers []int8) {
		for _, v := range values {
			integers = append(integers, int8(nearest(float64(v)*256, 0)))
		}
		return integers
	}
	l.IntegerWeights = &IntegerWeights{In: in, Out: out, Int8: bytes(weights), Scales: testkit.Values[float32](seed+2, out)}
	if mode%2 == 1 {
		l.ZeroPoints = bytes(testkit.Values[float32](seed+3, out))
	}
	l.file = &FileScaling{Dynamic: true}
	if mode >= 4 {
		l.file = &FileScaling{Scale: 0.006, ZeroPoint: uint8(seed % 2 * seed * 37), Lowest: uint8(seed % 5), Highest: uint8(255 - seed%7)}
	}
	return l
}

func (l integerLayer) on(v integerVariant) *IntegerDense {
	return newIntegerDense(v, l.IntegerWeights, l.q, l.file)
}

func (l integerLayer) run(v integerVariant, x []float32) []float32 {
	rows := len(x) / l.In
	dst := testkit.NaNs[float32](rows * l.Out)
	l.on(v).Run(dst, x, l.bias, l.relu, rows, 0, l.Out, new(Workspace[float32]))
	return dst
}

func plainGo() integerVariant { return bestIntegerVariant(dot.Generic) }

// integerShapes reaches every tile with every tail, and every cut along the inputs.
func integerShapes() (shapes []denseShape) {
	for out := 1; out <= maxTileVectors*integerPanel+17; out++ {
		for rows := 1; rows <= maxTileRows+1; rows++ {
			if !testing.Short() || (out+3*rows)%13 == 0 || rows == 1 && out%4 == 1 {
				shapes = append(shapes, denseShape{1 + (out+rows)%11, out, rows})
			}
		}
		if !testing.Short() || out%16 == 3 || out < 32 && out%4 == 2 {
			shapes = append(shapes, denseShape{4*minSparseDepth + out%19, out, 1})
		}
	}
	for in := 12; in <= 150; in++ {
		if !testing.Short() || in%3 == 0 {
			shapes = append(shapes, denseShape{in, 1 + in%3, 1 + in%2})
		}
	}
	shapes = append(shapes, denseShape{4*maxDepth + 1, 17, 1}, denseShape{8*maxDepth + 3, 2, 3},
		denseShape{maxExactInputs + 5, 2, 2}, denseShape{4 * minSparseDepth, 129, minSparseRows})
	if !testing.Short() {
		shapes = append(shapes, denseShape{1501, 150, minSparseRows + 1}, denseShape{391, 263, sparseRows + 1},
			denseShape{2*maxDepth + 500, 77, 215}, denseShape{2*maxExactInputs + 9, 131, 1})
	}
	return shapes
}

func TestIntegerTiles(t *testing.T) {
	onEveryVariant(t, func(t *testing.T, v integerVariant) {
		const room = 600000
		dsts, xs, biases := testkit.NewArena[float32](t, room), testkit.NewArena[float32](t, room), testkit.NewArena[float32](t, room)
		rounded, weights := testkit.NewArena[float32](t, room), testkit.NewArena[float32](t, 8*room)
		scalings, workspace := testkit.NewArena[float32](t, room), new(Workspace[float32])
		for i, s := range integerShapes() {
			x := testkit.Values[float32](i+4, s.rows*s.in)
			sparse := s.rows >= minSparseRows && s.out > 128
			for j := range x {
				if i%3 == 1 || sparse || s.in > 150 && i%4 != 0 { // as after ReLU, with whole words of zeros
					x[j] = max(x[j], 0) * float32(max(j%s.in/4%5-3, 0))
				}
			}
			for mode := range integerModes {
				if mode >= 2 && mode != 2+i%4 { // the kinds of file take turns
					continue
				}
				l := newIntegerLayer(mode, i, s.in, s.out)
				d, want := l.on(v), l.run(plainGo(), x)
				if err := l.Check(l.q, l.file); err != nil || !reflect.DeepEqual(d.Weights(), l.IntegerWeights) {
					t.Fatalf("%+v, mode %d: the weights do not come back, or fail their check: %v", s, mode, err)
				}
				offset, columns := i%16, s.out
				if (i+mode)%3 != 0 {
					offset, columns = testkit.AtEnd, ColumnGrain // as threads would
				}
				if d.scaling = scalings.Place(d.scaling, testkit.AtEnd); d.product != 0 {
					d.words.weights = weights.Place(d.words.weights, testkit.AtEnd)
					workspace.rows = rounded.Place(testkit.NaNs[float32](s.rows*d.words.xStride), testkit.AtEnd)
				}
				dst := dsts.Place(testkit.NaNs[float32](len(want)), offset)
				for from := 0; from < s.out; from += columns {
					d.Run(dst, xs.Place(x, offset), biases.Place(l.bias, testkit.AtEnd), l.relu, s.rows, from, min(from+columns, s.out), workspace)
				}
				if err := testkit.SameBits(dst, want); err != nil || !dsts.Intact() {
					t.Fatalf("%+v, mode %d: %v; intact: %t", s, mode, err, dsts.Intact())
				}
				if sparse && mode < 2 && d.product != 0 && v.name != "neon-sdot" && v.name != "neon-i8mm" && d.words.methodFor(workspace.rows, s.rows, workspace) != inSparsePieces {
					t.Errorf("%+v, mode %d does not reach the sparse kernels", s, mode)
				}
			}
		}
	})
}

func TestIntegerTilesSideBySide(t *testing.T) {
	for _, s := range sideBySideShapes {
		for mode := range 4 {
			in := s.in * []int{2, 4}[mode%2] // a word holds two or four inputs
			if testing.Short() && in > maxDepth {
				continue
			}
			l, x := newIntegerLayer(mode, 1, in, s.out), testkit.Values[float32](2, in)
			want := l.run(plainGo(), x)
			onEveryVariant(t, func(t *testing.T, v integerVariant) {
				if err := testkit.SameBits(l.run(v, x), want); err != nil {
					t.Errorf("%d→%d, mode %d: %v", in, s.out, mode, err)
				}
			})
		}
	}
}

// Every pair of extreme numbers, among ordinary ones and alone, between ordinary rows.
func TestIntegerSpecialValues(t *testing.T) {
	const in, out = 37, 5
	special := append(testkit.Extremes[float32](), -float32(math.NaN()), 1e30, -1e-30, 0x1p-39, 3e19)
	var x []float32
	for i, a := range special {
		for j, b := range special {
			row := testkit.Values[float32](i, in)
			if (i+j)%2 == 0 {
				clear(row)
			}
			row[i], row[in-1-j%3] = a, b
			x = append(x, row...)
		}
		x = append(x, testkit.Values[float32](i, in)...)
	}
	onEveryVariant(t, func(t *testing.T, v integerVariant) {
		for mode := range integerModes {
			l := newIntegerLayer(mode, 3, in, out)
			got := l.run(v, x)
			for r := range len(x) / in {
				row, y := x[r*in:][:in], got[r*out:][:out]
				if err := testkit.SameBits(y, l.run(plainGo(), row)); err != nil {
					t.Fatalf("mode %d, row %v: %v", mode, row, err)
				}
				saturates := l.file != nil && !l.file.Dynamic
				if slices.ContainsFunc(row, func(v float32) bool { return v != v || notFinite(v) && !saturates }) {
					if err := testkit.SameBits(y, testkit.NaNs[float32](out)); err != nil {
						t.Fatalf("mode %d, row %v: %v", mode, row, err)
					}
				} else if saturates && slices.ContainsFunc(y, notFinite) {
					t.Fatalf("mode %d, row %v gives %v", mode, row, y)
				}
			}
		}
	})
}

// The numbers at which a high or a low byte is extreme, as weights and in rows.
func TestIntegerExtremeInt16(t *testing.T) {
	edges := []int16{math.MinInt16, -32641, -32640, -257, -256, -129, -128, -1, 0, 127, 128, 255, 256, 32639, 32640, math.MaxInt16}
	n := len(edges)
	w := &IntegerWeights{In: n, Out: n, Int16: make([]int16, n*n), Scales: slices.Repeat([]float32{1}, n)}
	var x []float32
	for i, edge := range edges {
		w.Int16[i*n], w.Int16[i*n+n-1] = edge, edges[n-1-i]
		row := make([]float32, n) // of length rowLength16, so that it is rounded to itself
		row[0] = max(float32(edge), -rowLength16)
		row[n-1] = float32(math.Sqrt(rowLength16*rowLength16 - float64(row[0])*float64(row[0])))
		x = append(x, row...)
	}
	l := integerLayer{IntegerWeights: w, q: Int16, bias: make([]float32, Padded[float32](n))}
	onEveryVariant(t, func(t *testing.T, v integerVariant) {
		if err := testkit.SameBits(l.run(v, x), l.run(plainGo(), x)); err != nil || !reflect.DeepEqual(l.on(v).Weights(), w) {
			t.Errorf("the results differ, or the weights do not come back: %v", err)
		}
	})
}

func TestIntegerPart(t *testing.T) {
	const in, out, rows = 21, ColumnGrain + 3, 2
	x := testkit.Values[float32](1, rows*in)
	onEveryVariant(t, func(t *testing.T, v integerVariant) {
		for mode := range integerModes {
			l := newIntegerLayer(mode, 1, in, out)
			whole, part, got := l.run(v, x), l.on(v).Part(ColumnGrain, out), make([]float32, rows*3)
			part.Run(got, x, l.bias[ColumnGrain:], l.relu, rows, 0, 3, new(Workspace[float32]))
			if err := testkit.SameBits(got, slices.Concat(whole[ColumnGrain:out], whole[out+ColumnGrain:])); err != nil {
				t.Errorf("mode %d: %v", mode, err)
			}
		}
	})
}

func TestIntegerRunDoesNotAllocate(t *testing.T) {
	const in, out = 40, 20
	x, dst, w := testkit.Values[float32](1, 3*in), make([]float32, 3*out), new(Workspace[float32])
	x[0], x[in] = 1e30, float32(math.Inf(1))
	onEveryVariant(t, func(t *testing.T, v integerVariant) {
		for mode := range integerModes {
			l := newIntegerLayer(mode, 1, in, out)
			d := l.on(v)
			if n := testkit.Allocations(3, func() { d.Run(dst, x, l.bias, false, 3, 0, out, w) }); n > 0 {
				t.Errorf("mode %d: %d allocations", mode, n)
			}
		}
	})
}
