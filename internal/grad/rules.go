package grad

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// rules pass the gradient of a node on to its operands and parameters. None goes
// to what only makes a choice: a condition, an id or a position.
func rules[T dot.Float]() [graph.Kinds]func(site[T]) {
	return [graph.Kinds]func(site[T]){
		graph.Constant:    site[T].constant,
		graph.Dense:       site[T].dense,
		graph.Lookup:      site[T].lookup,
		graph.Apply:       site[T].apply,
		graph.Standardize: site[T].standardize,
		graph.Combine:     site[T].combine,
		graph.Select:      site[T].choose,
		graph.Reduce:      site[T].reduce,
		graph.MatMul:      site[T].matMul,
		graph.Gather:      site[T].gather,
		graph.TopK:        site[T].topK,
		graph.Pick:        site[T].pick,
		graph.Scatter:     site[T].scatter,
		graph.KeepWinner:  site[T].passOn,

		graph.Spread:       site[T].spread,
		graph.ReduceSteps:  site[T].reduceSteps,
		graph.RunningSum:   site[T].runningSum,
		graph.TakeSteps:    site[T].takeSteps,
		graph.JoinSteps:    site[T].joinSteps,
		graph.Window:       site[T].window,
		graph.Regroup:      site[T].regroup,
		graph.Scores:       site[T].scores,
		graph.SoftmaxSteps: site[T].softmaxSteps,
		graph.Mix:          site[T].mix,
	}
}

// rowRules are the gradients of the functions of rows.
var rowRules = map[string]graph.Formula{
	"softmax":     "mul(y, sub(dy, sum(mul(y, dy))))",
	"log_softmax": "sub(dy, mul(exp(y), sum(dy)))",
}

// reductionRules are the gradients of the reductions.
var reductionRules = [...]graph.Formula{
	graph.Sum:     "mul(dy, ones)",
	graph.Mean:    "mul(div(dy, count), ones)",
	graph.Largest: "with(equal(x, y), mul(t, div(dy, sum(t))))", // ties share
	// The product of the others. Zeros count as 1, and cancel all but their own.
	graph.ProductOf: "with(equal(x, 0), mul(div(mul(dy, product(add(x, t))), add(x, t)), equal(t, sum(t))))",
}

func (s site[T]) constant() { s.term(s.n.Parameter, Whole, graph.Value{}, s.dy) }

func (s site[T]) dense() {
	left, right := s.dy, s.factor(0)
	if s.n.Transposed {
		left, right = right, left
	}
	s.term(s.n.Parameter, Outer, left, right)
	s.term(s.n.Bias, Whole, graph.Value{}, s.dy)
	s.propagate(0, func() graph.Value {
		return s.Dense(s.dy, graph.Layer{Matrix: s.n.Parameter, Transposed: !s.n.Transposed, Bias: graph.None})
	})
}

func (s site[T]) passOn() { s.propagate(0, func() graph.Value { return s.dy }) }

func (s site[T]) lookup() {
	if table := s.n.Parameter; s.trained[table] {
		s.terms = append(s.terms, Term{table, Rows, s.Convert(s.operand(0), graph.Int), s.dy, paddingRow(&s.graph.Parameters[table])})
	}
}

// paddingRow finds PyTorch's padding_idx, which a file does not record: the only row of zeros in one of its tables.
func paddingRow[T dot.Float](table *graph.Parameter[T]) int {
	found := graph.None
	for row := 0; row < table.Rows && table.Rows > 1 && table.Name != ""; row++ {
		if slices.ContainsFunc(table.Floats[row*table.Columns:][:table.Columns], func(x T) bool { return x != 0 }) {
			continue
		}
		if found != graph.None {
			return graph.None
		}
		found = row
	}
	return found
}

func (s site[T]) apply() {
	f := s.n.Activation.Function()
	a, b := s.n.Activation.Arguments()
	names := Names{"x": s.operand(0), "y": s.y, "dy": s.dy, "a": s.Literal(T(a)), "b": s.Literal(T(b))}
	s.propagate(0, func() graph.Value {
		if rule, ok := rowRules[f.Name]; ok {
			return s.unlessDiscarded(Evaluate(s.Builder, rule, s.n.Group, names), s.n.Group)
		}
		return s.chainRule(f.Slope, f.Name, names)
	})
}

func (s site[T]) combine() {
	op := &graph.Operators[s.n.Operator]
	for i, slope := range op.Slopes {
		s.propagate(i, func() graph.Value {
			return s.chainRule(slope, op.Name, Names{"x": s.operand(0), "z": s.operand(1), "y": s.y})
		})
	}
}

// chainRule returns dy times a slope.
func (s site[T]) chainRule(slope graph.Formula, operation string, names Names) graph.Value {
	switch slope {
	case "":
		return s.refuse(operation)
	case "1":
		return s.dy
	}
	return s.unlessDiscarded(s.Combine(graph.Mul, s.dy, Evaluate(s.Builder, slope, 1, names)), 1)
}

func (s site[T]) standardize() {
	const rule = "with(sub(x, mean(x)), div(sub(sub(dy, mean(dy)), mul(y, mean(mul(y, dy)))), sqrt(add(mean(mul(t, t)), epsilon))))"
	s.propagate(0, func() graph.Value {
		names := Names{"x": s.operand(0), "y": s.y, "dy": s.dy, "epsilon": s.Literal(T(s.n.Epsilon))}
		return s.unlessDiscarded(Evaluate(s.Builder, rule, s.n.Group, names), s.n.Group)
	})
}

func (s site[T]) choose() {
	s.propagate(1, func() graph.Value { return s.Select(s.operand(0), s.dy, s.zeros(1)) })
	s.propagate(2, func() graph.Value { return s.Select(s.operand(0), s.zeros(1), s.dy) })
}

// reduce transposes the blocks, so that the elements of a group lie together.
func (s site[T]) reduce() {
	group, stride := s.n.Group, s.n.Stride
	s.propagate(0, func() graph.Value {
		x := s.transpose(s.operand(0), group, stride)
		names := Names{"x": x, "y": s.y, "dy": s.dy, "count": s.Literal(T(group)), "ones": s.Literal(slices.Repeat([]T{1}, x.Width())...)}
		return s.transpose(s.unlessDiscarded(Evaluate(s.Builder, reductionRules[s.n.Reduction], group, names), 1), stride, group)
	})
}

func (s site[T]) matMul() {
	p, x, z := s.n.Product, s.factor(0), s.factor(1)
	s.propagate(0, func() graph.Value {
		return s.MatMul(s.dy, z, graph.Product{M: p.M, K: p.N, N: p.K, Transposed: !p.Transposed})
	})
	s.propagate(1, func() graph.Value {
		if p.Transposed {
			return s.MatMul(s.transpose(s.dy, p.M, p.N), x, graph.Product{M: p.N, K: p.M, N: p.K})
		}
		return s.MatMul(s.transpose(x, p.M, p.K), s.dy, graph.Product{M: p.K, K: p.M, N: p.N})
	})
}
