package forward

import "fmt"

// Concat returns the parts side by side.
func (g *Graph[T]) Concat(parts ...Value) Value {
	if len(parts) == 1 && g.accepts(parts[0]) {
		return parts[0]
	}
	n := node[T]{kind: gatherNode}
	for _, part := range parts {
		n.spans = append(n.spans, []span{{to: n.width, length: part.width, repeat: 1}})
		if n.width += part.width; n.width > maxWidth {
			break
		}
	}
	return g.add(n, parts...)
}

// Slice returns the elements of x from index from up to, but without, index to.
func (g *Graph[T]) Slice(x Value, from, to int) Value {
	if from < 0 || from >= to || to > x.width {
		return g.fail(fmt.Errorf("[%d:%d] is not a part of a row of %d elements", from, to, x.width))
	}
	return g.gather(x, to-from, []span{{from: from, length: to - from, repeat: 1}})
}

// Gather returns the elements of x at the given indices, which may repeat.
func (g *Graph[T]) Gather(x Value, columns []int) Value {
	var spans []span
	for i, column := range columns {
		if column < 0 || column >= x.width {
			return g.fail(fmt.Errorf("column %d is outside a row of %d elements", column, x.width))
		}
		if i > 0 && column == columns[i-1]+1 {
			spans[len(spans)-1].length++
		} else {
			spans = append(spans, span{from: column, to: i, length: 1, repeat: 1})
		}
	}
	return g.gather(x, len(columns), spans)
}

func (g *Graph[T]) gather(x Value, width int, spans []span) Value {
	if len(spans) == 1 && width == x.width && g.accepts(x) {
		return x
	}
	return g.add(node[T]{kind: gatherNode, width: width, spans: [][]span{spans}}, x)
}
