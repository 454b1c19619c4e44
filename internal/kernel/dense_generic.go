package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// genericPanel is as many sums as stay in registers. The compiler computes all
// the products of a round before it adds any, so eight would spill on amd64.
const genericPanel = 4

// runGeneric is the plain Go twin of the tiles. A panel stays in the cache
// while all the rows pass over it.
func (d *Dense[T]) runGeneric(dst, x []T, rows, from, to int) {
	lines := unsafe.Slice((*[genericPanel]T)(unsafe.Pointer(&d.weights[0])), len(d.weights)/genericPanel)
	for first := from; first < to; first += genericPanel {
		panel := lines[first/genericPanel*d.in:][:d.in]
		bias := d.bias[first:min(first+genericPanel, to)]
		for r := range rows {
			sums := panelSums(panel, x[r*d.in:][:d.in])
			d.finish(dst[r*d.out+first:], sums[:], bias)
		}
	}
}

// panelSums converts each product so that the compiler does not fuse it with
// the addition on some architectures only.
func panelSums[T dot.Float](panel [][genericPanel]T, x []T) [genericPanel]T {
	var s0, s1, s2, s3 T
	panel = panel[:len(x)]
	for i, v := range x {
		w := &panel[i]
		s0 += T(w[0] * v)
		s1 += T(w[1] * v)
		s2 += T(w[2] * v)
		s3 += T(w[3] * v)
	}
	return [...]T{s0, s1, s2, s3}
}

// finish adds the bias to the sums and applies the layer's ReLU, if it has one.
func (d *Dense[T]) finish(dst, sums, bias []T) {
	for i, b := range bias {
		y := sums[i] + b
		if d.relu {
			y = max(y, 0)
		}
		dst[i] = y
	}
}
