package train

import (
	"cmp"
	"fmt"
	"math"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/train/internal/kernel"
)

// An Optimizer turns gradients into changes of the weights. It is [SGD] or [AdamW].
type Optimizer interface {
	check() error
	// update returns step number t, from 1, with the rate and the gradient each times a factor.
	update(t int64, rateFactor, gradientFactor float64) kernel.Update[float64]
}

// SGD is stochastic gradient descent, as PyTorch's optim.SGD defines it.
type SGD struct {
	Rate        float64 // the learning rate, which must be given
	Momentum    float64 // from 0, for none, to below 1
	WeightDecay float64 // this times a weight is added to its gradient
}

func (o SGD) check() error {
	return cmp.Or(checkRate(o.Rate, o.WeightDecay), checkShare("the momentum", o.Momentum))
}

func (o SGD) update(_ int64, rateFactor, gradientFactor float64) kernel.Update[float64] {
	return kernel.Update[float64]{Scale: gradientFactor, Rate: -o.Rate * rateFactor, Decay: o.WeightDecay, Beta1: o.Momentum}
}

// AdamW is Adam with decoupled weight decay, as PyTorch's optim.AdamW defines
// it. The zero value is plain Adam with the usual settings.
type AdamW struct {
	Rate         float64 // the learning rate; 0 means 0.001
	Beta1, Beta2 float64 // how slowly the mean gradient and its square change; 0 means 0.9 and 0.999
	Epsilon      float64 // 0 means 1e-8
	WeightDecay  float64 // each step takes Rate × WeightDecay of a weight away; 0 means none
}

func (o AdamW) withDefaults() AdamW {
	return AdamW{cmp.Or(o.Rate, 0.001), cmp.Or(o.Beta1, 0.9), cmp.Or(o.Beta2, 0.999), cmp.Or(o.Epsilon, 1e-8), o.WeightDecay}
}

func (o AdamW) check() error {
	o = o.withDefaults()
	return cmp.Or(checkRate(o.Rate, o.WeightDecay), checkShare("Beta1", o.Beta1), checkShare("Beta2", o.Beta2), checkShare("Epsilon", o.Epsilon))
}

// update converts each product that is added to, or arm64 would fuse the two and get other bits.
func (o AdamW) update(t int64, rateFactor, gradientFactor float64) kernel.Update[float64] {
	o = o.withDefaults()
	rate, root := o.Rate*rateFactor, math.Sqrt(1-power(o.Beta2, t))
	return kernel.Update[float64]{
		Adam: true, Rate: -rate * root / (1 - power(o.Beta1, t)), Epsilon: o.Epsilon * root, Decay: 1 - float64(rate*o.WeightDecay),
		Beta1: o.Beta1, Scale: (1 - o.Beta1) * gradientFactor,
		Beta2: o.Beta2, SquareScale: (1 - o.Beta2) * gradientFactor * gradientFactor,
	}
}

// power returns xⁿ with the same bits on every architecture, which math.Pow does not promise.
func power(x float64, n int64) float64 {
	result := 1.0
	for ; n > 0; n, x = n/2, x*x {
		if n%2 == 1 {
			result = float64(result * x)
		}
	}
	return result
}

func rounded[T dot.Float](u kernel.Update[float64]) kernel.Update[T] {
	return kernel.Update[T]{
		Adam: u.Adam, Scale: T(u.Scale), Rate: T(u.Rate), Decay: T(u.Decay),
		Beta1: T(u.Beta1), Beta2: T(u.Beta2), SquareScale: T(u.SquareScale), Epsilon: T(u.Epsilon),
	}
}

// maxRate is far above any rate that works, and too low for a step to overflow a weight.
const maxRate = 1e12

func checkRate(rate, decay float64) error {
	if !(rate > 0 && rate <= maxRate) {
		return fmt.Errorf("the learning rate is %v, but must be above 0 and at most %v", rate, maxRate)
	}
	if !(decay >= 0 && rate*decay < 1) {
		return fmt.Errorf("the weight decay is %v, but must be at least 0, and below 1 / the learning rate", decay)
	}
	return nil
}

func checkShare(name string, x float64) error {
	if !(x >= 0 && x < 1) {
		return fmt.Errorf("%s is %v, but must be at least 0 and below 1", name, x)
	}
	return nil
}
