package tabular

import (
	"slices"

	"github.com/fastforward/fastforward/train"
)

// hidden returns the widths of a new model's hidden layers.
func (o Options) hidden() []int {
	switch {
	case len(o.Hidden) == 0:
		return []int{128, 64}
	case o.Hidden[0] == 0:
		return nil
	}
	return o.Hidden
}

// recipe fills in what the flags leave open, to suit the size of the table.
func (o Options) recipe(rows int, isNew bool) (train.AdamW, train.Schedule) {
	adam := train.AdamW{Rate: o.Rate}
	s := train.Schedule{Epochs: o.Epochs, Batch: 32, Seed: o.Seed}
	if o.Batch != nil {
		s.Batch = *o.Batch
	} else if rows >= 10_000 {
		s.Batch = 128
	}
	steps := 1 + (rows-1)/s.Batch

	// An epoch of a small table is too few steps to judge by.
	const fewestEpochs, fewestSteps = 8, 600
	if s.Patience = max(fewestEpochs, fewestSteps/steps); o.Patience != nil {
		s.Patience = *o.Patience
	}
	s.Slowdown = (s.Patience + 3) / 4
	if isNew {
		// One hard row among a few held out would favour a model that has not begun to learn.
		s.Grace = fewestSteps / 3 / steps
	}

	switch hidden := o.hidden(); {
	case o.WeightDecay != nil:
		adam.WeightDecay = *o.WeightDecay
	case isNew && hidden != nil:
		// A weight without gradients shrinks by a factor of e in ten epochs, or in 1,000 steps if
		// that is longer. Narrow layers need large weights, and have little room to overfit.
		const fadeEpochs, fadeSteps, wide = 10, 1000, 64
		share := min(float64(slices.Min(hidden))/wide, 1) / max(fadeEpochs*float64(steps), fadeSteps)
		adam.WeightDecay = share / max(o.Rate, 1.0/fadeSteps)
	}
	return adam, s
}
