package clog

import (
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

func open(t *testing.T, config slrucore.Config) *Log {
	t.Helper()
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	cache, err := slrucore.Open(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cache.Close()) })
	return New(cache)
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
	l := open(t, config)
	for _, s := range []Status{Committed, Aborted, InProgress, Committed} {
		require.NoError(t, l.Set(begin(t, l), s))
	}
	require.NoError(t, l.cache.Flush())
	file, err := os.ReadFile(filepath.Join(config.Dir, "0000"))
	require.NoError(t, err)
	assert.Equal(t, []byte{0b01_00_00_00, 0b00_01_00_10, 0}, file[:3])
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
	l := open(t, slrucore.Config{Buffers: 48})
	a, b := begin(t, l), begin(t, l)
	elsewhere, missing := beginAt(t, l, perPage), XID(3*perPage)

	bank0, bank1 := l.cache.Cursor(), l.cache.Cursor()
	bank0.Lock(0)
	bank1.Lock(1)
	var setters sync.WaitGroup
	xids := []XID{a, elsewhere, b, missing}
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
	assert.Equal(t, Stats{Begun: int64(elsewhere + 1 - FirstXID), Groups: 1, Grouped: 4, OtherPage: 2}, l.Stats())
}

func TestConcurrentTransactions(t *testing.T) {
	const workers, each = 8, 5000
	config := slrucore.Config{Dir: t.TempDir(), Buffers: 4, BankSize: 2}
	l := open(t, config)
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
	require.NoError(t, l.cache.Close())

	l = open(t, config)
	for x := FirstXID; x < FirstXID+workers*each; x++ {
		if s, err := l.Status(x); s != outcome(x) {
			t.Fatalf("transaction %d is %v after reopening: %v", x, s, err)
		}
	}
}
