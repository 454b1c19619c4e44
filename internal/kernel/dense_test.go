package kernel

import (
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

type denseShape struct{ in, out, rows int }

// denseShapes reaches every tile with every tail, and every cut along the inputs.
func denseShapes() (shapes []denseShape) {
	widest := maxTileVectors * lineBytes / 4
	for out := 1; out <= widest+17; out++ {
		for rows := 1; rows <= 2*maxTileRows+1; rows++ {
			if !testing.Short() || rows == 1 || (out+rows)%5 == 0 {
				shapes = append(shapes, denseShape{1 + (out+rows)%4, out, rows})
			}
		}
		if !testing.Short() || out%7 == 0 {
			shapes = append(shapes, denseShape{minSparseDepth - 1 + out%19, out, 1})
		}
	}
	for in := 15; in <= 100; in++ { // around the changes of layout
		shapes = append(shapes, denseShape{in, 1 + in%3, 1 + in%2}, denseShape{in + 380, 1 + in%17, 1 + in%3})
	}
	for _, in := range []int{511, 512, 8192, 8193} {
		shapes = append(shapes, denseShape{in, 1, 3}, denseShape{in, 2, 2}, denseShape{in, 3, 12})
	}
	for _, in := range []int{maxDepth, maxDepth + 1, 2*maxDepth + 3} {
		shapes = append(shapes, denseShape{in, 16, 1}, denseShape{in, 83, 1}, denseShape{in, 19, 3})
	}
	shapes = append(shapes, denseShape{3, 1024, 2*maxTileRows + 1}, denseShape{2, 512, 4*maxTileRows + 2})      // in bands
	shapes = append(shapes, denseShape{65, minPrefetchBytes / 4 / 64, (maxPrefetchingTiles+1)*maxTileRows + 1}) // prefetched
	shapes = append(shapes, denseShape{minSparseDepth, 129, minSparseRows})                                     // sparse batches
	if !testing.Short() {
		shapes = append(shapes, denseShape{701, 150, minSparseRows + 1}, denseShape{131, 263, sparseRows + 1})
	}
	if !testing.Short() { // several calls for one column of tiles
		shapes = append(shapes, denseShape{maxDepth + 500, 77, 215})
	}
	return shapes
}

// packed returns a layer that is ready to run. Its weights are Out×In.
func packed[T dot.Float](s *Set[T], in int, weights, bias []T, relu bool) *Dense[T] {
	d := s.NewDense(in, len(weights)/in)
	panels, padded := Aligned[T](d.Size()), Aligned[T](Padded[T](d.out))
	d.Pack(panels, weights, false)
	copy(padded, bias)
	return new(d.With(panels, padded, relu))
}

func TestDense(t *testing.T) { testkit.OnEveryPath(t, testDense[float32], testDense[float64]) }

func testDense[T dot.Float](t *testing.T, p dot.Path) {
	const room = 400000
	set, workspace := For[T](p), new(Workspace[T])
	dsts, xs, weights := testkit.NewArena[T](t, room), testkit.NewArena[T](t, room), testkit.NewArena[T](t, room)
	for i, s := range denseShapes() {
		matrix, biases := testkit.Values[T](i, s.in*s.out), testkit.Values[T](i+1, s.out)
		x, relu := testkit.Values[T](i+2, s.rows*s.in), i%3 == 0
		sparse := s.rows >= minSparseRows && s.out > 128 && s.in >= minSparseDepth
		if i%4 != 0 || sparse {
			for j, keep := range testkit.Sparse[T](i, len(x)) { // a quarter stays
				if keep <= 0 {
					x[j] *= 0
				}
			}
		}
		want := make([]T, s.rows*s.out)
		operands := func(j int) (w, row []T, bias T) {
			return matrix[j%s.out*s.in:][:s.in], x[j/s.out*s.in:][:s.in], biases[j%s.out]
		}
		for j := range want {
			w, row, bias := operands(j)
			if want[j] = testkit.Neuron(w, row, bias, s.out); relu {
				want[j] = max(want[j], 0)
			}
		}
		d := packed(set, s.in, matrix, biases, relu)
		d.weights = weights.Place(d.weights, testkit.AtEnd)
		if p != dot.Generic && sparse && d.methodFor(x, s.rows, workspace) != inSparsePieces {
			t.Errorf("%+v does not reach the sparse kernels", s)
		}
		for _, offset := range []int{0, i % 16, testkit.AtEnd} {
			dst := dsts.Place(testkit.NaNs[T](len(want)), offset)
			copy(workspace.list, testkit.NaNs[T](len(workspace.list)))
			columns := s.out
			if offset == testkit.AtEnd { // as threads would
				columns = ColumnGrain
			}
			for from := 0; from < s.out; from += columns {
				d.Run(dst, xs.Place(x, offset), s.rows, from, min(from+columns, s.out), workspace)
			}
			err := testkit.Agree(p, dst, want, func(j int) float64 { return testkit.SumBound(operands(j)) })
			if err != nil || !dsts.Intact() {
				t.Fatalf("%+v, offset %d: %v; intact: %t", s, offset, err, dsts.Intact())
			}
		}
	}
}

// sideBySideShapes make a call take one row through several tiles: through
// all of them, through some at a time, and in a chain of two pieces.
var sideBySideShapes = []denseShape{{3, 3*ColumnGrain + 5, 1}, {maxDepth/4 + 1, 5 * ColumnGrain, 1}, {maxDepth + 1, 2 * ColumnGrain, 1}}

func TestTilesSideBySide(t *testing.T) {
	testkit.OnEveryPath(t, testTilesSideBySide[float32], testTilesSideBySide[float64])
}

func testTilesSideBySide[T dot.Float](t *testing.T, p dot.Path) {
	dsts, w := testkit.NewArena[T](t, 5*ColumnGrain), new(Workspace[T])
	for _, s := range sideBySideShapes {
		d := packed(For[T](p), s.in, testkit.Values[T](1, s.in*s.out), testkit.Values[T](2, s.out), false)
		x, batch := testkit.Values[T](3, 2*s.in), make([]T, 2*s.out)
		d.Run(batch, x, 2, 0, s.out, w)
		dst := dsts.Place(testkit.NaNs[T](s.out), testkit.AtEnd)
		d.Run(dst, x, 1, 0, s.out, w)
		if err := testkit.SameBits(dst, batch[:s.out]); err != nil || !dsts.Intact() {
			t.Errorf("%+v: %v; intact: %t", s, err, dsts.Intact())
		}
	}
}

func TestFewSparseRows(t *testing.T) {
	testkit.OnEveryPath(t, testFewSparseRows[float32], testFewSparseRows[float64])
}

func testFewSparseRows[T dot.Float](t *testing.T, p dot.Path) {
	const in, out = 200, ColumnGrain + 3
	d, w := packed(For[T](p), in, testkit.Values[T](1, in*out), testkit.Values[T](2, out), false), new(Workspace[T])
	for _, c := range []struct {
		gaps []int // between the inputs of each row that are not zero
		want method
	}{
		{[]int{3, 4}, rowByRow},
		{[]int{50, 20, in, 9, 40}, rowByRow},
		{[]int{5, 5, 6, 4, 5, 7, 5}, inSparsePieces},
		{[]int{2, 2}, inTiles},
		{[]int{in, 1, 1}, inTiles}, // the first row misleads
	} {
		rows := len(c.gaps)
		x, got, want := testkit.Values[T](3, rows*in), testkit.NaNs[T](rows*out), make([]T, rows*out)
		for r, gap := range c.gaps {
			for i := range in {
				if (i+r)%gap != 0 {
					x[r*in+i] = 0
				}
			}
			d.Run(want[r*out:], x[r*in:], 1, 0, out, w)
		}
		if p != dot.Generic && d.methodFor(x, rows, w) != c.want {
			t.Errorf("gaps of %v get method %d, want %d", c.gaps, d.methodFor(x, rows, w), c.want)
		}
		d.Run(got, x, rows, 0, ColumnGrain, w)
		d.Run(got, x, rows, ColumnGrain, out, w)
		if err := testkit.SameBits(got, want); err != nil {
			t.Errorf("gaps of %v: %v", c.gaps, err)
		}
	}
}

func TestDenseZeroSigns(t *testing.T) {
	testkit.OnEveryPath(t, testDenseZeroSigns[float32], testDenseZeroSigns[float64])
}

// A product that underflows leaves -0, which only a later zero input turns into +0.
func testDenseZeroSigns[T dot.Float](t *testing.T, p dot.Path) {
	const in, out = 2 * minSparseDepth, 16
	_, smallest, _ := testkit.Limits[T]()
	d := packed(For[T](p), in, slices.Repeat([]T{T(smallest)}, in*out), nil, false)
	for rows := 1; rows <= 2; rows++ {
		x, dst := make([]T, rows*in), testkit.NaNs[T](rows*out)
		x[0] = -T(smallest)
		d.Run(dst, x, rows, 0, out, new(Workspace[T]))
		if err := testkit.SameBits(dst, make([]T, rows*out)); err != nil {
			t.Errorf("%d rows: %v", rows, err)
		}
	}
}
