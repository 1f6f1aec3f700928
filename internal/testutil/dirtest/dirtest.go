// Package dirtest lays out and lists the folders of stores, alike on every system.
package dirtest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// LockFile is what a store locks on Windows, in place of its folder.
const LockFile = "bufmap_lock"

// Names lists a folder in order, but for [LockFile].
func Names(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, e := range entries {
		if e.Name() != LockFile {
			names = append(names, e.Name())
		}
	}
	return names
}

// EnterLink changes to a new folder by way of a link, as a shell does. It returns
// where ".." then leads, and where it would if it were taken as text.
func EnterLink(t *testing.T) (parent, textual string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip(`Windows takes ".." as text`)
	}
	textual, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	parent, link := filepath.Join(textual, "releases"), filepath.Join(textual, "current")
	require.NoError(t, os.MkdirAll(filepath.Join(parent, "5"), 0o700))
	require.NoError(t, os.Symlink(filepath.Join(parent, "5"), link))
	t.Chdir(link)
	return parent, textual
}
