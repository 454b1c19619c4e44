package modelfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Host is the operating system's files, under their usual paths.
type Host struct{}

func (Host) Open(path string) (fs.File, error)     { return os.Open(path) }
func (Host) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// A File is an open regular file.
type File struct {
	fs.File
	Size int64
}

// Open looks before it opens, because opening a named pipe can block for ever.
func Open(fsys fs.FS, name string) (*File, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	return &File{f, info.Size()}, nil
}

// Named puts a file's name in an error that lacks it. It keeps nil as nil.
func Named(name string, err error) error {
	if own, ok := errors.AsType[*fs.PathError](err); err == nil || ok && own.Path == name {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}
