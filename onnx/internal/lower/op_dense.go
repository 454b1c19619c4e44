package lower

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

func matMul(c *call) *tensor { return c.product(c.in[0], c.in[1], false, false) }

// scaledProduct returns alpha·A·B, where the attributes may transpose either factor.
func (c *call) scaledProduct() *tensor {
	return c.scaled(c.product(c.in[0], c.in[1], c.flag("transA", false), c.flag("transB", false)), c.float("alpha", 1))
}

// gemm leaves it to fusion to make one layer of alpha·A·B + beta·C.
func gemm(c *call) *tensor {
	for _, factor := range c.in[:2] {
		if factor.Rank() != 2 {
			panic(fail.Invalid("it takes matrices, not shape %v", factor.Shape))
		}
	}
	y := c.scaledProduct()
	beta, addend := c.float("beta", 1), c.optional(2)
	if addend == nil {
		return y
	}
	if beta == 0 { // As in BLAS, C is then not read, and may hold anything.
		sym.CheckFits(addend.Shape, y.Shape)
		return y
	}
	return c.adjust(y, graph.Add, c.scaled(c.inOrder(addend), beta).as(graph.Trained))
}
