package bufpool

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func stamped(k, version uint64) []byte {
	page := make([]byte, testPageSize)
	stamp(page, k, version)
	return page
}

// tryView returns the page's version, and whether it was served.
func (r *rig) tryView(k uint64) (version uint64, served bool) {
	served = r.TryView(k, func(page []byte) { version = versionIn(r.t, page, k) })
	return version, served
}

// startPut writes a version past the pool, and starts to Put it.
func (r *rig) startPut(k, version uint64) *call {
	r.store.set(k, version)
	return r.startStalePut(k, version)
}

func (r *rig) startStalePut(k, version uint64) *call {
	return r.start(func(ctx context.Context) error { return r.Put(ctx, k, stamped(k, version)) })
}

func TestPutCachesACleanPage(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(2, 20)
		for version := range uint64(3) {
			r.startPut(1, 10+version).returns(nil)
			for range 3 { // with a pin, and without
				got, _ := r.tryView(1)
				assert.Equal(t, 10+version, got)
			}
		}
		assert.Empty(t, listedPages(r.Pool))
		r.startPut(1, 12).returns(nil)
		assert.Equal(t, 3, r.store.count(inRead), "page 2, and page 1 twice for bytes that differed")
		r.flush()
		stats := r.Stats()
		assert.Equal(t, []int64{9, 1, 1}, []int64{stats.Hits, stats.Misses, stats.Writes})

		assert.EqualError(t, r.Put(t.Context(), 1, make([]byte, 63)), "bufpool: Put of page 1 was given 63 bytes; PageSize is 64")
		require.NoError(t, r.Close())
		r.startPut(1, 0).returns(ErrClosed)
		assert.False(t, r.TryView(1, func([]byte) { t.Error("the page was shown") }))
	})
}

func TestPutRefusesChangesThatTheStoreMayLack(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		assert.ErrorIs(t, r.Put(t.Context(), 1, stamped(1, 5)), ErrDirty)
		write := r.stall(inWrite, 1)
		r.start(r.Flush)
		assert.ErrorIs(t, r.Put(t.Context(), 1, stamped(1, 5)), ErrDirty)
		write.resume(errInjected)
		assert.EqualValues(t, 10, r.read(1))
	})
}

func TestPutKeepsAChangeThatWasWrittenSinceItsRead(t *testing.T) {
	for name, write := range map[string]func(*rig){
		"by a flush":     (*rig).flush,
		"by an eviction": func(r *rig) { r.read(2) },
	} {
		t.Run(name, func(t *testing.T) {
			schedule(t, sized(1), func(t *testing.T, r *rig) {
				r.write(1, 10)
				write(r)
				misses := r.Stats().Misses
				r.startStalePut(1, 0).returns(nil)
				assert.EqualValues(t, 10, r.read(1))
				assert.Equal(t, misses, r.Stats().Misses)
			})
		})
	}
}

func TestPutThatReadsItsPageAgain(t *testing.T) {
	t.Run("loses no change of a pin's holder", func(t *testing.T) {
		schedule(t, sized(1), func(t *testing.T, r *rig) {
			pg := r.pin(1)
			read := r.stall(inRead, 1)
			put := r.startPut(1, 10).waits()
			assert.False(t, pg.TryLock())
			read.resume(nil)
			put.returns(nil)
			assert.EqualValues(t, 10, versionIn(t, pg.Bytes(), 1))
			change(pg, 1, 11)
			pg.Release()
			r.flush()
			assert.EqualValues(t, 11, r.store.durableVersion(1))
		})
	})
	t.Run("holds up a drop", func(t *testing.T) {
		schedule(t, sized(1), func(t *testing.T, r *rig) {
			r.read(1)
			read := r.stall(inRead, 1)
			put := r.startPut(1, 10)
			drop := r.startDrop(1).waits()
			read.resume(nil)
			drop.returns(nil)
			put.returns(nil)
			assert.False(t, r.has(1))
		})
	})
	t.Run("keeps the copy if the store fails", func(t *testing.T) {
		schedule(t, sized(1), func(t *testing.T, r *rig) {
			r.read(1)
			r.fail(inRead, 1, errInjected)
			r.startPut(1, 10).returns(errInjected)
			r.store.hook = func(context.Context, step, uint64) error { panic("in the store") }
			assert.Panics(t, func() { _ = r.Put(t.Context(), 1, stamped(1, 10)) })
			assert.Zero(t, r.read(1))
		})
	})
}

func TestPutWaitsForAReadAndForAView(t *testing.T) {
	for _, outcome := range []error{nil, errInjected} {
		schedule(t, sized(1), func(t *testing.T, r *rig) {
			read := r.stall(inRead, 1)
			r.Prefetch(t.Context(), 1)
			put := r.startPut(1, 11).waits()
			read.resume(outcome)
			put.returns(nil)

			resume := r.startView(1)
			put = r.startPut(1, 12).waits()
			resume()
			put.returns(nil)
			assert.EqualValues(t, 12, r.read(1))
		})
	}
}

func TestTryViewNeverReadsOrWaits(t *testing.T) {
	schedule(t, sized(2), func(t *testing.T, r *rig) {
		assert.False(t, r.TryView(1, func([]byte) { t.Error("the page was shown") }), "missing")
		read := r.stall(inRead, 1)
		r.Prefetch(t.Context(), 1)
		assert.False(t, r.TryView(1, func([]byte) { t.Error("the page was shown") }), "being read")
		read.resume(nil)
		_, served := r.tryView(1)
		assert.True(t, served)
		assert.Zero(t, r.table.Prefetched())

		pg := r.pin(1)
		pg.Lock()
		assert.False(t, r.TryView(1, func([]byte) { t.Error("the page was shown") }), "locked")
		pg.Unlock()
		pg.Release()
		assert.Panics(t, func() { r.TryView(1, func([]byte) { panic("in read") }) })
		assert.Equal(t, 1, r.store.count(inRead))
	})
}

func TestTryViewAndPutAreOneReferenceInARecording(t *testing.T) {
	r := newRig(t, sized(2))
	var recording strings.Builder
	stop := r.Record(&recording)
	for range 2 {
		if _, served := r.tryView(1); !served {
			require.NoError(t, r.Put(t.Context(), 1, stamped(1, 10)))
		}
	}
	require.NoError(t, stop())
	assert.Equal(t, "bufmap-references 1 page-size=64 key=u64@0\nget 1\nget 1\n", recording.String())
}
