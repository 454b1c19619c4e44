package main

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

type paragraph struct {
	file string
	line int
	text string
}

// readParagraphs splits every .txt and .md file at its blank lines.
func readParagraphs(folder fs.FS) (all []paragraph, err error) {
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if kind := strings.ToLower(path.Ext(name)); err != nil || !entry.Type().IsRegular() || kind != ".txt" && kind != ".md" {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		var words []string
		first := 0
		for i, line := range strings.Split(string(data)+"\n", "\n") {
			if more := strings.Fields(line); len(more) > 0 {
				words = append(words, more...)
				continue
			}
			if words != nil {
				all = append(all, paragraph{name, first + 1, strings.Join(words, " ")})
			}
			words, first = nil, i+1
		}
		return err
	})
	if err == nil && all == nil {
		err = errors.New("there is no text in any .txt or .md file")
	}
	return all, err
}
