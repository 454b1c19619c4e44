package lower

import (
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A scope holds the names of one graph. Those of a subgraph end with it.
type scope struct {
	tensors map[string]*tensor // nil for an optional output that is not computed
	parent  *scope

	// These hold for the scopes within it too.
	inScan     bool // it is one step of a Scan; see [scanOp]
	inAllTurns bool // a loop's counter is the vector of all its values; see [loop.filtered]
}

func (s *scope) inner() *scope {
	return &scope{tensors: map[string]*tensor{}, parent: s, inScan: s.inScan, inAllTurns: s.inAllTurns}
}

func (s *scope) find(name string) (t *tensor, defined bool) {
	for ; s != nil && !defined; s = s.parent {
		t, defined = s.tensors[name]
	}
	return t, defined
}

func (l *lowerer) lookUp(name string) *tensor {
	l.budget.spend(1, nameBytes)
	t, defined := l.scope.find(name)
	switch {
	case !defined:
		panic(fail.Invalid("nothing earlier computes %.80q: the graph has a cycle, a gap or nodes out of order", name))
	case t == nil:
		panic(fail.Unsupported("%.80q is a training output of a Dropout or a LayerNormalization, or the indices of a MaxPool, which are not supported", name))
	case l.scope.inScan && t.HasSteps():
		panic(fail.Unsupported("%.80q has an open axis, which is not supported within a Scan", name))
	}
	return t
}

func (l *lowerer) define(name string, t *tensor) {
	l.budget.spend(1, nameBytes)
	if _, taken := l.scope.tensors[name]; taken {
		panic(fail.Invalid("%.80q is defined twice", name))
	}
	l.scope.tensors[name] = t
	// A model that transposes [N,5,4] to [4,N,5] treats the 5 as part of a row. So it
	// gets N rows of 20, even where 5N rows of 4 would happen not to mix.
	if t != nil && !t.isConstant() && t.Outer > 1 && t.Rank() > 2 && !l.widest {
		panic(sym.MixesRows)
	}
}

// subgraph lowers the body of a loop or a branch, which sees the names around it.
func (l *lowerer) subgraph(g *ir.Graph, arguments ...*tensor) []*tensor {
	return l.subgraphIn(l.scope.inner(), g, arguments...)
}

func (l *lowerer) subgraphIn(inner *scope, g *ir.Graph, arguments ...*tensor) []*tensor {
	if len(g.Inputs) != len(arguments) {
		panic(fail.Invalid("its subgraph has %d inputs, not %d", len(g.Inputs), len(arguments)))
	}
	l.budget.spend(1+len(g.Nodes), partBytes)
	l.scope = inner
	defer func() { l.scope = inner.parent }()
	for i, v := range g.Inputs {
		l.define(v.Name, arguments[i])
	}
	return l.graph(g)
}
