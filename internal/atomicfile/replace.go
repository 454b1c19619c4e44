// Package atomicfile replaces a file whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace lets write fill a temporary file, which takes the place of path only
// if all goes well. An existing file keeps its permissions, and a link its
// target. A device or a pipe cannot be replaced and is written directly.
func Replace(path string, write func(*os.File) error) error {
	// Opening it also keeps a read-only file from being replaced.
	existing, err := os.OpenFile(path, os.O_WRONLY, 0)
	var old fs.FileInfo
	if err == nil {
		if old, err = existing.Stat(); err == nil && !old.Mode().IsRegular() {
			return errors.Join(write(existing), existing.Close())
		}
		err = errors.Join(err, existing.Close())
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	target := followLinks(path)
	temporary, err := createBeside(target, old)
	if err != nil {
		// The temporary name would only puzzle.
		return &fs.PathError{Op: "cannot write", Path: path, Err: errors.Unwrap(err)}
	}
	defer func() {
		// Both fail harmlessly after a rename.
		_ = temporary.Close()
		_ = os.Remove(temporary.Name())
	}()
	if err := write(temporary); err != nil {
		return err
	}
	if err := errors.Join(temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), target)
}

// followLinks is filepath.EvalSymlinks for a path whose target may not exist.
func followLinks(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			// Join would cancel ".." against a folder that is itself a link.
			folder, _ := filepath.Split(path)
			target = folder + target
		}
		path = target
	}
	return path
}

// createBeside makes a hidden file next to path. It has the permissions of
// old or, if that is nil, those of any new file.
func createBeside(path string, old fs.FileInfo) (*os.File, error) {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	folder, _ := filepath.Split(path)
	file, err := os.OpenFile(folder+".ffwd-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	if old != nil {
		// This restores what the umask removed, where the file system has modes.
		_ = file.Chmod(mode)
	}
	return file, nil
}
