package main

import (
	"github.com/advancedclimatesystems/gonnx/onnx"

	"github.com/fastforward/fastforward/forward"
)

// The models here are spelled as PyTorch's TorchScript exporter writes the Python in their comments.

// The sizes of the Criteo data, on which recommenders are usually measured.
const (
	idFields     = 26
	numberFields = 13

	categories = 10_000
	embedding  = 16
)

func recommender(write func(graph) string) model {
	return model{
		inputs:  []port{idPort("ids", idFields, categories), floatPort("numbers", numberFields)},
		outputs: []port{floatPort("score", 1)},
		write:   func(g graph) []string { return []string{write(g)} },
	}
}

func (g graph) lookup(seed, rows, width int, ids string) string {
	return g.op("Gather", g.floats(normal(seed, rows*width, 0.1), rows, width), ids)
}

func (g graph) sum(x string, along, keep int64) string {
	return g.node("ReduceSum", integer("keepdims", keep), x, g.list(along))
}

// deepFM is
//
//	e = table(ids + offsets)
//	pairs = 0.5 * (e.sum(1)**2 - (e**2).sum(1)).sum(1, keepdim=True)
//	sigmoid(linear(ids + offsets).sum(1) + pairs + deep(cat([e.reshape(-1, 416), numbers], 1)))
func deepFM() model {
	return recommender(func(g graph) string {
		offsets := make([]int64, idFields)
		for i := range offsets {
			offsets[i] = int64(i * categories)
		}
		rows := g.op("Add", "ids", g.list(offsets...))
		e := g.lookup(1, idFields*categories, embedding, rows)
		square := func(x string) string { return g.op("Pow", x, g.scalar(2)) }
		pairs := g.op("Mul", g.sum(g.op("Sub", square(g.sum(e, 1, 0)), g.sum(square(e), 1, 0)), 1, 1), g.scalar(0.5))
		shallow := g.op("Add", g.sum(g.lookup(2, idFields*categories, 1, rows), 1, 0), pairs)
		features := g.node("Concat", axis(1), g.op("Reshape", e, g.list(-1, idFields*embedding)), "numbers")
		deep := g.stack(features, perceptron(forward.Identity, idFields*embedding+numberFields, 128, 64, 1))
		return g.op("Sigmoid", g.op("Add", shallow, deep))
	})
}

// dlrm is
//
//	x = bottom(numbers)
//	v = cat([x] + [table(ids[:, i]) for i, table in enumerate(tables)], 1).reshape(-1, 27, 16)
//	top(cat([x, bmm(v, v.transpose(1, 2))[:, below, beside]], 1))
func dlrm() model {
	const vectors = idFields + 1
	return recommender(func(g graph) string {
		x := g.stack("numbers", perceptron(forward.ReLU, numberFields, 64, embedding))
		parts := []string{x}
		for i := range idFields {
			parts = append(parts, g.lookup(i, categories, embedding, g.node("Gather", axis(1), "ids", g.index(int64(i)))))
		}
		v := g.op("Reshape", g.node("Concat", axis(1), parts...), g.list(-1, vectors, embedding))
		features := g.node("Concat", axis(1), x, g.lowerTriangle(g.allPairs(v), vectors))
		return g.stack(features, perceptron(forward.Sigmoid, embedding+vectors*(vectors-1)/2, 256, 128, 1))
	})
}

func (g graph) allPairs(vectors string) string {
	return g.op("MatMul", vectors, g.node("Transpose", integers("perm", 0, 2, 1), vectors))
}

// lowerTriangle is z[:, below, beside], for the elements under the diagonal of n × n.
func (g graph) lowerTriangle(z string, n int64) string {
	var below, beside []int64
	for i := range n {
		for j := range i {
			below, beside = append(below, i), append(beside, j)
		}
	}
	shape := g.op("Shape", z)
	rows, columns := g.op("Gather", shape, g.list(0)), g.op("Gather", shape, g.list(2))
	flat := g.node("Flatten", axis(2), g.node("Transpose", integers("perm", 1, 2, 0), z))
	places := g.op("Add", g.list(beside...), g.op("Mul", g.list(below...), columns))
	picked := g.op("Reshape", g.op("Gather", flat, places), g.node("Concat", axis(0), g.list(-1), rows))
	return g.op("Reshape", g.node("Transpose", integers("perm", 1, 0), picked), g.node("Concat", axis(0), rows, g.op("Shape", places)))
}

// retrieval is (query @ items.T).topk(10).
func retrieval(items int) model {
	const width, best = 64, 10
	m := model{
		inputs:  []port{floatPort("query", width)},
		outputs: []port{floatPort("scores", best), idPort("items", best, items)},
		items:   normal(1, items*width, 0.125), // of about unit length
	}
	m.write = func(g graph) []string {
		return g.several(2, "TopK", axis(-1), g.product("query", m.items, width), g.list(best))
	}
	return m
}

// oneUser is score(cat([tower(user).expand(len(items), -1), items], 1)).
func oneUser() model {
	user := floatPort("user", 128)
	user.shared = true
	return model{
		inputs:  []port{user, floatPort("items", 32)},
		outputs: []port{floatPort("score", 1)},
		write: func(g graph) []string {
			taste := g.stack("user", perceptron(forward.Identity, 128, 256, 64))
			rows := g.op("Unsqueeze", g.op("Gather", g.op("Shape", "items"), g.index(0)), g.list(0))
			asked := g.op("Reshape", g.node("Concat", axis(0), rows, g.list(-1)), g.list(-1))
			one := &onnx.TensorProto{Dims: []int64{1}, DataType: int32(onnx.TensorProto_INT64), Int64Data: []int64{1}}
			ones := g.node("ConstantOfShape", attributes{{Name: "value", Type: onnx.AttributeProto_TENSOR, T: one}}, g.op("Shape", asked))
			shape := g.op("Where", g.op("Equal", asked, g.op("Mul", ones, g.index(-1))), ones, asked)
			features := g.node("Concat", axis(1), g.op("Expand", taste, shape), "items")
			return []string{g.stack(features, perceptron(forward.Sigmoid, 96, 128, 64, 1))}
		},
	}
}
