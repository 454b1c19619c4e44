package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeNew(file *os.File) error {
	_, err := file.WriteString("new")
	return err
}

func oldFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func TestFailureLeavesOnlyTheOldFile(t *testing.T) {
	path, failure := oldFile(t), errors.New("disk full")
	err := Replace(path, func(file *os.File) error { return errors.Join(writeNew(file), failure) })
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	wantContent(t, path, "old")
	if entries, err := os.ReadDir(filepath.Dir(path)); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}

func TestLinksAndPermissionsStay(t *testing.T) {
	target := oldFile(t)
	if err := os.Chmod(target, 0o664); err != nil {
		t.Fatal(err)
	}
	before, err := os.Stat(target)
	if err != nil {
		t.Fatal(err)
	}
	folder := filepath.Dir(target)
	for _, name := range []string{"file", "not-yet"} {
		link := filepath.Join(folder, "link-to-"+name)
		if err := os.Symlink(name, link); err != nil {
			t.Skip(err)
		}
		if err := Replace(link, writeNew); err != nil {
			t.Fatal(err)
		}
		wantContent(t, filepath.Join(folder, name), "new")
	}
	if after, err := os.Stat(target); err != nil || after.Mode() != before.Mode() {
		t.Errorf("the mode was %v, and the file is now %v, %v", before.Mode(), after, err)
	}
}

func TestErrorNamesThePathGiven(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "file")
	if err := Replace(path, writeNew); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), path+":") {
		t.Errorf("got %v", err)
	}
}
