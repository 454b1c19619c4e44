package forward

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/internal/kernel"
)

// An Activation is a function applied to the outputs of a layer. Activations
// are comparable, and the zero value is [Identity]. Every one maps NaN to NaN.
type Activation struct {
	kind       activationKind
	parameters [2]float32
}

// An activationKind is a [kernel.Function], or one of the two below.
type activationKind uint8

const (
	softmaxKind activationKind = math.MaxUint8 - iota
	logSoftmaxKind
)

func elementwise(f kernel.Function, parameters ...float32) Activation {
	a := Activation{kind: activationKind(f)}
	copy(a.parameters[:], parameters)
	return a
}

// The activations without parameters.
var (
	Identity   = Activation{}                     // x
	Step       = elementwise(kernel.Step)         // 1 when x ≥ 0, else 0
	StrictStep = elementwise(kernel.StrictStep)   // 1 when x > 0, else 0
	Sigmoid    = elementwise(kernel.Sigmoid)      // 1 / (1 + exp(-x))
	Tanh       = elementwise(kernel.Tanh)         // the hyperbolic tangent
	ReLU       = elementwise(kernel.ReLU)         // max(x, 0)
	SELU       = elementwise(kernel.SELU)         // 1.0507… × ELU(1.6732…)
	GELU       = elementwise(kernel.GELU)         // x × (1 + erf(x/√2)) / 2
	GELUTanh   = elementwise(kernel.GELUTanh)     // x × (1 + tanh(√(2/π) × (x + 0.044715x³))) / 2
	SiLU       = elementwise(kernel.SiLU)         // x × Sigmoid(x), also called swish
	Softplus   = elementwise(kernel.Softplus)     // log(1 + exp(x))
	Mish       = elementwise(kernel.Mish)         // x × Tanh(Softplus(x))
	HardSwish  = elementwise(kernel.HardSwish)    // x × min(max(x/6 + 1/2, 0), 1)
	Softsign   = elementwise(kernel.Softsign)     // x / (1 + |x|)
	Exp        = elementwise(kernel.Exp)          // e to the power of x
	Log        = elementwise(kernel.Log)          // the natural logarithm
	Sqrt       = elementwise(kernel.Sqrt)         // the square root
	Abs        = elementwise(kernel.Abs)          // |x|
	Neg        = elementwise(kernel.Neg)          // -x
	Erf        = elementwise(kernel.Erf)          // the error function
	Softmax    = Activation{kind: softmaxKind}    // exp(x) / Σ exp(x) over the row
	LogSoftmax = Activation{kind: logSoftmaxKind} // x - log Σ exp(x) over the row
)

// LeakyReLU is slope×x when x < 0, else x.
func LeakyReLU(slope float32) Activation { return elementwise(kernel.LeakyReLU, slope) }

// ELU is alpha×(exp(x) - 1) when x < 0, else x.
func ELU(alpha float32) Activation { return elementwise(kernel.ELU, alpha) }

// Clip is min(max(x, lo), hi). Either bound may be infinite.
func Clip(lo, hi float32) Activation { return elementwise(kernel.Clip, lo, hi) }

// HardSigmoid is min(max(alpha×x + beta, 0), 1).
func HardSigmoid(alpha, beta float32) Activation { return elementwise(kernel.HardSigmoid, alpha, beta) }

// A spelling names a kind of activation. Its example holds the parameters
// that the bare name stands for, which are PyTorch's defaults.
type spelling struct {
	name       string
	example    Activation
	parameters int
}

var spellings = []spelling{
	{"identity", Identity, 0}, {"step", Step, 0}, {"strict_step", StrictStep, 0},
	{"sigmoid", Sigmoid, 0}, {"tanh", Tanh, 0}, {"relu", ReLU, 0},
	{"leaky_relu", LeakyReLU(0.01), 1}, {"elu", ELU(1), 1}, {"selu", SELU, 0},
	{"gelu", GELU, 0}, {"gelu_tanh", GELUTanh, 0}, {"silu", SiLU, 0},
	{"softplus", Softplus, 0}, {"mish", Mish, 0}, {"clip", Clip(-1, 1), 2},
	{"hard_sigmoid", HardSigmoid(1.0/6, 0.5), 2}, {"hard_swish", HardSwish, 0}, {"softsign", Softsign, 0},
	{"softmax", Softmax, 0}, {"log_softmax", LogSoftmax, 0},
	{"exp", Exp, 0}, {"log", Log, 0}, {"sqrt", Sqrt, 0}, {"abs", Abs, 0}, {"neg", Neg, 0}, {"erf", Erf, 0},
}

// synonyms are the names that Python's libraries use where ours differ.
var synonyms = map[string]string{
	"linear": "identity", "logistic": "sigmoid", "swish": "silu", "hardtanh": "clip", "relu6": "clip(0,6)",
}

func (a Activation) spelling() spelling {
	for _, s := range spellings {
		if s.example.kind == a.kind {
			return s
		}
	}
	panic("forward: an activation has no name")
}

// Name returns the name of a without its parameters, such as "leaky_relu".
func (a Activation) Name() string { return a.spelling().name }

// Parameters returns the arguments that a was made with, if any.
func (a Activation) Parameters() []float32 { return a.parameters[:a.spelling().parameters] }

// String returns text that [ParseActivation] reads back, such as "relu" or "clip(0,6)".
func (a Activation) String() string {
	var numbers []string
	for _, p := range a.Parameters() {
		numbers = append(numbers, strconv.FormatFloat(float64(p), 'g', -1, 32))
	}
	if numbers == nil {
		return a.Name()
	}
	return a.Name() + "(" + strings.Join(numbers, ",") + ")"
}

// ParseActivation reads an activation as [Activation.String] writes it. Case
// and underscores do not matter. Without parentheses, an activation that has
// parameters gets PyTorch's defaults: "leaky_relu" is "leaky_relu(0.01)".
func ParseActivation(s string) (Activation, error) {
	name, arguments, hasArguments := strings.Cut(strings.TrimSpace(s), "(")
	name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "")
	if ours, ok := synonyms[name]; ok {
		return ParseActivation(ours + strings.TrimSpace(s[len(strings.Split(s, "(")[0]):]))
	}
	var known []string
	for _, spelling := range spellings {
		known = append(known, spelling.name)
		if strings.ReplaceAll(spelling.name, "_", "") != name {
			continue
		}
		if !hasArguments {
			return spelling.example, nil
		}
		a, err := spelling.withArguments(arguments)
		if err != nil {
			return Identity, fmt.Errorf("activation %q: %w", s, err)
		}
		return a, nil
	}
	return Identity, fmt.Errorf("unknown activation %q: the activations are %s", s, strings.Join(known, ", "))
}

// withArguments reads what follows the opening parenthesis.
func (s spelling) withArguments(text string) (Activation, error) {
	a := s.example
	text, closed := strings.CutSuffix(text, ")")
	numbers := strings.Split(text, ",")
	if !closed || len(numbers) != s.parameters {
		return a, fmt.Errorf("write it like %v", a)
	}
	for i, number := range numbers {
		p, err := strconv.ParseFloat(strings.TrimSpace(number), 32)
		if err != nil {
			return a, fmt.Errorf("%q is not a float32", number)
		}
		a.parameters[i] = float32(p)
	}
	return a, a.check()
}

func (a Activation) check() error {
	p, q := a.parameters[0], a.parameters[1]
	switch {
	case a.kind == activationKind(kernel.Clip):
		if !(p <= q) {
			return fmt.Errorf("%v needs a lower bound that is at most the upper one", a)
		}
	case !isFinite(p) || !isFinite(q):
		return fmt.Errorf("%v needs finite parameters", a)
	}
	return nil
}

// rowFunction returns the kernel of an activation that works on a whole row.
func (a Activation) rowFunction() (f kernel.RowFunction, ok bool) {
	switch a.kind {
	case softmaxKind:
		return kernel.Softmax, true
	case logSoftmaxKind:
		return kernel.LogSoftmax, true
	}
	return 0, false
}
