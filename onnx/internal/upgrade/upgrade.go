// Package upgrade prepares a decoded model for lowering: it inlines the model's
// own functions, puts its nodes in order, rewrites old forms of operators to the
// newest, and prunes what the chosen outputs do not need.
package upgrade

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// The last opsets whose definitions the operators follow: of the standard domain, and of ai.onnx.ml.
const Newest, NewestML = 28, 5

// A new opset has nearly always added only element types, attributes or
// inputs, each of which is refused when it is met. So a few more are taken on trust.
const opsetsOnTrust, mlOpsetsOnTrust = 2, 4

// Model leaves m with no functions, and with every operator in its newest form.
// m.Opsets still tells what the file declares. A node that is malformed stays
// as it is, for the lowering to refuse if an output needs it.
func Model(m *ir.Model) error {
	r := &rewriter{functions: map[functionKey]*ir.Function{}, taken: map[string]bool{}}
	for i, f := range m.Functions {
		key := functionKey{f.Domain, f.Name, f.Overload}
		if r.functions[key] != nil {
			return fmt.Errorf("function %.80q is defined twice", f.Name)
		}
		r.functions[key] = &m.Functions[i]
	}
	r.reserveNames(&m.Graph)
	m.Graph, m.Functions = r.graph(&m.Graph, &scope{opsets: m.Opsets}), nil
	return r.err
}

// A rewriter copies graphs. It keeps its first error, and copies nothing after it.
type rewriter struct {
	functions map[functionKey]*ir.Function
	taken     map[string]bool // the names that the file itself defines
	made      int             // the number of names made so far
	out       []ir.Node       // the new nodes of the graph being copied
	depth     int
	spent     int
	err       error
}

func (r *rewriter) fail(err error) { r.err = cmp.Or(r.err, err) }

// spend bounds the work and the memory: functions that call each other can expand exponentially.
func (r *rewriter) spend(entries int) {
	const limit = 2 * ir.MaxEntries
	if r.spent += entries; r.spent > limit && r.err == nil {
		r.fail(ir.Unsupported("the model expands to more than %d names, attributes and list items", limit))
	}
}

// What things cost, in entries of about 16 bytes.
const nodeCost, attributeCost = 8, 8

func textCost(s string) int { return 1 + len(s)/64 }

// deeper calls f one level down, within a function or a node.
func (r *rewriter) deeper(f func()) {
	if r.depth++; r.depth > ir.MaxDepth {
		r.fail(fmt.Errorf("functions and graphs are nested more than %d deep, or a function calls itself", ir.MaxDepth))
	}
	if r.err == nil {
		f()
	}
	r.depth--
}

// reserveNames keeps [rewriter.fresh] from making a name that g or one of its subgraphs defines.
func (r *rewriter) reserveNames(g *ir.Graph) {
	for _, name := range definitions(g) {
		r.taken[name] = true
	}
	for i := range g.Nodes {
		for _, body := range g.Nodes[i].Subgraphs() {
			r.reserveNames(body)
		}
	}
}

// fresh returns a new name that resembles stem, for the sake of error messages.
func (r *rewriter) fresh(stem string) string {
	for {
		r.made++
		if name := fmt.Sprintf("%.60s#%d", stem, r.made); !r.taken[name] {
			return name
		}
	}
}

func (r *rewriter) graph(old *ir.Graph, s *scope) ir.Graph {
	g := ir.Graph{Inputs: slices.Clone(old.Inputs), Outputs: slices.Clone(old.Outputs), Initializers: slices.Clone(old.Initializers)}
	for _, values := range [][]ir.ValueInfo{g.Inputs, g.Outputs} {
		for i := range values {
			values[i].Name = r.rename(values[i].Name, s)
		}
	}
	for i := range g.Initializers {
		r.spend(attributeCost)
		g.Initializers[i].Name = r.rename(g.Initializers[i].Name, s)
	}
	around := r.out
	r.out = nil
	r.deeper(func() { r.nodes(old.Nodes, s) })
	g.Nodes = sorted(r.out)
	r.findProducts(&g)
	r.out = around
	return g
}

func (r *rewriter) nodes(list []ir.Node, s *scope) {
	for _, n := range list {
		if r.spend(nodeCost + textCost(n.Op) + textCost(n.Domain) + textCost(n.Overload)); r.err != nil {
			return
		}
		n.Inputs, n.Outputs, n.Attributes = r.renameAll(n.Inputs, s), r.renameAll(n.Outputs, s), r.attributes(n.Attributes, s)
		if f := r.functions[functionKey{n.Domain, n.Op, n.Overload}]; f != nil {
			r.deeper(func() { r.inline(f, &n, s) })
			continue
		}
		r.fail(checkOpset(n.Domain, s.opsets))
		r.upgrade(n, s.opsets)
	}
}

// checkOpset leaves other domains to the lowering, which names their operators.
func checkOpset(domain string, opsets map[string]int64) error {
	name, newest, onTrust := "opset", int64(Newest), int64(opsetsOnTrust)
	if domain == ir.MLDomain {
		name, newest, onTrust = ir.MLDomain+" opset", NewestML, mlOpsetsOnTrust
	} else if domain != "" {
		return nil
	}
	switch version := opsets[domain]; {
	case version < 1:
		return fmt.Errorf("the model declares no %s: the file may be cut short", name)
	case version > newest+onTrust:
		return ir.Unsupported("%s %d is not supported: export the model with one up to %d", name, version, newest)
	}
	return nil
}
