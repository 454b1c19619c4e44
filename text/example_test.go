package text_test

import (
	"context"
	"fmt"
	"log"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

// The folder comes from "ffwd pull intfloat/e5-small-v2". That model wants a prompt for each side.
func ExampleModel_Prompted() {
	model, err := text.Load("e5-small-v2", text.WithNetwork(forward.WithQuantization(forward.Int16)))
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	passages, err := model.Prompted("passage: ").Embed(ctx, []string{"Boil it for eight minutes.", "The train leaves at nine."})
	if err != nil {
		log.Fatal(err)
	}
	query, err := model.Prompted("query: ").Embed(ctx, []string{"how long to cook an egg"})
	if err != nil {
		log.Fatal(err)
	}
	for _, passage := range passages {
		fmt.Println(dot.Product(query[0].Vector, passage.Vector))
	}
}

func ExampleTokenizer_Truncating() {
	tokenizer, err := text.LoadTokenizer("testdata/tokenizers/bert")
	if err != nil {
		log.Fatal(err)
	}
	encoding := tokenizer.Truncating(5).Encode("The lazy dog jumps")
	fmt.Println(encoding.Spans, encoding.Cut)
	// Output: [{-1 0 0} {0 0 3} {0 4 8} {0 9 12} {-1 0 0}] true
}
