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

// A Cluster is a folder that looks like the data folder of PostgreSQL.
type Cluster struct {
	Dir string
	t   *testing.T
}

// NewCluster returns a cluster whose server is stopped.
func NewCluster(t *testing.T) Cluster {
	t.Helper()
	c := Cluster{t.TempDir(), t}
	require.NoError(t, os.WriteFile(filepath.Join(c.Dir, "PG_VERSION"), []byte("15\n"), 0o600))
	return c
}

func (c Cluster) pidFile() string { return filepath.Join(c.Dir, "postmaster.pid") }

// Start makes the folder look as if its server were running.
func (c Cluster) Start() { require.NoError(c.t, os.WriteFile(c.pidFile(), nil, 0o600)) }

// Stop undoes Start.
func (c Cluster) Stop() { require.NoError(c.t, os.Remove(c.pidFile())) }

// Link makes a symbolic link and its folder, or skips the test where it cannot.
func Link(t *testing.T, target, name string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	if err := os.Symlink(target, name); err != nil {
		t.Skip(err)
	}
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
