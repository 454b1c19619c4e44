package export

import (
	"cmp"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A field is [batch, width]. One with open axes is [batch, runs, steps…, the rest], as in [batch, channels, samples].
// The axis of runs is left out if there is only one, and so is the rest if it is one element.

func fieldForms[T dot.Float]() []form[T] {
	// These give a field, or a list of indices, its type. The value stays the same.
	cast := func(to ir.Type) func(c *call[T]) tensor {
		return func(c *call[T]) tensor {
			x := c.ofOwnType(0, computed, runsFirst)
			require(x.value.Type() != graph.Text)
			x.elem = to
			return x
		}
	}
	return []form[T]{
		{"AsInt64(x) = Cast(x, to=INT64)", cast(ir.Int64)},
		{"as_bool(x) = Cast(x, to=BOOL)", cast(ir.Bool)},
		{"InputAsFloat(x) = Cast(x, to=T)", func(c *call[T]) tensor {
			x := c.operand(0, computed, runsFirst)
			require(x.uncast)
			x.elem, x.uncast = c.float, false
			return x
		}},
		{"StepsFirst(x) = Transpose(x, perm=@)", func(c *call[T]) tensor {
			x := c.operand(0, runsFirst)
			require(x.rank == 2)
			c.hasList("perm", movingRuns(x.rank, len(x.dims))...)
			x.stage = computed
			return x
		}},
		{"RunsFirst(x) = Transpose(x, perm=@)", func(c *call[T]) tensor {
			x := c.in(0)
			require(x.isWhole() && x.rank > 1)
			c.hasList("perm", movingRuns(x.rank, len(x.dims))...)
			x.stage = runsFirst
			return x
		}},
	}
}

// movingRuns returns the permutation that puts the first axis after a frame right behind the batch.
func movingRuns(rank, dims int) []int64 {
	axes := upTo(rank + dims)
	return int64s(slices.Concat(axes[:1], axes[rank:rank+1], axes[1:rank], axes[rank+1:])...)
}

// moveRuns adds StepsFirst or RunsFirst.
func (w *writer[T]) moveRuns(name string, v value) value {
	return v.sameShapeAs(w.callWith(name, []string{v.name}, ir.Ints("perm", movingRuns(v.rank, len(v.dims))...)))
}

// fieldDims returns the axes of a field, but for those of its frame.
func fieldDims(f graph.Field) (dims []int) {
	if f.Runs > 1 {
		dims = append(dims, f.Runs)
	}
	if rest := f.Width / max(f.Runs, 1); rest > 1 || f.Axis == "" {
		dims = append(dims, rest)
	}
	return dims
}

// declare describes a tensor that holds a field.
func (w *writer[T]) declare(name string, f graph.Field) ir.ValueInfo {
	info, dims := ir.ValueInfo{Name: name, Type: elementTypes(w.float)[f.Type]}, fieldDims(f)
	add := func(size int, axis string) {
		info.Dims, info.DimNames = append(info.Dims, int64(size)), append(info.DimNames, axis)
	}
	if add(ir.Dynamic, "batch"); f.Runs > 1 {
		add(f.Runs, "")
		dims = dims[1:]
	}
	for _, axis := range []string{f.Axis, f.InnerAxis} {
		if axis != "" {
			add(ir.Dynamic, either(axis == "batch", "batch_steps", validName(axis)))
		}
	}
	for _, size := range dims {
		add(size, "")
	}
	return info
}

// writeInputs comes first, so that fields get their own names where ONNX allows.
// It returns those of the outputs, and then that of any label.
func (w *writer[T]) writeInputs() (outputs []string) {
	for _, p := range w.g.Inputs {
		w.Inputs = append(w.Inputs, w.declare(w.unique(p.Name), p.Field))
	}
	for _, p := range w.g.Outputs {
		outputs, w.notes.Outputs = append(outputs, w.unique(p.Name)), append(w.notes.Outputs, fieldNote{Name: text(p.Name)})
	}
	if c := w.g.Classifier; c.Classes != nil {
		outputs = append(outputs, w.unique(cmp.Or(c.LabelName, "label")))
	}
	for i, p := range w.g.Inputs {
		n := &w.g.Nodes[p.Node]
		v := value{w.Inputs[i].Name, frameOf(n.Domain), fieldDims(p.Field), n.Type}
		if p.Type != n.Type {
			v.name = w.call("InputAsFloat", v.name)
		}
		if p.Runs > 1 {
			v = w.moveRuns("StepsFirst", v)
		}
		w.define(p.Node, w.flat(v))
		w.notes.Inputs = append(w.notes.Inputs, fieldNote{text(p.Name), n.Domain.Inner, p.Runs, p.Type == graph.Int && n.Type == graph.Float})
	}
	return outputs
}

func (r *reader[T]) readInputs(inputs []ir.ValueInfo) {
	require(len(inputs) == len(r.notes.Inputs))
	for i, declared := range inputs {
		note, t := r.notes.Inputs[i], tensor{elem: declared.Type}
		note.Axis = r.axis(note.Axis)
		t.frame = frameOf(graph.Steps(note.Axis))
		require(len(declared.Dims) >= t.rank)
		sizes, width := slices.Clone(declared.Dims[1:]), int64(1)
		if note.Runs > 1 {
			require(t.rank == 2 && len(sizes) > 1 && sizes[0] == int64(note.Runs))
			t.stage, sizes[0], sizes[1] = runsFirst, sizes[1], sizes[0]
		}
		require(t.rank == 1 || sizes[0] == ir.Dynamic)
		for _, size := range sizes[t.rank-1:] {
			require(size > 0 && size <= graph.MaxWidth/width)
			t.dims, width = append(t.dims, int(size)), width*size
		}
		t.value = r.input(declared, note, int(width))
		t.uncast = t.value.Type() == graph.Float && t.elem != r.float
		r.define(declared.Name, t)
	}
}

func (w *writer[T]) writeOutputs(names []string) {
	var results []string
	for i, p := range w.g.Outputs {
		v := w.view(w.batched(w.values[p.Node]), fieldDims(p.Field)...)
		if p.Runs > 1 {
			v = w.moveRuns("RunsFirst", v)
		}
		if p.Type != v.elements {
			v.name = w.call(either(p.Type == graph.Int, "AsInt64", "as_bool"), v.name)
		}
		results, w.Outputs = append(results, v.name), append(w.Outputs, w.declare(names[i], p.Field))
	}
	if w.g.Classifier.Classes != nil {
		decision, declared := w.writeLabel(names[len(names)-1])
		// It comes first, as in the files of scikit-learn.
		results, w.Outputs = slices.Insert(results, 0, decision), slices.Insert(w.Outputs, 0, declared)
	}
	w.bind(results)
}

// bind gives the results the names of the outputs.
func (w *writer[T]) bind(results []string) {
	renamed := map[string]string{}
	for _, in := range w.Inputs {
		renamed[in.Name] = in.Name
	}
	for i, name := range results {
		if renamed[name] != "" {
			name = w.call("identity", name)
		}
		renamed[name] = w.Outputs[i].Name
	}
	rename := func(names []string) {
		for i, name := range names {
			names[i] = cmp.Or(renamed[name], name)
		}
	}
	var visit func(nodes []ir.Node)
	visit = func(nodes []ir.Node) {
		for _, n := range nodes {
			rename(n.Inputs)
			rename(n.Outputs)
			for _, a := range n.Attributes {
				if a.Graph != nil {
					visit(a.Graph.Nodes)
				}
			}
		}
	}
	visit(w.Nodes)
	rename(w.notes.Order)
}

func (r *reader[T]) readOutputs(declared []ir.ValueInfo) (outputs []graph.Output, c graph.Classifier) {
	var decision tensor
	if len(declared) > len(r.notes.Outputs) {
		decision = r.lookUp(declared[0].Name)
		require(decision.stage == label)
		c, declared = r.classifier(decision, declared[0].Name), declared[1:]
	}
	require(len(declared) == len(r.notes.Outputs))
	for i, info := range declared {
		t := r.lookUp(info.Name)
		require((t.stage == computed || t.stage == runsFirst) && t.isWhole() && !t.uncast)
		out := graph.Output{Name: fieldName(info.Name, r.notes.Outputs[i].Name), Value: t.value, Type: r.fieldType(t.elem)}
		if t.stage == runsFirst {
			out.Runs = t.dims[0]
		}
		outputs = append(outputs, out)
	}
	require(c.Classes == nil || c.Output >= 0 && c.Output < len(outputs) && r.isAbout(decision, outputs[c.Output].Value))
	return outputs, c
}
