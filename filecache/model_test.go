package filecache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A modelFile's source fails in every way, unless it is sound.
type modelFile struct {
	subject
	sound           bool
	closing, closed atomic.Bool
}

func openModelFile(t *testing.T, c *Cache, seed uint64) (*modelFile, error) {
	rng, mu := rand.New(rand.NewPCG(seed, 0)), new(sync.Mutex)
	m := &modelFile{sound: rng.IntN(2) == 0}
	s := &source{seed: int64(seed), size: rng.Int64N(20_000)}
	s.tamper = func(p []byte, _ int64) (int, error) {
		mu.Lock()
		delay, fate := time.Duration(rng.IntN(3))*time.Millisecond, rng.IntN(20)
		mu.Unlock()
		time.Sleep(delay)
		assert.False(t, m.closed.Load(), "a source was running after Close")
		if m.sound || fate > 2 {
			return len(p), nil
		}
		clear(p)
		switch fate {
		case 0:
			return len(p) / 2, io.EOF
		case 1:
			return 0, errSource
		}
		panic("oops")
	}
	open := func() (*File, error) { return c.Open(s, s.size) }
	if rng.IntN(2) == 0 { // One of a few objects, which files of sound and unsound sources share.
		s.seed = rng.Int64N(3)
		s.size, s.delay = 15_000+s.seed, time.Millisecond
		open = func() (*File, error) { return c.OpenSource(fmt.Sprint(s.seed), cancellable{s}, s.size) }
	}
	f, err := open()
	m.subject = subject{f, s, t}
	return m, err
}

// read checks one read, and returns where the next in sequence would start.
func (m *modelFile) read(ctx context.Context, cacheClosing *atomic.Bool, offset int64, n int) int64 {
	p, wasClosed := make([]byte, n), m.closed.Load()
	got, err := m.ReadAtContext(ctx, p, offset)
	right, want := bytes.Equal(p[:got], m.content(offset, got)), int(max(min(int64(n), m.size-offset), 0))
	clear(p) // The race detector reports anybody who still writes to it.
	switch {
	case errors.Is(err, fs.ErrClosed):
		right = right && (m.closing.Load() || cacheClosing.Load())
	case errors.Is(err, context.DeadlineExceeded):
		right = right && ctx.Err() != nil
	case wasClosed:
		right = false
	case err == nil:
		right = right && got == n
	case errors.Is(err, io.EOF):
		right = right && got == want && want < n
	default:
		right = right && !m.sound && got < want
	}
	if !right {
		m.t.Errorf("reading %d bytes at %d of %d gave %d and %v, or the wrong bytes", n, offset, m.size, got, err)
	}
	return (offset + int64(got)) % max(m.size, 1)
}

// Readers of every kind race with each other, and with the closing of files and at
// last of the cache.
func TestModel(t *testing.T) {
	seeds := uint64(60)
	if testing.Short() {
		seeds = 12
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { playModel(t, seed) })
		})
	}
}

func playModel(t *testing.T, seed uint64) {
	const readers, steps = 6, 300
	pageSize, frames := []int{64, 100, 512}[seed%3], []int{1, 4, 40, 1000}[seed%4]
	c := newCacheOf(t, Config{
		Bytes: int64(frames * pageSize), PageSize: pageSize,
		MaxCalls: []int{0, 0, 1, 2, 5}[seed%5], ReadAhead: []int64{0, 1000}[seed/4%2],
	})
	var files [3]atomic.Pointer[modelFile]
	for i := range files {
		m, err := openModelFile(t, c, seed<<16+uint64(i))
		require.NoError(t, err)
		files[i].Store(m)
	}
	var cacheClosing atomic.Bool
	var all sync.WaitGroup
	for reader := range uint64(readers) {
		all.Go(func() {
			rng := rand.New(rand.NewPCG(seed, reader))
			place, offset := &files[0], int64(0)
			for step := range steps {
				if rng.IntN(15) == 0 {
					place, offset = &files[rng.IntN(len(files))], rng.Int64N(15_000)
				}
				ctx, cancel, n := context.Background(), func() {}, 1+rng.IntN(pageSize)
				switch kind := rng.IntN(200); {
				case kind == 0:
					if next, err := openModelFile(t, c, rng.Uint64N(1<<32)); err == nil {
						old := place.Load()
						old.closing.Store(true)
						assert.NoError(t, old.Close())
						old.closed.Store(true)
						place.Store(next)
					}
				case kind < 10:
					n = rng.IntN(10_000) + 1
				case kind < 20:
					place.Load().Prefetch(offset+rng.Int64N(2000), rng.Int64N(3000))
				case kind < 60:
					ctx, cancel = context.WithTimeout(ctx, time.Duration(rng.IntN(3))*time.Millisecond)
				}
				offset = place.Load().read(ctx, &cacheClosing, offset, n)
				cancel()
				if reader == 0 && step == steps*3/4 {
					cacheClosing.Store(true)
					assert.NoError(t, c.Close())
					for i := range files {
						files[i].Load().closed.Store(true)
					}
				}
			}
		})
	}
	all.Wait()
}

func TestCloseRacesWithHits(t *testing.T) {
	for range 10 {
		c := newCache(t, mib, 256*kib)
		f := open(t, c, &source{size: mib})
		f.check(0, 1)
		var running, all sync.WaitGroup
		for range 2 {
			running.Add(1)
			all.Go(func() {
				p, want := make([]byte, 200*kib), f.content(0, 200*kib)
				running.Done()
				for {
					if _, err := f.File.ReadAt(p, 0); err != nil || !bytes.Equal(p, want) {
						assert.ErrorIs(t, err, fs.ErrClosed)
						return
					}
				}
			})
		}
		running.Wait()
		require.NoError(t, c.Close())
		all.Wait()
		assert.NoError(t, c.pages.pool.Close(), "no page stays pinned")
	}
}
