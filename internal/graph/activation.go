package graph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// An Activation is one of [Functions] with its parameters. Activations are
// comparable, and the zero value is the identity.
type Activation struct {
	index      uint8
	parameters [2]float32
}

// Named returns the activation with a name in [Functions], which must have it.
// Parameters that are left out get their defaults.
func Named(name string, parameters ...float32) Activation {
	i := slices.IndexFunc(Functions, func(f Function) bool { return f.Name == name })
	a := Activation{index: uint8(i)}
	copy(a.parameters[:], Functions[i].Defaults)
	copy(a.parameters[:], parameters)
	return a
}

// The activations that fusion and planning look for.
var (
	Identity = Activation{}
	ReLU     = Named("relu")
	Softmax  = Named("softmax")
)

// Function returns a's entry in the table.
func (a Activation) Function() *Function { return &Functions[a.index] }

// Parameters returns the arguments that a was made with, if any.
func (a Activation) Parameters() []float32 { return a.parameters[:len(a.Function().Defaults)] }

// Arguments returns both parameters as a kernel takes them.
func (a Activation) Arguments() (float32, float32) { return a.parameters[0], a.parameters[1] }

// String returns text such as "relu" or "clip(0,6)".
func (a Activation) String() string {
	var numbers []string
	for _, p := range a.Parameters() {
		numbers = append(numbers, strconv.FormatFloat(float64(p), 'g', -1, 32))
	}
	if numbers == nil {
		return a.Function().Name
	}
	return a.Function().Name + "(" + strings.Join(numbers, ",") + ")"
}

// Check returns an error if a's parameters make no sense.
func (a Activation) Check() error {
	p, q := a.Arguments()
	switch {
	case a.Function().Kernel == kernel.Clip:
		if !(p <= q) {
			return fmt.Errorf("%v needs a lower bound that is at most the upper one", a)
		}
	case !IsFinite(p) || !IsFinite(q):
		return fmt.Errorf("%v needs finite parameters", a)
	}
	return nil
}

// IsFinite reports whether x is neither NaN nor infinite.
func IsFinite[T dot.Float](x T) bool { return x*0 == 0 }

// CheckFinite returns an error that names the first of the values that is not finite.
func CheckFinite[T dot.Float](what string, values []T) error {
	if i := slices.IndexFunc(values, func(x T) bool { return !IsFinite(x) }); i >= 0 {
		return fmt.Errorf("%s %d is %v, but must be finite", what, i, values[i])
	}
	return nil
}
