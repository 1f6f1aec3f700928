package clog

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/slrucore"
)

const perSegment = perPage * slrucore.SegmentPages

func open(t *testing.T, config slrucore.Config, next XID) *Log {
	t.Helper()
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	l, err := Open(config, next)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	return l
}

func begin(t *testing.T, l *Log) XID {
	t.Helper()
	x, err := l.Begin()
	require.NoError(t, err)
	return x
}

func status(t *testing.T, l *Log, x XID) Status {
	t.Helper()
	s, err := l.Status(x)
	require.NoError(t, err)
	return s
}

// beginAt skips to x, which starts a page, and gives it out.
func beginAt(t *testing.T, l *Log, x XID) XID {
	t.Helper()
	l.next = x
	return begin(t, l)
}

func TestTwoBitsATransactionLowestFirst(t *testing.T) {
	config := slrucore.Config{Dir: t.TempDir()}
	l := open(t, config, FirstXID)
	for _, s := range []Status{Committed, Aborted, SubCommitted, Committed} {
		require.NoError(t, l.Set(begin(t, l), s))
	}
	require.NoError(t, l.Flush())
	file, err := os.ReadFile(filepath.Join(config.Dir, "0000"))
	require.NoError(t, err)
	assert.Equal(t, []byte{0b01_00_00_00, 0b00_01_11_10, 0}, file[:3])
	require.NoError(t, l.Close())

	l = open(t, config, 7)
	assert.Equal(t, InProgress, status(t, l, begin(t, l)))
	assert.Equal(t, Aborted, status(t, l, 4), "resuming in the middle of a page keeps it")
}

func TestRefusals(t *testing.T) {
	_, err := Open(slrucore.Config{Dir: t.TempDir()}, 0)
	require.ErrorContains(t, err, "transaction 0 is reserved; numbers start at 3")

	l := open(t, slrucore.Config{}, FirstXID)
	x := begin(t, l)
	_, err = l.Status(2)
	for _, err := range []error{err, l.Set(2, Committed), l.Truncate(2)} {
		require.ErrorContains(t, err, "transaction 2 is reserved")
	}
	require.ErrorContains(t, l.Set(x, InProgress), "cannot become in progress")
	require.ErrorContains(t, l.Set(x, 4), "cannot become Status(4)")
	require.ErrorIs(t, l.Set(perPage, Committed), slrucore.ErrNoPage)

	for _, s := range []Status{SubCommitted, Committed, Committed} {
		require.NoError(t, l.Set(x, s))
	}
	require.ErrorContains(t, l.Set(x, Aborted), "transaction 3 is committed, and cannot become aborted")
	assert.Equal(t, Committed, status(t, l, x))
}

func TestWraparound(t *testing.T) {
	l := open(t, slrucore.Config{}, FirstXID)
	old := beginAt(t, l, math.MaxUint32-2*perSegment+1)
	beginAt(t, l, math.MaxUint32-perPage+1)
	l.next = math.MaxUint32
	last, first := begin(t, l), begin(t, l)
	assert.Equal(t, FirstXID, first)
	for _, x := range []XID{old, last, first} {
		require.NoError(t, l.Set(x, Committed))
	}
	require.NoError(t, l.Flush())

	require.NoError(t, l.Truncate(last))
	_, err := l.Status(old)
	require.ErrorIs(t, err, slrucore.ErrNoPage)
	assert.Equal(t, Committed, status(t, l, last))
	require.NoError(t, l.Truncate(first))
	_, err = l.Status(last)
	require.ErrorIs(t, err, slrucore.ErrNoPage)
	assert.Equal(t, Committed, status(t, l, first))
}

func TestTruncateSparesTheNewestOfAFullLog(t *testing.T) {
	for _, oldestPage := range []XID{32, 48, 63} {
		l := open(t, slrucore.Config{}, FirstXID)
		// The oldest is late in its page, so the newest may be half a circle on.
		oldest := beginAt(t, l, oldestPage*perPage) + 100
		newest := beginAt(t, l, oldestPage*perPage+1<<31)
		require.NoError(t, l.Set(newest, Committed))
		require.NoError(t, l.Flush())
		require.NoError(t, l.Truncate(oldest))
		assert.Equal(t, Committed, status(t, l, newest))
	}
}

// awaitGroup returns once the group that is forming has n members.
func awaitGroup(l *Log, n int) {
	for ; ; runtime.Gosched() {
		size := 0
		for m := l.waiting.Load(); m != nil; m = m.earlier {
			size++
		}
		if size == n {
			return
		}
	}
}

func TestLeaderAppliesTheGroupAcrossBanks(t *testing.T) {
	l := open(t, slrucore.Config{Buffers: 48}, FirstXID)
	a, b, done := begin(t, l), begin(t, l), begin(t, l)
	elsewhere, missing := beginAt(t, l, perPage), XID(3*perPage)
	require.NoError(t, l.Set(done, Aborted))

	bank0, bank1 := l.cache.Cursor(), l.cache.Cursor()
	bank0.Lock(0)
	bank1.Lock(1)
	var setters sync.WaitGroup
	xids := []XID{a, elsewhere, b, missing, done}
	errs := make([]error, len(xids))
	for i, x := range xids {
		setters.Go(func() { errs[i] = l.Set(x, Committed) })
		awaitGroup(l, i+1)
	}

	// The leader must let go of bank 0 while it waits for bank 1.
	bank0.Release()
	awaitGroup(l, 0)
	assert.Equal(t, Committed, status(t, l, a))
	assert.Equal(t, Committed, status(t, l, b))
	bank1.Release()
	setters.Wait()

	assert.Equal(t, Committed, status(t, l, elsewhere))
	assert.Equal(t, []error{nil, nil, nil}, errs[:3])
	require.ErrorIs(t, errs[3], slrucore.ErrNoPage)
	require.ErrorContains(t, errs[4], "is aborted")
}

func TestConcurrentTransactions(t *testing.T) {
	const workers, each = 8, 5000
	config := slrucore.Config{Dir: t.TempDir(), Buffers: 4, BankSize: 2}
	l := open(t, config, FirstXID)
	outcome := func(x XID) Status { return Committed + Status(x%7%2) }
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for i := range each {
				x, err := l.Begin()
				if err == nil {
					err = l.Set(x, outcome(x))
				}
				if s, _ := l.Status(x); err != nil || s != outcome(x) {
					t.Errorf("transaction %d is %v: %v", x, s, err)
					return
				}
				if i%50 == 0 { // a slow reader, behind which groups form
					assert.NoError(t, l.cache.View(x.Page(), func([]byte) { runtime.Gosched() }))
				}
			}
		})
	}
	running.Wait()
	require.NoError(t, l.Close())

	l = open(t, config, FirstXID+workers*each)
	for x := FirstXID; x < l.next; x++ {
		if s, err := l.Status(x); s != outcome(x) {
			t.Fatalf("transaction %d is %v after reopening: %v", x, s, err)
		}
	}
}

// The page reached its file with statuses of transactions that the caller's own
// log had not, so after the crash their numbers are given out again.
func TestNumbersGivenOutAgainStartInProgress(t *testing.T) {
	const last = 20
	for next := FirstXID + 1; next < 9; next++ {
		config := slrucore.Config{Dir: t.TempDir()}
		l := open(t, config, FirstXID)
		for l.next <= last {
			require.NoError(t, l.Set(begin(t, l), Committed))
		}
		require.NoError(t, l.Close())

		l = open(t, config, next)
		for l.next <= last {
			x := begin(t, l)
			require.Equal(t, InProgress, status(t, l, x), "transaction %d", x)
			require.NoError(t, l.Set(x, Aborted))
		}
		assert.Equal(t, Committed, status(t, l, next-1))
		assert.Equal(t, Aborted, status(t, l, next))
	}
}

func TestNoNumberIsGivenOutOnAMissingPage(t *testing.T) {
	_, err := open(t, slrucore.Config{}, 100).Begin()
	require.ErrorIs(t, err, slrucore.ErrNoPage)
	assert.EqualValues(t, 100, begin(t, open(t, slrucore.Config{Recovery: true}, 100)))
}
