package forward

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
)

// An Activation is a function applied to the outputs of a layer. Activations
// are comparable, and the zero value is [Identity]. Every one maps NaN to NaN.
type Activation opaqueActivation

func named(name string, parameters ...float32) Activation {
	return Activation(graph.Named(name, parameters...))
}

// The activations without parameters.
var (
	Identity   = Activation{}         // x
	Step       = named("step")        // 1 when x ≥ 0, else 0
	StrictStep = named("strict_step") // 1 when x > 0, else 0
	Sigmoid    = named("sigmoid")     // 1 / (1 + exp(-x))
	Tanh       = named("tanh")        // the hyperbolic tangent
	ReLU       = named("relu")        // max(x, 0)
	SELU       = named("selu")        // 1.0507… × ELU(1.6732…)
	GELU       = named("gelu")        // x × (1 + erf(x/√2)) / 2
	GELUTanh   = named("gelu_tanh")   // x × (1 + tanh(√(2/π) × (x + 0.044715x³))) / 2
	SiLU       = named("silu")        // x × Sigmoid(x), also called swish
	Softplus   = named("softplus")    // log(1 + exp(x))
	Mish       = named("mish")        // x × Tanh(Softplus(x))
	HardSwish  = named("hard_swish")  // x × min(max(x/6 + 1/2, 0), 1)
	Softsign   = named("softsign")    // x / (1 + |x|)
	Exp        = named("exp")         // e to the power of x
	Log        = named("log")         // the natural logarithm
	Sqrt       = named("sqrt")        // the square root
	Abs        = named("abs")         // |x|
	Neg        = named("neg")         // -x
	Erf        = named("erf")         // the error function
	Floor      = named("floor")       // the whole number at or below x
	Ceil       = named("ceil")        // the whole number at or above x
	Round      = named("round")       // the nearest whole number, and the even one of two
	Sin        = named("sin")         // the sine
	Cos        = named("cos")         // the cosine
	Atan       = named("atan")        // the arctangent
	Softmax    = named("softmax")     // exp(x) / Σ exp(x) over the row
	LogSoftmax = named("log_softmax") // x - log Σ exp(x) over the row
)

// LeakyReLU is slope×x when x < 0, else x.
func LeakyReLU(slope float32) Activation { return named("leaky_relu", slope) }

// ELU is alpha×(exp(x) - 1) when x < 0, else x.
func ELU(alpha float32) Activation { return named("elu", alpha) }

// Clip is min(max(x, lo), hi). Either bound may be infinite.
func Clip(lo, hi float32) Activation { return named("clip", lo, hi) }

// HardSigmoid is min(max(alpha×x + beta, 0), 1).
func HardSigmoid(alpha, beta float32) Activation { return named("hard_sigmoid", alpha, beta) }

// synonyms are the names that Python's libraries use where ours differ.
var synonyms = map[string]string{
	"linear": "identity", "logistic": "sigmoid", "swish": "silu", "hardtanh": "clip", "relu6": "clip(0,6)",
}

// Name returns the name of a without its parameters, such as "leaky_relu".
func (a Activation) Name() string { return graph.Activation(a).Function().Name }

// Parameters returns the arguments that a was made with, if any.
func (a Activation) Parameters() []float32 { return graph.Activation(a).Parameters() }

// String returns text that [ParseActivation] reads back, such as "relu" or "clip(0,6)".
func (a Activation) String() string { return graph.Activation(a).String() }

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
	for _, f := range graph.Functions {
		if f.Internal {
			continue
		}
		known = append(known, f.Name)
		if strings.ReplaceAll(f.Name, "_", "") != name {
			continue
		}
		if !hasArguments {
			return named(f.Name), nil
		}
		a, err := withArguments(f, arguments)
		if err != nil {
			return Identity, fmt.Errorf("activation %q: %w", s, err)
		}
		return a, nil
	}
	return Identity, fmt.Errorf("unknown activation %q: the activations are %s", s, strings.Join(known, ", "))
}

// withArguments reads what follows the opening parenthesis.
func withArguments(f graph.Function, text string) (Activation, error) {
	text, closed := strings.CutSuffix(text, ")")
	numbers := strings.Split(text, ",")
	if !closed || len(numbers) != len(f.Defaults) {
		return Identity, fmt.Errorf("write it like %v", named(f.Name))
	}
	parameters := make([]float32, len(numbers))
	for i, number := range numbers {
		p, err := strconv.ParseFloat(strings.TrimSpace(number), 32)
		if err != nil {
			return Identity, fmt.Errorf("%q is not a float32", number)
		}
		parameters[i] = float32(p)
	}
	a := graph.Named(f.Name, parameters...)
	return Activation(a), a.Check()
}
