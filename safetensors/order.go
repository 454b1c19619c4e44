package safetensors

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// order returns the layers in the order they run: that of names, or else the
// one that their own names and widths imply.
func order(layers []layer, names []string) (ordered []layer, err error) {
	if len(names) > 0 {
		ordered, err = pick(layers, names)
	} else {
		ordered, err = infer(layers, 0)
	}
	if err != nil {
		return nil, err
	}
	for i := 1; i < len(ordered); i++ {
		if ordered[i-1].out() != ordered[i].in() {
			err = fmt.Errorf("layer %v cannot feed layer %v", ordered[i-1], ordered[i])
			if len(names) == 0 {
				err = fmt.Errorf("%w: by their numbers, %w", ErrOrder, err)
			}
			return nil, err
		}
	}
	return ordered, nil
}

func pick(layers []layer, names []string) ([]layer, error) {
	unused := make(map[string]layer, len(layers))
	for _, l := range layers {
		unused[l.name] = l
	}
	ordered := make([]layer, len(names))
	for i, name := range names {
		l, ok := unused[name]
		if !ok {
			return nil, fmt.Errorf("the order must name each layer once, and cannot take %q: the file has %s", name, list(layers))
		}
		ordered[i] = l
		delete(unused, name)
	}
	// A module that a model holds under two names need not run twice.
	runs := map[[2]*tensor]bool{}
	for _, l := range ordered {
		runs[[2]*tensor{l.weight, l.bias}] = true
	}
	if left := slices.DeleteFunc(layers, func(l layer) bool { return runs[[2]*tensor{l.weight, l.bias}] }); len(left) > 0 {
		return nil, fmt.Errorf("the order leaves out %s", list(left))
	}
	return ordered, nil
}

// infer orders layers whose names agree in their first shared bytes. It groups
// them by the number or word that comes next, and orders each group likewise.
func infer(layers []layer, shared int) ([]layer, error) {
	if len(layers) == 1 {
		return layers, nil
	}
	groups := map[string][]layer{}
	for _, l := range layers {
		token := firstToken(l.name[shared:])
		groups[token] = append(groups[token], l)
	}
	var runs [][]layer
	var numbered []layer
	for _, token := range slices.SortedFunc(maps.Keys(groups), compareNumbers) {
		run, err := infer(groups[token], shared+len(token))
		if err != nil {
			return nil, err
		}
		if token != "" && isDigit(rune(token[0])) {
			numbered = append(numbered, run...)
		} else {
			runs = append(runs, run)
		}
	}
	if numbered != nil {
		runs = append(runs, numbered)
	}
	return chain(runs)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// firstToken returns the digits that start s, or else all that precedes one.
func firstToken(s string) string {
	if end := strings.IndexFunc(s, func(r rune) bool { return isDigit(r) != isDigit(rune(s[0])) }); end >= 0 {
		return s[:end]
	}
	return s
}

// compareNumbers orders numerals of any length by value.
func compareNumbers(a, b string) int {
	x, y := strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y), cmp.Compare(a, b))
}

// chain joins runs of layers in the only order in which their widths meet.
func chain(runs [][]layer) ([]layer, error) {
	if len(runs) == 1 {
		return runs[0], nil
	}
	trail := findTrail(runs)
	if trail == nil {
		return nil, fmt.Errorf("%w: the widths of %s do not form one chain", ErrOrder, list(slices.Concat(runs...)))
	}
	if canRearrange(trail) {
		return nil, fmt.Errorf("%w: it is ambiguous, since %s chain in more than one way", ErrOrder, list(slices.Concat(trail...)))
	}
	return slices.Concat(trail...), nil
}

func ends(run []layer) (in, out int) { return run[0].in(), run[len(run)-1].out() }

// findTrail returns an order in which the runs chain, or nil. With widths as
// vertices and runs as edges, that is an Eulerian trail (Hierholzer's algorithm).
func findTrail(runs [][]layer) [][]layer {
	leaving, surplus := map[int][][]layer{}, map[int]int{}
	for _, run := range runs {
		in, out := ends(run)
		leaving[in] = append(leaving[in], run)
		surplus[in]++
		surplus[out]--
	}
	at, _ := ends(runs[0])
	sources := 0
	for width, n := range surplus {
		if n > 0 {
			at, sources = width, sources+n
		}
	}
	var walk, trail [][]layer
	for len(leaving[at]) > 0 || len(walk) > 0 {
		if next := leaving[at]; len(next) > 0 {
			walk, leaving[at] = append(walk, next[0]), next[1:]
			_, at = ends(next[0])
		} else {
			trail, walk = append(trail, walk[len(walk)-1]), walk[:len(walk)-1]
			at, _ = ends(trail[len(trail)-1])
		}
	}
	if sources > 1 || len(trail) < len(runs) {
		return nil
	}
	slices.Reverse(trail)
	return trail
}

// canRearrange reports whether the runs also chain in another order. They do
// when the trail is a cycle, which can start anywhere, or when two stretches
// of it have the same ends and can swap: a width occurs three times, or two
// widths alternate as in a…b…a…b.
func canRearrange(trail [][]layer) bool {
	first, _ := ends(trail[0])
	widths, visits := []int{first}, map[int]int{first: 1}
	for _, run := range trail {
		_, out := ends(run)
		widths = append(widths, out)
		visits[out]++
	}
	// Repeated widths that only nest cancel like brackets.
	var open []int
	for _, width := range widths {
		switch {
		case visits[width] > 2:
			return true
		case len(open) > 0 && open[len(open)-1] == width:
			open = open[:len(open)-1]
		case visits[width] == 2:
			open = append(open, width)
		}
	}
	return len(open) > 0 || first == widths[len(widths)-1]
}
