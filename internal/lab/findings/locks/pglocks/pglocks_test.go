package pglocks

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lwlock"
)

type locker interface {
	sync.Locker
	RLock()
	RUnlock()
	TryRLock() bool
}

func eachLock(t *testing.T, test func(*testing.T, locker)) {
	t.Run("cas", func(t *testing.T) { test(t, new(CASLock)) })
	t.Run("guarded", func(t *testing.T) { test(t, new(GuardedLock)) })
}

func TestALockFillsACacheLine(t *testing.T) {
	assert.EqualValues(t, lwlock.CacheLine, unsafe.Sizeof(CASLock{}))
	assert.EqualValues(t, lwlock.CacheLine, unsafe.Sizeof(GuardedLock{}))
}

func TestReadersShareAndAWriterShutsThemOut(t *testing.T) {
	eachLock(t, func(t *testing.T, l locker) {
		l.RLock()
		require.True(t, l.TryRLock())
		l.RUnlock()
		l.RUnlock()
		l.Lock()
		assert.False(t, l.TryRLock())
		l.Unlock()
		assert.True(t, l.TryRLock())
	})
}

func TestNoReaderSeesHalfAWrite(t *testing.T) {
	const writers, rounds = 4, 500
	eachLock(t, func(t *testing.T, l locker) {
		var first, second int
		var torn atomic.Bool
		var all sync.WaitGroup
		for range writers {
			all.Go(func() {
				for range rounds {
					l.Lock()
					first++
					runtime.Gosched()
					second++
					l.Unlock()
				}
			})
			all.Go(func() {
				for range rounds {
					l.RLock()
					seen := first
					runtime.Gosched()
					if seen != second {
						torn.Store(true)
					}
					l.RUnlock()
				}
			})
		}
		all.Wait()
		assert.False(t, torn.Load())
		assert.Equal(t, writers*rounds, second)
	})
}
