package background

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestForEachSpreadsOutOnceACallIsSlow(t *testing.T) {
	const items, workers = 9, 4
	for latency, rounds := range map[time.Duration]time.Duration{time.Microsecond: items, time.Millisecond: 1 + (items-1)/workers} {
		synctest.Test(t, func(t *testing.T) {
			var slow Slowness
			start := time.Now()
			ForEach(t.Context(), make([]int, items), workers, &slow, func(int) {
				defer slow.Observe(time.Now(), 8192)
				time.Sleep(latency)
			})
			assert.Equal(t, rounds*latency, time.Since(start))
		})
	}
}

func TestForEachEndsAsItsCallDid(t *testing.T) {
	items := []int{1, 2, 3}
	assert.PanicsWithValue(t, "bad", func() { ForEach(t.Context(), items, 2, nil, func(int) { panic("bad") }) })
	var returned atomic.Bool
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		ForEach(t.Context(), items, 2, nil, func(int) { runtime.Goexit() })
		returned.Store(true)
	}()
	<-ended
	assert.False(t, returned.Load())
}
