package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"time"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/hub"
)

type pullCommand struct {
	Name     string `arg:"" help:"A text model on Hugging Face, such as sentence-transformers/all-MiniLM-L6-v2."`
	Output   string `short:"o" placeholder:"FOLDER" help:"A new or empty folder (default: the last part of the name)."`
	Revision string `default:"main" help:"A branch, tag or commit."`
}

func (*pullCommand) Help() string {
	return `Fetches just the files that the model needs, and prints their folder. HF_ENDPOINT names a mirror, and HF_TOKEN gives access to private models.

Examples:

	ffwd pull sentence-transformers/all-MiniLM-L6-v2
	ffwd pull cross-encoder/ms-marco-MiniLM-L6-v2 -o models/reranker`
}

func (p *pullCommand) Run(c *console) error {
	ctx, stop := untilInterrupt()
	defer stop()
	client := hub.Client{
		Endpoint: cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"),
		Token:    strings.TrimSpace(os.Getenv("HF_TOKEN")),
		Patience: 5 * time.Minute,
		Progress: func(name string, size int64) io.WriteCloser { return showDownload(cli.Printable(name), size, c.stderr) },
	}
	folder := cmp.Or(p.Output, path.Base(p.Name))
	if err := client.Pull(ctx, p.Name, p.Revision, folder); err != nil {
		return err
	}
	_, err := fmt.Fprintln(c.stdout, folder)
	return err
}
