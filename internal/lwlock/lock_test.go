package lwlock

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type locker interface {
	sync.Locker
	TryLock() bool
	RLock()
	RUnlock()
	TryRLock() bool
}

// A subject is a lock with its insides.
type subject struct {
	locker
	word  word
	queue *queue
}

func newSubject() subject {
	l := new(RWLock)
	return subject{l, &l.state, &l.queue}
}

// await returns once the flag is raised.
func (l subject) await(flag uint32) {
	for l.word.Load()&flag == 0 {
		runtime.Gosched()
	}
}

func (l subject) take(m mode) (release func()) {
	if m == reading {
		l.RLock()
		return l.RUnlock
	}
	l.Lock()
	return l.Unlock
}

func TestSizes(t *testing.T) {
	assert.EqualValues(t, CacheLine, unsafe.Sizeof(RWLock{}))
	assert.EqualValues(t, 20, unsafe.Sizeof(Unpadded{}))
}

func TestReadersShareAndWritersDoNot(t *testing.T) {
	l := newSubject()
	l.RLock()
	require.True(t, l.TryRLock())
	assert.False(t, l.TryLock())
	l.RUnlock()
	assert.False(t, l.TryLock())
	l.RUnlock()
	require.True(t, l.TryLock())
	assert.False(t, l.TryLock())
	assert.False(t, l.TryRLock())
	l.Unlock()
	assert.Zero(t, l.word.Load())
}

func TestReleasingAnIdleLockPanics(t *testing.T) {
	assert.Panics(t, new(RWLock).Unlock)
	assert.Panics(t, new(RWLock).RUnlock)
	assert.Panics(t, new(Spin).Unlock)
}

// A hookedWord runs a hook before each change.
type hookedWord struct {
	word
	before func(next uint32)
}

func (w hookedWord) CompareAndSwap(old, next uint32) bool {
	w.before(next)
	return w.word.CompareAndSwap(old, next)
}

func (w hookedWord) Add(delta uint32) uint32 {
	w.before(w.Load() + delta)
	return w.word.Add(delta)
}

var conflictingModes = [][2]mode{{writing, writing}, {writing, reading}, {reading, writing}}

// The holder leaves after the head has seen it, and before the head raises a flag.
func TestReleaseJustBeforeTheHeadSleeps(t *testing.T) {
	l := newSubject()
	for _, flag := range []uint32{waiting, sleeping} {
		for _, modes := range conflictingModes {
			release := sync.OnceFunc(l.take(modes[0]))
			l.queue.acquire(hookedWord{l.word, func(next uint32) {
				if next&flag != 0 {
					release()
				}
			}}, modes[1])
			require.True(t, l.word.CompareAndSwap(modes[1].claim, 0))
		}
	}
}

func TestReleaseWakesTheHead(t *testing.T) {
	l := newSubject()
	for _, modes := range conflictingModes {
		release := l.take(modes[0])
		var head sync.WaitGroup
		head.Go(func() { l.take(modes[1])() })
		l.await(sleeping)
		release()
		head.Wait()
		assert.Zero(t, l.word.Load())
	}
}

// The last real reader leaves while a refused reader's add is still in the
// word, so the wake-up falls to the refused one.
func TestRefusedReaderWakesTheWriter(t *testing.T) {
	var l RWLock
	l.RLock()
	wrote := false
	var writer sync.WaitGroup
	writer.Go(func() {
		l.Lock()
		wrote = true
		l.Unlock()
	})
	subject{word: &l.state}.await(sleeping)
	l.state.Add(reader)
	l.RUnlock()
	require.Equal(t, waiting|sleeping|reader, l.state.Load())
	l.rlockSlow()
	assert.True(t, wrote)
	writer.Wait()
}

func TestWaitingWriterPrecedesLaterArrivals(t *testing.T) {
	l := newSubject()
	for _, m := range []mode{reading, writing} {
		release := l.take(m)
		wrote := false
		var all sync.WaitGroup
		all.Go(func() {
			defer l.take(writing)()
			wrote = true
		})
		l.await(waiting)
		assert.False(t, l.TryRLock())
		arrive := func() {
			defer l.take(m)()
			assert.True(t, wrote)
		}
		for range 4 {
			all.Go(arrive)
		}
		release()
		arrive() // A running goroutine has the best chance to overtake.
		all.Wait()
	}
}

func TestCrowd(t *testing.T) {
	const goroutines, rounds, writeEvery = 16, 2000, 4
	l := newSubject()
	var a, b int
	var torn atomic.Bool
	var crowd sync.WaitGroup
	for g := range goroutines {
		crowd.Go(func() {
			for i := range rounds {
				try := g%2 == 0
				if i%writeEvery == 0 {
					if !try || !l.TryLock() {
						l.Lock()
					}
					a++
					yieldSometimes(i)
					b++
					l.Unlock()
					continue
				}
				if !try || !l.TryRLock() {
					l.RLock()
				}
				yieldSometimes(i)
				if a != b {
					torn.Store(true)
				}
				l.RUnlock()
			}
		})
	}
	crowd.Wait()
	assert.False(t, torn.Load())
	assert.Equal(t, goroutines*rounds/writeEvery, a)
	assert.Zero(t, l.word.Load())
}

func yieldSometimes(i int) {
	if i%37 == 0 {
		runtime.Gosched()
	}
}

func TestSpinExcludesWhileItsHolderIsDescheduled(t *testing.T) {
	var l Spin
	var crowd sync.WaitGroup
	count := 0
	for range 8 {
		crowd.Go(func() {
			for i := range 1000 {
				l.Lock()
				seen := count
				yieldSometimes(i)
				count = seen + 1
				l.Unlock()
			}
		})
	}
	crowd.Wait()
	assert.Equal(t, 8000, count)
	assert.True(t, l.TryLock())
	assert.False(t, l.TryLock())
}

// Readers come and go so fast that the word has changed at every
// compare-and-swap. A head that needed one to shut them out would never get in,
// and nor would those behind it.
func TestChurningReadersCannotStarveTheHead(t *testing.T) {
	l := newSubject()
	for _, m := range []mode{writing, reading} {
		inside, swaps := 0, 0
		l.queue.acquire(hookedWord{l.word, func(uint32) {
			swaps++
			require.Less(t, swaps, 100, "the head starves")
			if inside > 0 {
				l.RUnlock()
				inside--
			} else if l.TryRLock() {
				inside++
			}
		}}, m)
		require.True(t, l.word.CompareAndSwap(m.claim, 0))
	}
}

func TestTryRLockAheadPassesAWaiterAndNoWriter(t *testing.T) {
	var l Unpadded
	l.RLock()
	locked := make(chan struct{})
	go func() {
		l.Lock()
		close(locked)
	}()
	for l.state.Load()&sleeping == 0 {
		runtime.Gosched()
	}
	assert.False(t, l.TryRLock())
	assert.True(t, l.TryRLockAhead())
	l.RUnlock()
	l.RUnlock()
	<-locked
	assert.False(t, l.TryRLockAhead())
}
