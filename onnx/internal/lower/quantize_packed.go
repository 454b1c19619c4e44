package lower

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// matMulNBits multiplies by weights of 2, 4 or 8 bits, which it widens at load. Each output has its
// inputs in blocks, of which the last may be partly unused, with a scale and a zero point for each.
func matMulNBits(c *call) *tensor {
	in, out, bits, block := c.requiredInt("K"), c.requiredInt("N"), c.int("bits", 4), c.requiredInt("block_size")
	packed, scales, zeros := c.in[1], c.in[2], c.optional(3)
	c.int("accuracy_level", 0) // It allows a runtime to round the other factor.
	if bits != 2 && bits != 4 && bits != 8 || c.optional(4) != nil || c.flag("weight_prepacked", false) || !allConstant(packed, scales, zeros) {
		panic(fail.Unsupported("it is supported for constant weights of 2, 4 or 8 bits in their own order"))
	}
	checkFloats(scales)
	if min(in, out, block) < 1 || max(in, out, block) > ir.MaxElements || block%8 != 0 {
		panic(fail.Invalid("K=%d, N=%d and block_size=%d do not describe a matrix", in, out, block))
	}
	blocks, perByte := (in+block-1)/block, 8/bits
	zeroBytes := (blocks + perByte - 1) / perByte
	has := func(t *tensor, each int64) bool { return !t.HasRows() && int64(t.Width) == out*each }
	zerosFit := zeros == nil || zeros.elem == ir.Uint8 && has(zeros, zeroBytes) || zeros.elem.IsFloat() && has(zeros, blocks)
	if packed.elem != ir.Uint8 || !has(packed, blocks*block/perByte) || !has(scales, blocks) || !zerosFit {
		panic(fail.Invalid("its weights, scales or zero points do not fit %d outputs with %d blocks", out, blocks))
	}
	shape := sym.FixedShape([]int64{out, in}).Checked()
	c.budget.spend(shape.Count(), numberBytes)

	unpacked := func(t *tensor, i int64) float64 { // from the lowest bits of each byte
		return float64(t.fixedInteger(int(i/perByte)) >> (i % perByte * bits) & (1<<bits - 1))
	}
	matrix := &constant{name: packed.stored.name, origin: initializer, format: ir.Float32, data: make([]byte, 0, 4*shape.Count())}
	for at := range out * blocks {
		o, b := at/blocks, at%blocks
		scale, zero := scales.number(int(at)), float64(int(1)<<(bits-1))
		if zeros != nil && zeros.elem.IsFloat() {
			zero = zeros.number(int(at))
		} else if zeros != nil {
			zero = unpacked(zeros, o*zeroBytes*perByte+b)
		}
		for i := range min(block, in-b*block) {
			matrix.data = ir.Float32.AppendFloat(matrix.data, (unpacked(packed, at*block+i)-zero)*scale)
		}
	}
	y := c.product(c.in[0], &tensor{elem: scales.elem, Placement: sym.Whole(shape), stored: matrix}, false, true)
	return c.adjust(y, graph.Add, c.optional(5).as(graph.Trained))
}
