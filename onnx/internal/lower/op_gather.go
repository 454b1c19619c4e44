package lower

import "github.com/fastforward/fastforward/onnx/internal/fail"

func gather(c *call) *tensor {
	x, axis := c.in[0], c.axis(0)
	indices := c.plain(c.in[1], takesPadded|takesNumbered)
	checkIntegers(indices)
	if x.present != nil || indices.present != nil && axis != 0 {
		panic(varyingLength)
	}
	if indices.numbering != nil {
		return c.gatherNumbered(c.plain(x, 0), axis, indices)
	}
	if indices.hasRowNumbers() {
		return c.gatherOwn(x, axis, indices)
	}
	if x.transposed && indices.Rank() == 1 && indices.present == nil {
		return c.transpose(c.gather(x.flipped(), 1-axis, indices), []int{1, 0})
	}
	return c.gather(c.plain(x, 0), axis, indices).keeping(indices.present)
}

func gatherElements(c *call) *tensor {
	x, at, axis := c.in[0], c.in[1], c.axis(0)
	checkPositions(x, at, axis)
	for other, d := range at.Shape {
		if other != axis && d != x.Shape[other] {
			x = c.part(x, other, 0, at.Length(other))
		}
	}
	return c.pick(x, axis, at)
}

// checkPositions checks the indices of GatherElements and ScatterElements.
func checkPositions(x, at *tensor, axis int) {
	checkIntegers(at)
	fits := at.Rank() == x.Rank() && (!x.IsEmpty() || at.IsEmpty())
	for other := 0; fits && other < x.Rank(); other++ {
		fits = other == axis || at.Shape[other] == x.Shape[other] || at.Length(other) < x.Length(other)
	}
	if !fits {
		panic(fail.Invalid("indices of shape %v do not fit data of shape %v", at.Shape, x.Shape))
	}
}
