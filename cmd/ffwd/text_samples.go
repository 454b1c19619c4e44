package main

import (
	"strings"

	"github.com/fastforward/fastforward/text"
)

// sampleTexts stand in where the user gives none.
var sampleTexts = []string{
	"How long does it take to boil an egg until the yolk is firm?",
	"The night train from Vienna to Venice leaves at half past nine, and reaches the lagoon just after sunrise.",
	"I would not order it again.",
	"Ada Lovelace published her notes on the Analytical Engine in London in 1843. They hold a method for computing Bernoulli numbers, " +
		"and the remark that such a machine might one day compose music, if the rules of harmony could be put in its terms.",
}

// openSampleTexts repeats them up to a count. For a reranker, it pairs each with the first.
func openSampleTexts(info text.Info, count int) (*textStream, error) {
	var all strings.Builder
	for i := range count {
		all.WriteString(sampleTexts[i%len(sampleTexts)] + "\n")
	}
	flags := textFlags{Lines: true}
	if len(info.Labels) == 1 {
		flags.Query = &sampleTexts[0]
	}
	return openTexts(&input{Reader: strings.NewReader(all.String()), name: "the sample texts"}, flags, tableFlags{}, nil)
}
