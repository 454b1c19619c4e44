package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
)

func isFile(path string, file os.FileInfo) bool {
	stat, err := os.Stat(path)
	return err == nil && os.SameFile(stat, file)
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func isJSONLines(extension string) bool { return extension == ".jsonl" || extension == ".ndjson" }

// regularFile describes stream if it is a regular file, and else returns nil.
func regularFile(stream any) os.FileInfo {
	if file, ok := stream.(*os.File); ok {
		if stat, err := file.Stat(); err == nil && stat.Mode().IsRegular() {
			return stat
		}
	}
	return nil
}

// isFolder tells a text model from a file.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// spare refuses an output that is one of the files that a command reads.
func spare(output string, read ...os.FileInfo) error {
	if slices.ContainsFunc(read, func(file os.FileInfo) bool { return isFile(output, file) }) {
		return cli.Usagef("the output would replace %s, which this run reads", output)
	}
	return nil
}
