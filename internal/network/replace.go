package network

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// Replace makes n compute as next does, for all calls that begin later. Package forward documents it.
//
// A program follows from a graph's structure and the path. Where those are the
// same, one network's weights fit the other's program as they are.
func (n *Network[T]) Replace(next *Network[T]) error {
	if err := cmp.Or(n.Check(), next.Check()); err != nil {
		return err
	}
	err := graph.CompareStructure(n.graph, next.graph)
	switch {
	case err != nil:
	case n.settings.Path != next.settings.Path:
		err = fmt.Errorf("it runs on %v, not %v", next.settings.Path, n.settings.Path)
	case !slices.Equal(n.program.PackedTensors(), next.program.PackedTensors()):
		err = errors.New("it stores its weights in another form")
	}
	if err != nil {
		return fmt.Errorf("the new network differs in more than its weights: %w", err)
	}
	n.swapWeights(next.weights.Load())
	return nil
}
