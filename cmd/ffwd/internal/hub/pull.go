// Package hub downloads text models. It is the only code of ours that uses a network.
package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/textfolder"
	"github.com/fastforward/fastforward/text"
)

// stagingPrefix names the hidden folder, within the model's, where files wait until all have come.
const stagingPrefix = ".ffwd-pull-"

var modelName = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)

// Pull fetches the files that a model needs into a new or empty folder. If it fails, it leaves nothing behind.
func (c *Client) Pull(ctx context.Context, name, revision, folder string) (err error) {
	endpoint, err := url.Parse(c.Endpoint)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return errors.New("HF_ENDPOINT must be an address such as https://huggingface.co")
	}
	if !modelName.MatchString(name) {
		return fmt.Errorf("%q is not a model's name, such as sentence-transformers/all-MiniLM-L6-v2", name)
	}
	created, err := prepare(folder)
	defer func() {
		for _, dir := range created {
			if err != nil {
				_ = os.Remove(dir)
			}
		}
	}()
	if err != nil {
		return err
	}
	staging, err := os.MkdirTemp(folder, stagingPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	root, err := os.OpenRoot(staging)
	if err != nil {
		return err
	}
	err = visit(&mirror{ctx, &repository{c, endpoint, name, revision}, root, map[string]error{}})
	if err = errors.Join(err, root.Close()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return publish(staging, folder)
}

// prepare makes sure of an empty folder, and returns those that it had to make, the innermost first.
func prepare(folder string) (created []string, err error) {
	for dir := filepath.Clean(folder); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		created = append(created, dir)
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return created, err
	}
	entries, err := os.ReadDir(folder)
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), stagingPrefix) }) {
		return created, fmt.Errorf("%s is there already: remove it, or name another folder with -o", folder)
	}
	for _, left := range entries { // by a pull that was killed
		err = errors.Join(err, os.RemoveAll(filepath.Join(folder, left.Name())))
	}
	return created, err
}

// visit opens every file that loading the model would, the small ones first:
// a model that we must refuse is refused before its weights are fetched.
func visit(remote fs.FS) error {
	f, err := textfolder.Describe(remote)
	if err != nil {
		return err
	}
	root, err := fs.Sub(remote, f.Root)
	if err != nil {
		return err
	}
	if _, err := text.LoadTokenizerFS(root); err != nil {
		return err
	}
	for _, module := range f.Modules {
		if module.Weights != "" {
			if _, err := fs.Stat(remote, module.Weights); err != nil {
				return err
			}
		}
	}
	if err := f.FindWeights(remote); err != nil || !f.ONNX {
		return err
	}
	for _, suffix := range []string{"_data", ".data"} { // where Optimum and PyTorch put large weights
		if _, err := fs.Stat(remote, f.Weights+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// publish moves the files into place. config.json goes last, as without it the folder is no model.
func publish(staging, folder string) error {
	entries, err := os.ReadDir(staging)
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "config.json" }); i >= 0 {
		entries[i], entries[len(entries)-1] = entries[len(entries)-1], entries[i]
	}
	for _, entry := range entries {
		if err == nil {
			err = os.Rename(filepath.Join(staging, entry.Name()), filepath.Join(folder, entry.Name()))
		}
	}
	return err
}

// A mirror is a repository as a file system, which downloads each file when it is first opened.
type mirror struct {
	ctx     context.Context
	remote  *repository
	local   *os.Root
	fetched map[string]error
}

func (m *mirror) Open(name string) (fs.File, error) {
	err, tried := m.fetched[name]
	if !tried {
		err = m.remote.fetch(m.ctx, name, func() (io.WriteCloser, error) {
			if err := m.local.MkdirAll(path.Dir(name), 0o777); err != nil {
				return nil, err
			}
			file, err := m.local.Create(name)
			return syncedFile{file}, err
		})
		m.fetched[name] = err
	}
	if err != nil {
		return nil, &fs.PathError{Op: "fetching", Path: name, Err: err}
	}
	return m.local.Open(name)
}

// A syncedFile is on the disk once it is closed.
type syncedFile struct{ *os.File }

func (f syncedFile) Close() error { return errors.Join(f.Sync(), f.File.Close()) }
