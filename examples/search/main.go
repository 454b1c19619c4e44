// Search finds the paragraphs of a folder's text files that best answer a query.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

func main() {
	embedderFolder := flag.String("embedder", "all-MiniLM-L6-v2", "the `folder` of a model that embeds")
	rerankerFolder := flag.String("reranker", "ms-marco-MiniLM-L6-v2", "the `folder` of a cross-encoder")
	count := flag.Int("n", 3, "how many paragraphs to show")
	log.SetFlags(0)
	if flag.Parse(); flag.NArg() < 2 || *count < 1 {
		log.Fatal("usage: search [-embedder FOLDER] [-reranker FOLDER] [-n COUNT] FOLDER QUERY...")
	}

	fast := text.WithNetwork(forward.WithQuantization(forward.Int16), forward.WithThreads(runtime.GOMAXPROCS(0)))
	embedder, err := text.Load(*embedderFolder, fast, text.WithNormalization())
	if err != nil {
		log.Fatalf(`%v (fetch the models with "ffwd pull")`, err)
	}
	reranker, err := text.Load(*rerankerFolder, fast)
	if err != nil {
		log.Fatalf(`%v (fetch the models with "ffwd pull")`, err)
	}
	paragraphs, err := readParagraphs(os.DirFS(flag.Arg(0)))
	if err != nil {
		log.Fatalf("%s: %v", flag.Arg(0), err)
	}

	ctx := context.Background()
	ix, err := newIndex(ctx, embedder, reranker, paragraphs)
	if err != nil {
		log.Fatal(err)
	}
	if ix.cut > 0 {
		log.Printf("Only the start of %d of the %d paragraphs is searched.", ix.cut, len(paragraphs))
	}
	hits, err := ix.search(ctx, strings.Join(flag.Args()[1:], " "), *count)
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range hits {
		fmt.Printf("%5.1f  %s:%d  %.100q\n", hit.score, hit.file, hit.line, hit.text)
	}
}
