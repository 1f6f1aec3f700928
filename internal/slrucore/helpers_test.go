package slrucore

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/dirtest"
)

var errInjected = errors.New("injected fault")

// A rig is a cache whose calls on the file system are recorded, and can be
// failed or stalled.
type rig struct {
	*Cache
	t   *testing.T
	dir string

	mu    sync.Mutex
	calls []disk.Call
	hook  func(disk.Call) error
}

func newRig(t *testing.T, c Config) *rig {
	t.Helper()
	if c.Dir == "" {
		c.Dir = t.TempDir()
	}
	r := &rig{t: t, dir: c.Dir}
	c.FS.Hook = func(call disk.Call) error {
		r.mu.Lock()
		r.calls = append(r.calls, call)
		hook := r.hook
		r.mu.Unlock()
		if hook == nil {
			return nil
		}
		return hook(call)
	}
	var err error
	r.Cache, err = Open(c)
	require.NoError(t, err)
	r.taken()
	t.Cleanup(func() {
		r.setHook(nil)
		_ = r.Close() // some tests leave it broken
	})
	return r
}

// oneBank is a cache of a single bank.
func oneBank(slots int) Config { return Config{Buffers: slots, BankSize: slots} }

// seeded returns a cold cache, with no latest page, over pages that each hold their
// number plus one.
func seeded(t *testing.T, c Config, pages ...int64) *rig {
	t.Helper()
	r := newRig(t, Config{})
	for _, page := range pages {
		r.create(page, page+1)
	}
	require.NoError(t, r.Close())
	c.Dir = r.dir
	r = newRig(t, c)
	r.SetLatest(noPage)
	for _, page := range pages { // Once synced, the files are not inherited.
		h := r.files.handle(segmentOf(page))
		_, err := h.Acquire(os.O_RDWR)
		require.NoError(t, err)
		h.MarkDirty()
		h.Release()
		require.NoError(t, h.Close())
	}
	r.taken()
	return r
}

func (r *rig) setHook(hook func(disk.Call) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hook = hook
}

// fail makes every call of a kind fail, until heal.
func (r *rig) fail(op disk.Op, err error) {
	r.setHook(func(c disk.Call) error {
		if c.Op == op {
			return err
		}
		return nil
	})
}

func (r *rig) heal() { r.setHook(nil) }

// stall blocks the next call of a kind. The function returned lets it go on, or
// fail, and waits for all that follows from that.
func (r *rig) stall(op disk.Op) (release func(error)) {
	first, outcome := make(chan struct{}, 1), make(chan error)
	first <- struct{}{}
	r.setHook(func(c disk.Call) error {
		if c.Op == op {
			select {
			case <-first:
				return <-outcome
			default:
			}
		}
		return nil
	})
	return func(err error) {
		outcome <- err
		synctest.Wait()
	}
}

// taken returns, as "op name", the recorded calls of the given kinds, and
// forgets all calls.
func (r *rig) taken(ops ...disk.Op) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lines []string
	for _, c := range r.calls {
		for _, op := range ops {
			if c.Op == op && c.Path == r.dir {
				lines = append(lines, string(op))
			} else if c.Op == op {
				lines = append(lines, string(op)+" "+filepath.Base(c.Path))
			}
		}
	}
	r.calls = nil
	return lines
}

// stampOffsets are spread so that a page written in part is noticed.
var stampOffsets = [...]int{0, PageSize / 2, PageSize - 8}

func stamp(page []byte, value int64) {
	for _, at := range stampOffsets {
		binary.BigEndian.PutUint64(page[at:], uint64(value))
	}
}

// stampsOf returns the lowest and highest stamp of a page.
func stampsOf(page []byte) (low, high int64) {
	var s [len(stampOffsets)]int64
	for i, at := range stampOffsets {
		s[i] = int64(binary.BigEndian.Uint64(page[at:]))
	}
	return min(s[0], s[1], s[2]), max(s[0], s[1], s[2])
}

func (r *rig) create(page, value int64) {
	r.t.Helper()
	require.NoError(r.t, r.Zero(page))
	r.set(page, value)
}

func (r *rig) set(page, value int64) {
	r.t.Helper()
	require.NoError(r.t, r.Update(page, func(p []byte) { stamp(p, value) }))
}

func (r *rig) get(page int64) int64 {
	r.t.Helper()
	var low, high int64
	require.NoError(r.t, r.View(page, func(p []byte) { low, high = stampsOf(p) }))
	require.Equal(r.t, low, high, "page %d is torn", page)
	return low
}

func (r *rig) peek(page int64) error { return r.View(page, func([]byte) {}) }

// onDisk returns a page's value as another cache finds it.
func (r *rig) onDisk(page int64) int64 {
	r.t.Helper()
	return newRig(r.t, Config{Dir: r.dir, ReadOnly: true}).get(page)
}

func (r *rig) names() []string {
	r.t.Helper()
	return dirtest.Names(r.t, r.dir)
}

// A task is a call that runs beside a synctest test.
type task struct {
	t      *testing.T
	result chan error
}

// start runs call until it returns or blocks.
func start(t *testing.T, call func() error) task {
	k := task{t, make(chan error, 1)}
	go func() { k.result <- call() }()
	synctest.Wait()
	return k
}

func (k task) blocked() {
	k.t.Helper()
	require.Empty(k.t, k.result, "the call should be waiting")
}

func (k task) err() error {
	k.t.Helper()
	require.Len(k.t, k.result, 1, "the call should have returned")
	return <-k.result
}

func (r *rig) startView(page int64) task { return start(r.t, func() error { return r.peek(page) }) }

func (r *rig) startZero(page int64) task { return start(r.t, func() error { return r.Zero(page) }) }

func (r *rig) startTruncate(cutoff int64) task {
	return start(r.t, func() error { return r.Truncate(cutoff) })
}

// bubble runs a test under a forced schedule.
func bubble(t *testing.T, name string, test func(t *testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}
