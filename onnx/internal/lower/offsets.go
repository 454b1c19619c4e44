package lower

import (
	"slices"
	"strings"

	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// An EmbeddingBag takes the ids of all bags end to end, and the offsets at which each begins. A row
// is one bag at its own length, so its offsets are [0], or [0, length] if they include the end.
// They are constants then, and no field.
type offsets struct {
	ids     string // the input that they cut
	withEnd bool
}

// passingOffsets are the operators that move offsets between an input and the bounds of a bag.
var passingOffsets = strings.Fields("Cast Concat Gather Identity Reshape ScatterElements Slice Squeeze Unsqueeze")

// A bagFinder follows the inputs that may be offsets to the loops that exporters write for a bag.
type bagFinder struct {
	inputs   []input
	offsetIn map[string]int   // the input whose elements a name has
	extended map[int]bool     // the model appends the end to these offsets
	sources  map[string][]int // the first few vectors among the inputs that a name depends on
	isBounds map[string]bool  // of the inputs that have been found to be offsets
}

// mostSources keeps the search linear. A bag reads ids, their weights and its offsets.
const mostSources = 4

// markBags finds the offsets among the inputs, and the inputs that they cut into bags.
func markBags(g *ir.Graph, inputs []input) {
	if !slices.ContainsFunc(g.Nodes, func(n ir.Node) bool { return n.Op == "Loop" }) {
		return
	}
	f := bagFinder{inputs, map[string]int{}, map[int]bool{}, map[string][]int{}, map[string]bool{}}
	for i, in := range inputs {
		if len(in.shape) != 1 {
			continue
		}
		if f.sources[in.name] = []int{i}; in.elem.IsInteger() && (!in.shape[0].IsFixed() || in.shape[0].N <= 2) {
			f.offsetIn[in.name] = i
		}
	}
	for i := range g.Nodes {
		n := &g.Nodes[i]
		bounds, isBag := f.bounds(n)
		if isBag = isBag && n.Op == "Loop"; isBag {
			f.isBounds[inputs[bounds].name] = true
		}
		read := f.read(n)
		for _, name := range n.Outputs {
			f.sources[name] = read[:min(len(read), mostSources)]
		}
		if isBag {
			f.mark(bounds, read)
		}
	}
}

// bounds returns the input from which a node, or one within it, takes both bounds of a slice, or those of a loop over a bag.
func (f *bagFinder) bounds(n *ir.Node) (input int, found bool) {
	from := func(i int) (int, bool) {
		if i >= len(n.Inputs) {
			return 0, false
		}
		input, ok := f.offsetIn[n.Inputs[i]]
		return input, ok
	}
	if first, ok := from(0); ok && slices.Contains(passingOffsets, n.Op) && len(n.Outputs) > 0 {
		f.offsetIn[n.Outputs[0]] = first
		f.extended[first] = f.extended[first] || n.Op == "Concat"
	}
	both := func(i int) (int, bool) {
		start, hasStart := from(i)
		end, hasEnd := from(i + 1)
		return start, hasStart && hasEnd && start == end
	}
	if compared, ok := both(0); ok && n.Op == "Less" && len(n.Outputs) > 0 {
		f.offsetIn[n.Outputs[0]] = compared
	}
	if entering, ok := from(1); ok && n.Op == "Loop" { // see [loop.filtered]
		return entering, true
	}
	if n.Op == "Slice" {
		return both(1)
	}
	for _, g := range n.Subgraphs() {
		for i := range g.Nodes {
			if inner, ok := f.bounds(&g.Nodes[i]); ok && !found {
				input, found = inner, true
			}
		}
	}
	return input, found
}

// read lists the vectors among the inputs, but for offsets, that a node and those within it depend on.
func (f *bagFinder) read(n *ir.Node) (inputs []int) {
	for _, name := range n.Inputs {
		for _, i := range f.sources[name] {
			if len(inputs) < mostSources && !f.isBounds[f.inputs[i].name] && !slices.Contains(inputs, i) {
				inputs = append(inputs, i)
			}
		}
	}
	for _, g := range n.Subgraphs() {
		for i := range g.Nodes {
			inputs = append(inputs, f.read(&g.Nodes[i])...)
		}
	}
	return inputs
}

func (f *bagFinder) mark(bounds int, read []int) {
	in := &f.inputs[bounds]
	o := offsets{withEnd: !f.extended[bounds]}
	if len(read) == 0 || in.shape[0].IsFixed() && in.shape[0] != sym.Fixed(o.count()) {
		return
	}
	o.ids, in.offsets = f.inputs[read[0]].name, &o
	for _, i := range read {
		f.inputs[i].isBag = true
	}
}

func (o offsets) count() int {
	if o.withEnd {
		return 2
	}
	return 1
}

func hasOffsets(inputs []input) bool {
	return slices.ContainsFunc(inputs, func(in input) bool { return in.offsets != nil })
}

// offsetsOfOneBag returns the constant that stands for an input of offsets.
func (l *lowerer) offsetsOfOneBag(in input) *tensor {
	bounds := []sym.Int{sym.Zero, l.lookUp(in.offsets.ids).Shape[0]}[:in.offsets.count()]
	return intVector(bounds...).typed(in.elem)
}
