package main

import (
	"errors"
	"strconv"

	"github.com/alecthomas/kong"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/tabular"
	"github.com/fastforward/fastforward/forward"
)

type activationFlag forward.Activation

func (a *activationFlag) UnmarshalText(text []byte) error {
	f, err := forward.ParseActivation(string(text))
	*a = activationFlag(f)
	return err
}

// A layerFlag is the number of a layer. As a plain int, -1 would be taken for a flag.
type layerFlag int

func (l *layerFlag) Decode(ctx *kong.DecodeContext) error {
	n, err := strconv.Atoi(ctx.Scan.Pop().String())
	if err != nil {
		return errors.New("expected the number of a layer, such as 1 or -1")
	}
	*l = layerFlag(n)
	return nil
}

// A validationFlag is a share of the rows or, if it is no number, the name of a file.
type validationFlag struct {
	share float64
	file  string
}

func (v *validationFlag) UnmarshalText(text []byte) error {
	share, err := strconv.ParseFloat(string(text), 64)
	if *v = (validationFlag{share: share}); err != nil {
		*v = validationFlag{file: string(text)}
	}
	if !(v.share >= 0 && v.share < 1) || len(text) == 0 || v.file == "-" {
		return errors.New("expected a share of at least 0 and below 1, or a file")
	}
	return nil
}

// maxHidden keeps a slip of the hand from filling the memory.
const maxHidden = 1 << 14

func (t *trainCommand) jobOptions() tabular.Options {
	o := tabular.Options{
		Target: t.Target, SkipMissingTarget: t.SkipMissingTarget, Balance: t.Balance, Seed: t.Seed,
		Hidden: t.Hidden, Activation: forward.ReLU, Ignore: t.Ignore, Text: t.Text, Numbers: t.Numbers,
		FreezeBefore: (*int)(t.FreezeBefore),
		Epochs:       t.Epochs, Patience: t.Patience, Batch: t.Batch, Rate: t.Rate, WeightDecay: t.WeightDecay, Validation: t.Validation.share,
	}
	if t.Task != nil {
		o.Task = *t.Task
	}
	if t.Activation != nil {
		o.Activation = forward.Activation(*t.Activation)
	}
	return o
}
