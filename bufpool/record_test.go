package bufpool

import (
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRecordHasEachReferenceOnce(t *testing.T) {
	schedule(t, sized(8), func(t *testing.T, r *rig) {
		r.read(9)
		var out strings.Builder
		stop := r.Record(&out)
		assert.ErrorContains(t, r.Record(new(strings.Builder))(), "another recording")
		for range 3 {
			r.view(1)
		}
		r.read(1)
		r.startCreate(2, 1).returns(nil)
		ring := r.ring(0)
		require.NoError(t, ring.View(t.Context(), 3, func([]byte) error { return nil }))
		r.Prefetch(t.Context(), 4)
		synctest.Wait()
		r.startDrop(1).returns(nil)
		require.NoError(t, stop())
		r.read(5)
		require.NoError(t, stop())
		_, lines, _ := strings.Cut(out.String(), "\n")
		assert.Equal(t, "get 1\nget 1\nget 1\nget 1\ncreate 2\nring-get 3\nprefetch 4\ndrop 1\n", lines)
	})
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, errInjected }

func TestFailingWriterEndsOnlyTheRecording(t *testing.T) {
	p := newNullPool(t, Config[uint64]{Frames: 4, PageSize: 8})
	stop := p.Record(brokenWriter{})
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		require.NoError(t, touch(t.Context(), p, random.Uint64()))
	}
	assert.Nil(t, p.recorder.Load())
	assert.ErrorIs(t, stop(), errInjected)
	assert.ErrorContains(t, p.Record(nil)(), "no writer")
}
