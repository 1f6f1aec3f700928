package bufpool

import (
	"bytes"
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/reflog"
	"github.com/bufmap/bufmap/mapping"
)

func dumpOf(t *testing.T, keys ...uint64) *bytes.Buffer {
	var dump bytes.Buffer
	require.NoError(t, reflog.WriteDump(&dump, testPageSize, keys))
	return &dump
}

func TestSmallerPoolOfEitherPolicyTakesTheHottest(t *testing.T) {
	const size, hot = 1000, 100
	eachPolicy(t, sized(size), func(t *testing.T, r *rig) {
		for k := range uint64(size) {
			r.read(k)
			if k == size/2 {
				for i := range uint64(4 * hot) {
					r.read(200 + i%hot)
				}
			}
		}
		var dump bytes.Buffer
		require.NoError(t, r.Dump(&dump))
		for _, c := range []Config[uint64]{sized(hot), clocked(sized(hot))} {
			next := newRig(t, inRuns(c))
			require.NoError(t, next.Prewarm(t.Context(), bytes.NewReader(dump.Bytes())))
			assert.Equal(t, keysFrom(200, hot), next.cached())
			assert.Equal(t, Stats{Misses: hot, Frames: hot, Cached: hot}, next.Stats())
			assert.Equal(t, 2, next.store.count(inReadRun))
			assert.Zero(t, next.table.Prefetched())
		}
	})
}

func TestPrewarmReadsRunsSideBySide(t *testing.T) {
	for most, c := range map[int]Config[uint64]{defaultConcurrency: {}, 1: {NoBackgroundWriter: true}} {
		slowly(t, inRuns(c), time.Millisecond, func(t *testing.T, p *Pool[uint64], store *slowStore) {
			require.NoError(t, p.Prewarm(t.Context(), dumpOf(t, keysFrom(0, defaultFrames)...)))
			assert.Len(t, store.made(), defaultFrames/maxRunPages)
			assert.Equal(t, most, store.most)
		})
	}
}

func TestPrewarmSkipsWhatItCannotReadAndEvictsNothing(t *testing.T) {
	r := newRig(t, inRuns(sized(6)))
	r.write(2, 20)
	r.read(100)
	r.fail(inRead, 4, errInjected)
	require.NoError(t, r.Prewarm(t.Context(), dumpOf(t, 1, 2, 3, 4, 5, 1, 6, 7, 8)))
	assert.Equal(t, []uint64{1, 2, 3, 5, 6, 100}, r.cached())
	assert.EqualValues(t, 20, r.read(2))
}

func TestPrewarmEnds(t *testing.T) {
	for want, end := range map[error]func(*rig, *call){
		context.Canceled: func(_ *rig, prewarm *call) { prewarm.cancel() },
		ErrClosed:        func(r *rig, _ *call) { r.startClose().returns(nil) },
	} {
		schedule(t, inRuns(sized(8)), func(t *testing.T, r *rig) {
			r.stall(inRead, 2)
			prewarm := r.start(func(ctx context.Context) error { return r.Prewarm(ctx, dumpOf(t, 1, 2, 3, 9)) }).waits()
			end(r, prewarm)
			prewarm.returns(want)
			assert.Equal(t, 2, r.store.count(inRead))
		})
	}
}

func TestBadDumpIsAnErrorThatReadsNothing(t *testing.T) {
	r, whole := newRig(t, sized(4)), dumpOf(t, 12, 345).String()
	for cut := range len(whole) {
		assert.ErrorContains(t, r.Prewarm(t.Context(), strings.NewReader(whole[:cut])), "it is cut short")
	}
	for want, dump := range map[string]io.Reader{
		"line 2: its key type is i32@0, and the pool's is u64@0": strings.NewReader(strings.Replace(whole, "u64", "i32", 1)),
		"line 2: its key type is tag":                            strings.NewReader(strings.Replace(whole, "u64@0", "tag", 1)),
		"line 1: it is of version 2":                             strings.NewReader(strings.Replace(whole, "dump 1", "dump 2", 1)),
		"is not the start of a dump":                             strings.NewReader(whole[strings.Index(whole, "\n")+1:]),
		`line 4: "34x" is not a number`:                          strings.NewReader(strings.Replace(whole, "345", "34x", 1)),
		"line 5: it is cut short":                                strings.NewReader(strings.Replace(whole, "pages=2", "pages=99999999999", 1)),
		"line 1: it is too long":                                 strings.NewReader(strings.Repeat("x", 1<<16)),
		errInjected.Error():                                      iotest.ErrReader(errInjected),
	} {
		assert.ErrorContains(t, r.Prewarm(t.Context(), dump), want)
	}
	assert.Zero(t, r.store.count(inRead))
	require.NoError(t, r.Prewarm(t.Context(), strings.NewReader(strings.ReplaceAll(whole, "\n", "\r\n"))))
	assert.Equal(t, []uint64{12, 345}, r.cached())
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, errInjected }

func TestDumpFails(t *testing.T) {
	r := newRig(t, sized(1))
	assert.ErrorIs(t, r.Dump(failingWriter{}), errInjected)
	require.NoError(t, r.Close())
	assert.ErrorIs(t, r.Dump(io.Discard), ErrClosed)
	assert.ErrorIs(t, r.Prewarm(t.Context(), dumpOf(t)), ErrClosed)
}

// Every release must read this file.
func TestDumpOfFormat1(t *testing.T) {
	sample, err := os.ReadFile("testdata/dump1")
	require.NoError(t, err)
	hottestFirst := []mapping.Tag{tagOf(130), tagOf(1), tagOf(65)}
	for n := range hottestFirst {
		p := newNullPool(t, Config[mapping.Tag]{Frames: n + 1})
		require.NoError(t, p.Prewarm(t.Context(), bytes.NewReader(sample)))
		assert.ElementsMatch(t, hottestFirst[:n+1], slices.Collect(maps.Keys(maps.Collect(p.All()))))
	}

	p := newNullPool(t, Config[mapping.Tag]{Policy: Clock})
	for _, i := range []int{65, 1, 1, 130, 130, 130} {
		require.NoError(t, touch(t.Context(), p, tagOf(i)))
	}
	var dump strings.Builder
	require.NoError(t, p.Dump(&dump))
	assert.Equal(t, string(sample), dump.String())
}

func TestPrewarmAfterAShrinkTakesTheHottest(t *testing.T) {
	r := newRig(t, sized(100))
	require.NoError(t, r.Resize(t.Context(), 10))
	keys := keysFrom(0, 100)
	slices.Reverse(keys)
	require.NoError(t, r.Prewarm(t.Context(), dumpOf(t, keys...)))
	assert.Equal(t, keysFrom(90, 10), r.cached())
}

func TestPrewarmTellsADeadStoreFromAFileThatHasGone(t *testing.T) {
	const size = 1000
	for dead, want := range map[uint64]error{size / 2: nil, 2 * size: errInjected} {
		r := newRig(t, sized(size))
		for k := range dead {
			r.fail(inRead, k, errInjected)
		}
		require.ErrorIs(t, r.Prewarm(t.Context(), dumpOf(t, keysFrom(0, 2*size)...)), want)
		if want == nil {
			assert.Equal(t, keysFrom(dead, size), r.cached())
		} else {
			assert.Less(t, r.store.count(inRead), 2*trialPages)
		}
	}
}

func TestPrewarmKeepsLittleOfALongDumpAndStopsReadingItWhenCancelled(t *testing.T) {
	dump := dumpOf(t, keysFrom(0, 10_000)...).Bytes()
	keys, err := reflog.ReadDump[uint64](t.Context(), bytes.NewReader(dump), 3)
	require.NoError(t, err)
	assert.Equal(t, keysFrom(0, 3), keys)

	ctx, cancel := context.WithCancel(t.Context())
	rest := bytes.NewReader(dump)
	assert.ErrorIs(t, newRig(t, sized(4)).Prewarm(lateContext{ctx, cancel}, rest), context.Canceled)
	assert.Greater(t, rest.Len(), len(dump)/2)
}

func TestPrewarmOnASlowStoreIsNotStoppedByAFileThatHasGone(t *testing.T) {
	const size, gone = 1024, 768
	schedule(t, Config[uint64]{Frames: size}, func(t *testing.T, r *rig) {
		r.before(func(_ context.Context, _ step, k uint64) error {
			if k < gone {
				return errInjected // at once, as an open does
			}
			time.Sleep(time.Millisecond)
			return nil
		})
		var dump bytes.Buffer
		require.NoError(t, reflog.WriteDump(&dump, testPageSize, keysFrom(0, size)))
		require.NoError(t, r.Prewarm(t.Context(), &dump))
		assert.EqualValues(t, size-gone, r.Stats().Cached)
	})
}
