package pagefile_test

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/pagefile"
)

const pageSize = 4096

var errInjected = errors.New("injected fault")

// run returns a page of each fill, at addresses that direct I/O cannot use.
func run(fills ...byte) (pages [][]byte) {
	for _, fill := range fills {
		pages = append(pages, bytes.Repeat([]byte{fill}, 1+pageSize)[1:])
	}
	return pages
}

func pageOf(fill byte) []byte { return run(fill)[0] }

// A rig is a store whose calls on the file system can be watched and failed.
type rig struct {
	*pagefile.Store
	t      *testing.T
	config pagefile.Config
	hook   func(disk.Call) error
}

// newRig skips the test if it asks for direct I/O where there is none.
func newRig(t *testing.T, c pagefile.Config) *rig {
	t.Helper()
	if c.Path == "" {
		c.Path = filepath.Join(t.TempDir(), "pages")
	}
	c.PageSize = cmp.Or(c.PageSize, pageSize)
	r := &rig{t: t, config: c}
	var err error
	r.Store, err = pagefile.OpenHooked(c, func(call disk.Call) error {
		if r.hook == nil {
			return nil
		}
		return r.hook(call)
	})
	if c.Direct && errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	require.NoError(t, err)
	t.Cleanup(func() {
		r.hook = nil
		if err := r.Close(); !errors.Is(err, pagefile.ErrSyncFailed) {
			require.NoError(t, err)
		}
	})
	return r
}

func eachMode(t *testing.T, test func(*rig)) {
	for name, c := range map[string]pagefile.Config{
		"plain": {}, "checksums": {Checksums: true}, "direct": {Direct: true}, "both": {Checksums: true, Direct: true},
	} {
		t.Run(name, func(t *testing.T) { test(newRig(t, c)) })
	}
}

func (r *rig) reopened() *rig {
	r.t.Helper()
	require.NoError(r.t, r.Close())
	return newRig(r.t, r.config)
}

// failOnce fails the next call of one kind.
func (r *rig) failOnce(op disk.Op, err error) {
	r.hook = func(c disk.Call) error {
		if c.Op != op {
			return nil
		}
		r.hook = nil
		return err
	}
}

// calls returns the calls that do makes.
func (r *rig) calls(do func() error) (ops []disk.Op) {
	r.t.Helper()
	r.hook = func(c disk.Call) error { ops = append(ops, c.Op); return nil }
	require.NoError(r.t, do())
	r.hook = nil
	return ops
}

func (r *rig) write(first uint64, fills ...byte) {
	r.t.Helper()
	require.NoError(r.t, r.WritePages(r.t.Context(), first, run(fills...)))
}

func (r *rig) sync() error { return r.Sync(r.t.Context()) }

// contents returns the fill of each page.
func (r *rig) contents() []byte {
	r.t.Helper()
	size, err := r.Size()
	require.NoError(r.t, err)
	require.Len(r.t, r.file(), int(size)*pageSize)
	fills, pages := make([]byte, size), run(bytes.Repeat([]byte{0xee}, int(size))...)
	require.NoError(r.t, r.ReadPages(r.t.Context(), 0, pages))
	for i, page := range pages {
		if fills[i] = page[0]; r.config.Checksums {
			page = page[:pageSize-4]
		}
		require.Equal(r.t, len(page), bytes.Count(page, page[:1]), "page %d is torn", i)
	}
	require.ErrorIs(r.t, r.ReadPage(r.t.Context(), size, pageOf(0)), pagefile.ErrPastEnd)
	return fills
}

func (r *rig) file() []byte {
	r.t.Helper()
	file, err := os.ReadFile(r.config.Path)
	require.NoError(r.t, err)
	return file
}

// copyOf returns the path of a copy of a file in testdata.
func copyOf(t *testing.T, name string) string {
	file, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, file, 0o600))
	return path
}
