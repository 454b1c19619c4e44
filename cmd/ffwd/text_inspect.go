package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/text"
)

func (i *inspectCommand) inspectText(c *console) error {
	source, err := i.openText(i.Model)
	if err != nil {
		return err
	}
	model, err := source.load()
	if err != nil {
		return err
	}
	info := model.Info()
	var l cli.Listing
	l.Addf("Task\t%s", info.Task)
	l.Addf("Network\t%s, from %s", cli.Printable(info.Architecture), cli.Printable(info.File))
	l.Addf("Tokenizer\t%s, up to %d tokens", info.Tokenizer, info.MaxLength)
	if info.Prompt != "" {
		l.Addf("Prompt\t%q", info.Prompt)
	}
	for _, name := range slices.Sorted(maps.Keys(info.Prompts)) {
		if info.Prompts[name] != "" {
			l.Addf("Prompt %q\t%q", name, info.Prompts[name])
		}
	}
	if info.Task != text.Embeds {
		l.Addf("Labels\t%s", cli.Printable(strings.Join(info.Labels, ", ")))
	} else {
		l.Addf("Pooling\t%s", cmp.Or(strings.Trim(fmt.Sprint(info.Pooling), "[]"), "not stated: give --pooling"))
	}
	if info.Dimensions > 0 {
		l.Addf("Embedding\t%d numbers, %s", info.Dimensions, map[bool]string{true: "of length 1", false: "not normalised"}[info.Normalized])
	}
	listSteps(&l, model.Network())
	return l.Print(c.stdout)
}
