package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
)

var errInterrupted = errors.New("interrupted")

// replaceFile lets write fill a temporary file, which takes the place of path
// only if all goes well. An existing file keeps its permissions, and a link
// its target. A device or a pipe cannot be replaced and is written directly.
func replaceFile(path string, write func(*os.File) error) error {
	// Opening it also keeps a read-only file from being replaced.
	existing, err := os.OpenFile(path, os.O_WRONLY, 0)
	var old fs.FileInfo
	if err == nil {
		if old = regularFile(existing); old == nil {
			return errors.Join(write(existing), existing.Close())
		}
		err = existing.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	interrupts := catchInterrupts()
	defer signal.Stop(interrupts)
	path = followLinks(path)
	temporary, err := createBeside(path, old)
	if err != nil {
		return err
	}
	defer func() {
		// Both fail harmlessly after a rename.
		_ = temporary.Close()
		_ = os.Remove(temporary.Name())
	}()

	// A read from a pipe cannot be cancelled, so write may be left behind.
	done := make(chan error, 1)
	go func() { done <- write(temporary) }()
	select {
	case <-interrupts:
		return errInterrupted
	case err := <-done:
		if err != nil {
			return err
		}
	}
	if err := errors.Join(temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	// Ctrl-C also stops the program that feeds a pipe, which looks like the
	// end of the input. Stop waits for any signal that is on its way.
	if signal.Stop(interrupts); len(interrupts) > 0 {
		return errInterrupted
	}
	return os.Rename(temporary.Name(), path)
}

func catchInterrupts() chan os.Signal {
	interrupts := make(chan os.Signal, 1)
	// Asking for an ignored signal would undo nohup.
	signal.Notify(interrupts, slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}, signal.Ignored)...)
	return interrupts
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
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	if old != nil {
		// This restores what the umask removed, where the file system has modes.
		_ = file.Chmod(mode)
	}
	return file, nil
}
