package wal

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
)

// eachInBubble runs a test in which synctest.Wait lets every goroutine go as far
// as it can.
func eachInBubble(t *testing.T, test func(*testing.T, Reservation)) {
	eachReservation(t, func(t *testing.T, r Reservation) {
		synctest.Test(t, func(t *testing.T) { test(t, r) })
	})
}

// stall starts an append, and stops it after it has reserved.
func stall(l *Log, payload string) (s span, resume func() error) {
	a := l.NewAppender()
	lock := a.acquire()
	s = a.reserve(lock, uint32(HeaderSize+len(payload)))
	return s, func() error {
		defer lock.Unlock()
		return l.insert(lock, s, hashPayload([]byte(payload)), []byte(payload))
	}
}

// begin runs f as far as it can go. Its result is in the channel once it ends.
func begin(f func() error) chan error {
	result := make(chan error, 1)
	go func() { result <- f() }()
	synctest.Wait()
	return result
}

func beginFlush(l *Log, upTo Position) chan error {
	return begin(func() error { return l.Flush(upTo) })
}

func beginAppend(l *Log, size int) chan error {
	return begin(func() error {
		_, err := l.NewAppender().Append(make([]byte, size))
		return err
	})
}

func TestFinishedNeverPassesAStalledInserter(t *testing.T) {
	eachInBubble(t, func(t *testing.T, r Reservation) {
		path := logPath(t)
		l := open(t, path, Config{Reservation: r})
		early := appendAll(t, l, []byte("early"))
		stalled, resume := stall(l, "stalled")
		late := appendAll(t, l, texts("late", "later")...)

		flushLate := beginFlush(l, late)
		require.NoError(t, l.Flush(early), "a flush does not wait for a later insertion")
		synctest.Wait()
		assert.Empty(t, flushLate)
		assert.Equal(t, stalled.start, l.insertions.finished.load())
		assert.Len(t, readFile(t, path), int(stalled.start))

		require.NoError(t, resume())
		require.NoError(t, <-flushLate)
		got, _ := scanImage(t, readFile(t, path))
		assert.Equal(t, texts("early", "stalled", "late", "later"), got)
	})
}

// A hookedReserver runs a hook after its next reservation.
type hookedReserver struct {
	reserver
	next chan func()
}

func (r hookedReserver) reserve(size uint32) (span, bool) {
	s, waited := r.reserver.reserve(size)
	select {
	case hook := <-r.next:
		hook()
	default:
	}
	return s, waited
}

func TestFlushWaitsForAnInserterThatHasNotShownItsStart(t *testing.T) {
	eachInBubble(t, func(t *testing.T, r Reservation) {
		l := open(t, logPath(t), Config{Reservation: r})
		hooked, gate := hookedReserver{l.space, make(chan func(), 1)}, make(chan struct{})
		l.space = hooked
		early := appendAll(t, l, []byte("early"))
		require.NoError(t, l.Flush(early))

		hooked.next <- func() { <-gate }
		stalled := beginAppend(l, 10) // Its lock shows a floor below early.
		flush := beginFlush(l, appendAll(t, l, []byte("late")))
		assert.Empty(t, flush)
		assert.Equal(t, early, l.insertions.finished.load())
		close(gate)
		require.NoError(t, errors.Join(<-stalled, <-flush))
	})
}

// A slow watcher brings an old answer after a quicker one has brought a new one.
func TestFinishedNeverMovesBack(t *testing.T) {
	eachInBubble(t, func(t *testing.T, r Reservation) {
		l := open(t, logPath(t), Config{Reservation: r})
		stalled, resume := stall(l, "stalled")
		slow := beginFlush(l, stalled.end)
		late := appendAll(t, l, []byte("late"))

		l.insertions.mu.Lock() // The slow watcher cannot wake.
		resumed := make(chan error)
		go func() { resumed <- resume() }()
		for l.insertions.locks[0].progress.load() != idle {
			runtime.Gosched()
		}
		require.NoError(t, l.Flush(late))
		l.insertions.mu.Unlock()

		require.NoError(t, errors.Join(<-resumed, <-slow))
		assert.Equal(t, late, l.insertions.finished.load())
	})
}

func TestFullRingWaitsForAStalledInserter(t *testing.T) {
	eachInBubble(t, func(t *testing.T, r Reservation) {
		path := logPath(t)
		l := open(t, path, Config{Reservation: r, Buffers: 2, BufferSize: 32})
		_, resume := stall(l, "stalled")
		large := beginAppend(l, 500)
		assert.Empty(t, large)
		require.NoError(t, errors.Join(resume(), <-large, l.Close()))
		got, _ := scanImage(t, readFile(t, path))
		assert.Equal(t, [][]byte{[]byte("stalled"), make([]byte, 500)}, got)
	})
}

// openGated opens a log each of whose syncs waits to be sent its result.
func openGated(t *testing.T, c Config) (*Log, chan error) {
	var gate chan error
	hook := func(call disk.Call) error {
		if call.Op == disk.OpSync && gate != nil {
			return <-gate
		}
		return nil
	}
	l := openOn(t, disk.FS{Hook: hook}, logPath(t), c)
	gate = make(chan error)
	t.Cleanup(func() { close(gate) })
	return l, gate
}

func TestOneSyncServesAllWhoWait(t *testing.T) {
	eachInBubble(t, func(t *testing.T, r Reservation) {
		l, gate := openGated(t, Config{Reservation: r, Buffers: 2, BufferSize: 32})
		first := beginFlush(l, appendAll(t, l, []byte("first")))
		var others []chan error
		for range 20 { // These lap the ring, and so are written during the sync.
			others = append(others, beginFlush(l, appendAll(t, l, []byte("other"))))
		}
		gate <- nil
		require.NoError(t, <-first)
		synctest.Wait()
		for _, other := range others {
			assert.Empty(t, other, "a sync covers only what was written before it")
		}
		gate <- nil
		for _, other := range others {
			require.NoError(t, <-other)
		}
	})
}

var errInjected = errors.New("injected")

func TestFailedSyncReachesAllWhoWait(t *testing.T) {
	eachInBubble(t, func(t *testing.T, r Reservation) {
		l, gate := openGated(t, Config{Reservation: r})
		end := appendAll(t, l, []byte("record"))
		first, second := beginFlush(l, end), beginFlush(l, end)
		gate <- errInjected
		assert.ErrorIs(t, <-first, errInjected)
		assert.ErrorIs(t, <-second, errInjected)
	})
}

// failOnce returns a file system that fails one call after each time it is armed.
func failOnce(op disk.Op, fault error) (fs disk.FS, armed *atomic.Bool) {
	armed = new(atomic.Bool)
	return disk.FS{Hook: func(c disk.Call) error {
		if c.Op == op && armed.Swap(false) {
			return fault
		}
		return nil
	}}, armed
}

func TestFailureIsRemembered(t *testing.T) {
	for op, fault := range map[disk.Op]error{
		disk.OpWrite: disk.Partial{N: 5, Err: errInjected},
		disk.OpSync:  errInjected,
	} {
		fs, armed := failOnce(op, fault)
		path := logPath(t)
		l := openOn(t, fs, path, Config{})
		safe := appendAll(t, l, []byte("safe"))
		require.NoError(t, l.Flush(safe))
		armed.Store(true)
		end := appendAll(t, l, []byte("unsure"))

		require.ErrorIs(t, l.Flush(end), errInjected)
		_, err := l.NewAppender().Append(nil)
		for _, err := range []error{err, l.Flush(end), l.Flush(safe), l.Close(), l.Flush(end)} {
			assert.ErrorIs(t, err, errInjected, op)
		}
		got, _ := scanImage(t, readFile(t, path))
		assert.Equal(t, "safe", string(got[0]))
	}
}

// Whether the log fails or closes under many appenders, everybody returns, and what was
// promised is in the file.
func TestAppendersOutliveTheLog(t *testing.T) {
	eachReservation(t, func(t *testing.T, r Reservation) {
		for _, want := range []error{disk.ErrNoSpace, ErrClosed} {
			fs, armed := failOnce(disk.OpWrite, want)
			path := logPath(t)
			l := openOn(t, fs, path, Config{Reservation: r, Links: minLinks, Buffers: 4, BufferSize: 64})
			var appended, flushed atomicPosition
			var started, running sync.WaitGroup
			started.Add(32)
			for range 32 {
				running.Go(func() {
					a, start := l.NewAppender(), sync.OnceFunc(started.Done)
					for {
						end, err := a.Append(make([]byte, 90))
						if start(); err == nil {
							appended.raise(end)
							err = l.Flush(end)
						}
						if err != nil {
							assert.ErrorIs(t, err, want)
							return
						}
						flushed.raise(end)
					}
				})
			}
			started.Wait()
			promised := &flushed
			if errors.Is(want, ErrClosed) {
				require.NoError(t, l.Close())
				promised = &appended
			}
			armed.Store(true)
			running.Wait()
			_, tail := scanImage(t, readFile(t, path))
			assert.GreaterOrEqual(t, tail.End, promised.load())
			assert.Contains(t, []Damage{Intact, CutShort}, tail.Damage, "no hole was written")
		}
	})
}

func TestCloseWaitsForAppends(t *testing.T) {
	path := logPath(t)
	l := open(t, path, Config{Locks: 2})
	l.NewAppender()
	_, resume := stall(l, "stalled") // under the second lock
	closed := make(chan error)
	go func() { closed <- l.Close() }()
	for first := &l.insertions.locks[0]; first.TryLock(); runtime.Gosched() {
		first.Unlock()
	}
	require.NoError(t, errors.Join(resume(), <-closed))
	got, _ := scanImage(t, readFile(t, path))
	assert.Equal(t, texts("stalled"), got)
	assert.ErrorIs(t, l.Close(), ErrClosed)
}

func TestFlushPastTheEnd(t *testing.T) {
	l := open(t, logPath(t), Config{})
	end := appendAll(t, l, []byte("hi"))
	require.ErrorContains(t, l.Flush(end+1), "up to 27; the log ends at 26")
	require.NoError(t, l.Flush(end))
}

// What a file has done before it panics is unknown, so the log must end, and
// must not leave others waiting for the append that was cut off.
func TestPanickingFileEndsTheLog(t *testing.T) {
	for _, op := range []disk.Op{disk.OpWrite, disk.OpSync} {
		armed := false
		l, _, err := Open(disk.FS{Hook: func(c disk.Call) error {
			if armed && c.Op == op {
				armed = false
				panic("boom")
			}
			return nil
		}}, logPath(t), Config{Locks: 1, Buffers: 2, BufferSize: 32})
		require.NoError(t, err)
		armed = true
		require.PanicsWithValue(t, "boom", func() { _ = l.Flush(appendAll(t, l, make([]byte, 500))) })

		lock := &l.insertions.locks[0]
		require.Equal(t, idle, lock.progress.load(), op)
		require.True(t, lock.TryLock(), op)
		lock.Unlock()
		assert.ErrorContains(t, l.Flush(l.End()), "panicked", op)
		assert.ErrorContains(t, l.Close(), "panicked", op)
	}
}
