package lwlock

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSizes(t *testing.T) {
	assert.EqualValues(t, CacheLine, unsafe.Sizeof(RWLock{}))
	assert.EqualValues(t, 16, unsafe.Sizeof(Unpadded{}))
}

func TestReadersShareAndWritersDoNot(t *testing.T) {
	var l RWLock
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
	assert.Zero(t, l.state.Load())
}

func TestReleasingAnIdleLockPanics(t *testing.T) {
	assert.Panics(t, new(RWLock).Unlock)
	assert.Panics(t, new(RWLock).RUnlock)
	assert.Panics(t, new(Spin).Unlock)
}

// inTurn starts each function once those before it are parked, and returns the
// order in which they get through.
func inTurn(steps ...func() string) <-chan string {
	order := make(chan string, len(steps))
	for _, step := range steps {
		go func() { order <- step() }()
		synctest.Wait()
	}
	return order
}

func (l *RWLock) read() string  { l.RLock(); return "reader" }
func (l *RWLock) write() string { l.Lock(); return "writer" }

func entered(order <-chan string) (names []string) {
	synctest.Wait()
	for range len(order) {
		names = append(names, <-order)
	}
	return names
}

func TestWritersAndReadersTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l RWLock
		l.Lock()
		order := inTurn(l.read, l.write, l.read)
		l.Unlock()
		assert.Equal(t, []string{"reader", "reader"}, entered(order), "all that waited, ahead of the next writer")

		late := inTurn(l.read)
		l.RUnlock()
		assert.Empty(t, entered(order))
		l.RUnlock()
		assert.Equal(t, []string{"writer"}, entered(order))
		assert.Empty(t, entered(late))
		l.Unlock()
		assert.Len(t, entered(late), 1)
		l.RUnlock()
		assert.Zero(t, l.state.Load())
	})
}

func TestWriterPassesAHeadOnlyUntilThatHasParked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l RWLock
		l.state.Add(waitingWriter) // as if a head were spinning
		l.Lock()
		l.state.Add(^(waitingWriter - 1))

		order := inTurn(l.write)
		go func() {
			l.Unlock()
			l.Lock()
		}()
		assert.Equal(t, []string{"writer"}, entered(order))
		l.Unlock()
		synctest.Wait()
		assert.Equal(t, exclusive, l.state.Load())
	})
}

// Readers that ran on until the writer had a processor would use up a time slice each.
func TestWriterStopsReadersBeforeItIsTheHead(t *testing.T) {
	var l RWLock
	l.head.Lock() // as if the head had yet to be scheduled
	l.RLock()
	var writer sync.WaitGroup
	writer.Go(l.Lock)
	for !l.HasWriter() {
		runtime.Gosched()
	}
	l.RUnlock()
	assert.False(t, l.TryRLock())
	l.head.Unlock()
	writer.Wait()
	assert.Equal(t, exclusive, l.state.Load())
}

func TestNobodyParksAfterTheHolderHasLeft(t *testing.T) {
	var l RWLock
	assert.Nil(t, l.park(readersParked, exclusive|waitingWriters))
	assert.Nil(t, l.park(writerParked, holders))
	assert.Zero(t, l.state.Load())
}

// A real holder leaves while a refused reader's add is still in the state, so the
// wake-up falls to the refused one.
func TestRefusedReaderWakesTheWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l RWLock
		for _, holder := range [][2]func(){{l.RLock, l.RUnlock}, {l.Lock, l.Unlock}} {
			holder[0]()
			order := inTurn(l.write)
			l.state.Add(reader)
			holder[1]()
			assert.Empty(t, entered(order))
			go l.rlockSlow()
			assert.Len(t, entered(order), 1)
			l.Unlock()
			synctest.Wait()
			l.RUnlock()
		}
	})
}

func TestRLockAheadPassesAWaitingWriterAndCanGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l RWLock
		l.RLock()
		order := inTurn(l.write)
		assert.False(t, l.TryRLock())
		require.True(t, l.TryRLockAhead())
		require.NoError(t, l.RLockAhead(t.Context()))
		for range 3 {
			l.RUnlock()
		}
		require.Len(t, entered(order), 1)

		assert.False(t, l.TryRLockAhead())
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, l.RLockAhead(ctx), context.DeadlineExceeded)
		l.Unlock()
		assert.Zero(t, l.state.Load())
		assert.Empty(t, l.waitList().waiters)
	})
}

func TestReaderThatGivesUpAsItIsAdmittedHasTheLock(t *testing.T) {
	var l RWLock
	done := make(chan struct{})
	close(done)
	for range 20 { // The select may go either way.
		l.Lock()
		w := l.park(readersParked, exclusive)
		l.Unlock()
		require.True(t, w.wait(done))
		l.RUnlock()
	}
}

func TestCrowd(t *testing.T) {
	const goroutines, rounds, writeEvery = 16, 2000, 4
	var l RWLock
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
	assert.Zero(t, l.state.Load())
}

func yieldSometimes(i int) {
	if i%37 == 0 {
		runtime.Gosched()
	}
}

func TestMutexesExcludeWhileTheirHolderIsDescheduled(t *testing.T) {
	for _, l := range []sync.Locker{new(Spin), new(Mutex)} {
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
	}
}
