package safetensors

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/tensorfile"
)

type tensor = tensorfile.Tensor

// A layer is the tensors of one torch.nn.Linear.
type layer struct {
	name         string
	weight, bias *tensor // bias may be nil
}

func (l layer) in() int  { return l.weight.Shape[1] }
func (l layer) out() int { return l.weight.Shape[0] }

func (l layer) String() string { return fmt.Sprintf("%q (%d to %d)", l.name, l.in(), l.out()) }

// pairTensors gathers the tensors into layers, and refuses any that is left over.
func pairTensors(tensors map[string]*tensor) ([]layer, error) {
	unused := maps.Clone(tensors)
	var layers []layer
	for _, weightName := range slices.Sorted(maps.Keys(tensors)) {
		prefix, isWeight := strings.CutSuffix(weightName, "weight")
		name, isNested := strings.CutSuffix(prefix, ".")
		if !isWeight || len(tensors[weightName].Shape) != 2 || !isNested && name != "" {
			continue
		}
		l := layer{name: name, weight: tensors[weightName], bias: tensors[prefix+"bias"]}
		if err := l.check(); err != nil {
			return nil, err
		}
		layers = append(layers, l)
		delete(unused, weightName)
		delete(unused, prefix+"bias")
	}
	if len(unused) > 0 {
		var names []string
		for name := range unused {
			names = append(names, fmt.Sprintf("%q", name))
		}
		slices.Sort(names)
		return nil, fmt.Errorf("tensors that belong to no linear layer: %s; export such a model with torch.onnx.export", list(names))
	}
	if len(layers) == 0 {
		return nil, errors.New("the file holds no tensors")
	}
	return layers, nil
}

func (l layer) check() error {
	if err := l.weight.Check(maxElements); err != nil || l.bias == nil {
		return err
	}
	if len(l.bias.Shape) != 1 {
		return fmt.Errorf("tensor %q has %d axes, but a bias has one", l.bias.Name, len(l.bias.Shape))
	}
	if l.bias.Shape[0] != l.out() {
		return fmt.Errorf("tensor %q has %d elements, but layer %v has %d outputs", l.bias.Name, l.bias.Shape[0], l, l.out())
	}
	return l.bias.Check(maxElements)
}

// list joins as many items as an error has room for.
func list[E string | layer](items []E) string {
	const most = 10
	var shown []string
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, fmt.Sprint(item))
	}
	if len(items) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(shown, ", ")
}
