package main

import (
	"slices"

	"github.com/fastforward/fastforward/train"
)

// hidden returns the widths of a new model's hidden layers.
func (t *trainCommand) hidden() []int {
	switch {
	case len(t.Hidden) == 0:
		return []int{128, 64}
	case t.Hidden[0] == 0:
		return nil
	}
	return t.Hidden
}

// recipe fills in what the flags leave open, to suit the size of the table.
func (t *trainCommand) recipe(rows int) (train.AdamW, train.Schedule) {
	o := train.AdamW{Rate: t.Rate}
	s := train.Schedule{Epochs: t.Epochs, Batch: 32, Validation: t.Validation, Seed: t.Seed}
	if t.Batch != nil {
		s.Batch = *t.Batch
	} else if rows >= 10_000 {
		s.Batch = 128
	}
	steps := 1 + (rows-1)/s.Batch

	// An epoch of a small table is too few steps to judge by.
	const fewestEpochs, fewestSteps = 8, 600
	if s.Patience = max(fewestEpochs, fewestSteps/steps); t.Patience != nil {
		s.Patience = *t.Patience
	}
	s.Slowdown = (s.Patience + 3) / 4
	if t.From == nil {
		// One hard row among a few held out would favour a model that has not begun to learn.
		s.Grace = fewestSteps / 3 / steps
	}

	switch hidden := t.hidden(); {
	case t.WeightDecay != nil:
		o.WeightDecay = *t.WeightDecay
	case t.From == nil && hidden != nil:
		// What the rows do not confirm fades in ten epochs, or in 1,000 steps if that
		// is longer. Narrow layers need large weights, and have little room to overfit.
		const fadeEpochs, fadeSteps, wide = 10, 1000, 64
		share := min(float64(slices.Min(hidden))/wide, 1) / max(fadeEpochs*float64(steps), fadeSteps)
		o.WeightDecay = share / max(t.Rate, 1.0/fadeSteps)
	}
	return o, s
}
