package lower

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// einsum multiplies its factors from first to last.
func einsum(c *call) *tensor {
	equation := strings.ReplaceAll(c.required("equation", ir.KindString).Strings[0], " ", "")
	left, right, explicit := strings.Cut(equation, "->")
	if strings.Count(left, ",")+1 != len(c.in) {
		panic(fail.Invalid("equation %.80q does not have %d operands", equation, len(c.in)))
	}
	var factors []factor
	uses, stacked := map[label]int{}, 0
	for i, term := range strings.Split(left, ",") {
		labels := parseLabels(term, c.in[i].Rank()-len(strings.Replace(term, "...", "", 1)))
		if len(labels) != c.in[i].Rank() {
			panic(fail.Invalid("%.80q does not describe shape %v", term, c.in[i].Shape))
		}
		for _, name := range labels {
			uses[name]++
			stacked = max(stacked, int(-name))
		}
		factors = append(factors, c.diagonal(factor{c.in[i], labels}))
	}
	out := parseLabels(right, stacked)
	if !explicit {
		out = slices.DeleteFunc(slices.Sorted(maps.Keys(uses)), func(name label) bool { return name > 0 && uses[name] > 1 })
	}
	for i, name := range out {
		if uses[name] == 0 || slices.Contains(out[:i], name) {
			panic(fail.Invalid("the result of equation %.80q is not made of its operands' axes", equation))
		}
	}
	lastUse := map[label]int{}
	for i, f := range factors {
		for _, name := range f.labels {
			lastUse[name] = i
		}
	}
	y := factors[0]
	for i := 1; i < len(factors); i++ {
		next := factors[i]
		needed := slices.Concat(y.labels, next.where(func(name label) bool { return !y.has(name) }))
		needed = slices.DeleteFunc(needed, func(name label) bool { return lastUse[name] == i && !slices.Contains(out, name) })
		y = factor{c.contract(y, next, needed), needed}
	}
	y.tensor = c.inOrder(y.tensor)
	y = c.summed(y, func(name label) bool { return slices.Contains(out, name) })
	return c.transpose(y.tensor, y.order(out))
}

// parseLabels reads one term of an equation, in which "..." stands for some stacked axes.
func parseLabels(term string, stacked int) []label {
	before, after, hasDots := strings.Cut(term, "...")
	if len(before)+len(after) > ir.MaxRank || strings.ContainsFunc(before+after, func(r rune) bool { return r > 'z' || !unicode.IsLetter(r) }) {
		panic(fail.Invalid("%.80q is not a list of axes", term))
	}
	if !hasDots {
		stacked = 0
	}
	return slices.Concat([]label(before), stackLabels(stacked), []label(after))
}

// diagonal leaves one axis for a label that f has several times.
func (l *lowerer) diagonal(f factor) factor {
	for second, name := range f.labels {
		first := slices.Index(f.labels, name)
		if first == second {
			continue
		}
		if f.Shape[first] != f.Shape[second] {
			panic(fail.Invalid("shape %v has no diagonal", f.Shape))
		}
		x, size := l.inOrder(f.tensor), f.Length(first)
		order := x.Shape.LastOrder(first, second)
		x = l.transpose(x, order)
		last := x.Rank() - 2
		x = l.take(x.reshaped(append(slices.Clone(x.Shape[:last]), sym.Fixed(size*size))), last, stride(size, size+1), sym.Fixed(size))
		return l.diagonal(factor{x, elementsAt(f.labels, order[:last+1])})
	}
	return f
}
