package smgr_test

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/dirtest"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/smgr"
)

// Pages and segments are tiny, so that a few writes cross several files.
const (
	pageSize     = 64
	segmentPages = 4
	segmentBytes = pageSize * segmentPages
)

var errInjected = errors.New("injected fault")

func rel(n uint32) mapping.RelFile {
	return mapping.RelFile{Tablespace: smgr.DefaultTablespace, Database: 5, Relation: n}
}

func tag(relation, block uint32) mapping.Tag {
	return mapping.Tag{RelFile: rel(relation), Block: block}
}

func pageOf(fill byte) []byte { return bytes.Repeat([]byte{fill}, pageSize) }

// A rig is a store whose calls on the file system are recorded and can be failed.
type rig struct {
	*smgr.Store
	t   *testing.T
	dir string

	mu    sync.Mutex
	hook  func(disk.Call) error
	calls []string // "op path", with the path relative to dir
}

func newRig(t *testing.T, c smgr.Config) *rig {
	t.Helper()
	if c.Dir == "" {
		c.Dir = t.TempDir()
	}
	c.PageSize, c.SegmentPages = pageSize, cmp.Or(c.SegmentPages, segmentPages)
	r := &rig{t: t, dir: c.Dir}
	var err error
	r.Store, err = smgr.OpenHooked(c, r.observe)
	require.NoError(t, err)
	t.Cleanup(func() {
		r.setHook(nil)
		if err := r.Close(); !errors.Is(err, smgr.ErrSyncFailed) {
			require.NoError(t, err)
		}
	})
	r.taken()
	return r
}

func (r *rig) observe(c disk.Call) error {
	r.mu.Lock()
	r.calls = append(r.calls, string(c.Op)+" "+r.relative(c.Path))
	hook := r.hook
	r.mu.Unlock()
	if hook == nil {
		return nil
	}
	return hook(c)
}

func (r *rig) relative(path string) string {
	name, _ := filepath.Rel(r.dir, path) // both are absolute
	return filepath.ToSlash(name)
}

func (r *rig) setHook(hook func(disk.Call) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hook = hook
}

// failOnce fails the next call of one kind.
func (r *rig) failOnce(op disk.Op, err error) {
	r.setHook(func(c disk.Call) error {
		if c.Op != op {
			return nil
		}
		r.setHook(nil)
		return err
	})
}

// stallOnce holds the next call of one kind until it is sent its result.
func (r *rig) stallOnce(op disk.Op) (reached <-chan struct{}, result chan<- error) {
	stalled, resume := make(chan struct{}), make(chan error)
	r.setHook(func(c disk.Call) error {
		if c.Op != op {
			return nil
		}
		r.setHook(nil)
		close(stalled)
		return <-resume
	})
	return stalled, resume
}

// taken returns the calls since it was last called.
func (r *rig) taken() (calls []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls, r.calls = r.calls, nil
	return calls
}

func (r *rig) reopened() *rig {
	r.t.Helper()
	require.NoError(r.t, r.Close())
	return newRig(r.t, smgr.Config{Dir: r.dir})
}

func (r *rig) handle(relation uint32) *smgr.Relation {
	r.t.Helper()
	h, err := r.Relation(rel(relation))
	require.NoError(r.t, err)
	return h
}

func (r *rig) write(tag mapping.Tag, fill byte) {
	r.t.Helper()
	require.NoError(r.t, r.WritePage(r.t.Context(), tag, pageOf(fill)))
}

// fill gives a relation's first blocks the fills.
func (r *rig) fill(relation uint32, fills ...byte) {
	r.t.Helper()
	for block, fill := range fills {
		r.write(tag(relation, uint32(block)), fill)
	}
}

// contents returns the fill of each page of a relation's main fork, or nil if it
// does not exist.
func (r *rig) contents(relation uint32) []byte {
	r.t.Helper()
	size, err := r.handle(relation).Size(smgr.MainFork)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	require.NoError(r.t, err)
	fills, page := make([]byte, size), pageOf(0xee)
	for block := range size {
		require.NoError(r.t, r.ReadPage(r.t.Context(), tag(relation, block), page))
		require.Equal(r.t, pageOf(page[0]), page, "block %d", block)
		fills[block] = page[0]
	}
	require.ErrorIs(r.t, r.ReadPage(r.t.Context(), tag(relation, size), page), smgr.ErrPastEnd)
	return fills
}

// files returns the size of every file but the format file and the lock.
func (r *rig) files() map[string]int64 {
	r.t.Helper()
	sizes := map[string]int64{}
	require.NoError(r.t, filepath.Walk(r.dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() && info.Name() != "bufmap_format" && info.Name() != dirtest.LockFile {
			sizes[r.relative(path)] = info.Size()
		}
		return err
	}))
	return sizes
}

// requireInOrder checks that want is a subsequence of calls.
func requireInOrder(t *testing.T, calls []string, want ...string) {
	t.Helper()
	rest := calls
	for _, call := range want {
		i := slices.Index(rest, call)
		require.GreaterOrEqual(t, i, 0, "%q is missing or out of order in %q", call, calls)
		rest = rest[i+1:]
	}
}

// async runs f on another goroutine.
func async(f func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	return done
}

// yield lets other goroutines run on to the lock where they should block.
func yield() {
	for range 1000 {
		runtime.Gosched()
	}
}
