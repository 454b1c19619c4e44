package kernel

// Part returns the layer of the outputs from ≤ o < to, where from is a multiple of [ColumnGrain].
func (d *Dense[T]) Part(from, to int) Dense[T] {
	part := *d
	part.out, part.weights, part.bias = to-from, d.weights[d.index(from, 0):], d.bias[from:to]
	return part
}

// Part is [Dense.Part] for integers.
func (d *IntegerDense) Part(from, to int) IntegerDense {
	part, w := *d, *d.weights
	w.Out, w.Scales = to-from, w.Scales[from:to]
	if w.Int16 != nil {
		w.Int16 = w.Int16[from*w.In:]
	} else {
		w.Int8 = w.Int8[from*w.In:]
	}
	if w.ZeroPoints != nil {
		w.ZeroPoints = w.ZeroPoints[from:to]
	}
	part.weights = &w
	return part
}
