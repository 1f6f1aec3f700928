package wal

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lwlock"
)

func TestAppendersOnATinyTableAndRing(t *testing.T) {
	const appenders, each = 64, 20
	eachReservation(t, func(t *testing.T, r Reservation) {
		for _, locks := range []int{1, 8, 64, 128} {
			var f memoryFile
			l, err := New(&f, Config{
				Reservation: r, Locks: locks, ExtraAttempts: locks / 64, Links: minLinks, Buffers: 2, BufferSize: 32,
			})
			require.NoError(t, err)
			var sent sync.Map // by end
			var running sync.WaitGroup
			for g := range uint64(appenders) {
				running.Go(func() {
					a := l.NewAppender()
					for i, p := range randomPayloads(g, each, 150) {
						end, err := a.Append(p)
						assert.NoError(t, err)
						sent.Store(end, p)
						if i%8 == 0 {
							assert.NoError(t, l.Flush(end))
							assert.GreaterOrEqual(t, l.durable.load(), end)
						}
					}
					assert.EqualValues(t, each, a.Stats().Appends)
				})
			}
			running.Wait()
			require.NoError(t, l.Close())

			records := 0
			tail, err := Scan(bytes.NewReader(f.bytes), func(r Record) error {
				records++
				if p, ok := sent.Load(r.End); !ok || !bytes.Equal(p.([]byte), r.Payload) {
					return fmt.Errorf("nobody appended the record at %d", r.Start)
				}
				return nil
			})
			require.NoError(t, err)
			assert.Equal(t, Intact, tail.Damage)
			assert.Equal(t, appenders*each, records)
		}
	})
}

func TestEveryConfigGivesTheSameBytes(t *testing.T) {
	payloads := randomPayloads(1, 300, 200)
	want := image(t, Config{}, payloads...)
	got, _ := scanImage(t, want)
	require.Equal(t, payloads, got)
	eachReservation(t, func(t *testing.T, r Reservation) {
		for _, c := range []Config{{}, {Buffers: 1, BufferSize: 1}, {Locks: 3, Links: 2, Buffers: 4, BufferSize: 64}} {
			c.Reservation = r
			assert.Equal(t, want, image(t, c, payloads...))
		}
	})
}

func TestFormatNeverChanges(t *testing.T) {
	assert.Equal(t, "6275666d61705701"+
		"12000000"+"f23826ea"+"0000000000000000"+"6869"+
		"10000000"+"83e9d851"+"0800000000000000",
		hex.EncodeToString(image(t, Config{}, texts("hi", "")...)))
}

func TestLargestPayload(t *testing.T) {
	var f memoryFile
	l, err := New(&f, Config{Reservation: LockFree})
	require.NoError(t, err)
	huge := bytes.Repeat([]byte{7}, MaxPayload+1)
	_, err = l.NewAppender().Append(huge)
	require.ErrorContains(t, err, "16777217 bytes is too large; the most is 16777216")

	appendAll(t, l, huge[1:], []byte("after"))
	require.NoError(t, l.Close())
	got, _ := scanImage(t, f.bytes)
	require.Len(t, got, 2)
	assert.True(t, bytes.Equal(huge[1:], got[0]))
}

func TestAppendAllocatesNothing(t *testing.T) {
	eachReservation(t, func(t *testing.T, r Reservation) {
		l, err := New(Discard{}, Config{Reservation: r, Buffers: 2, BufferSize: 256})
		require.NoError(t, err)
		a := l.NewAppender()
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			for range 20 { // several laps of the ring
				var onStack [100]byte
				_, err = a.Append(onStack[:])
			}
		}))
		require.NoError(t, err)
	})
}

func TestExtraAttemptsFindAFreeLock(t *testing.T) {
	l, err := New(Discard{}, Config{Locks: 4, ExtraAttempts: 2})
	require.NoError(t, err)
	locks := l.insertions.locks
	locks[0].Lock()
	locks[1].Lock()
	a := l.NewAppender()
	assert.Same(t, &locks[2], a.acquire())
	locks[2].Unlock()
	locks[0].Unlock()
	assert.Same(t, &locks[2], a.acquire(), "it stays with the lock that was free")
	assert.Zero(t, a.Stats().LockWaits)
}

func TestHottestLock(t *testing.T) {
	l, err := New(Discard{}, Config{Locks: 2})
	require.NoError(t, err)
	for _, appends := range []int{2, 4, 3} { // under locks 0, 1 and 0
		appendAll(t, l, make([][]byte, appends)...)
	}
	assert.EqualValues(t, 5, l.HottestLock())
}

func TestInsertionLockFillsALine(t *testing.T) {
	assert.EqualValues(t, lwlock.CacheLine, unsafe.Sizeof(insertionLock{}))
}

func TestBadConfig(t *testing.T) {
	for want, c := range map[string]Config{
		"Reservation is 3; it must be from 0 to 2":                       {Reservation: 3},
		"Locks is -1; it must be from 1 to 1024":                         {Locks: -1},
		"ExtraAttempts is 8; it must be from 0 to 7":                     {ExtraAttempts: 8},
		"Links is 1; it must be a power of two from 2 to 65536":          {Links: 1},
		"Buffers is 262144; it must be a power of two from 1 to 131072":  {Buffers: 1 << 18},
		"BufferSize is 1000; it must be a power of two from 1 to 107374": {BufferSize: 1000},
	} {
		_, err := New(Discard{}, c)
		assert.ErrorContains(t, err, want)
	}
}
