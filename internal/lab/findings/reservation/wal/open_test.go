package wal

import (
	"errors"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
)

// Open recovers the log at path, which it creates if need be, and returns the tail
// that it found. No finding needs that: it lets the tests show that the log survives
// a crash.
func Open(fs disk.FS, path string, c Config) (*Log, Tail, error) {
	c, err := c.resolve()
	if err != nil {
		return nil, Tail{}, err
	}
	f, err := fs.OpenFile(path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, Tail{}, err
	}
	t, err := repair(f)
	if err != nil {
		return nil, Tail{}, errors.Join(err, f.Close())
	}
	return newLog(f, c, t), t, nil
}

// repair makes a file end, durably, with its last good record.
//
// Whole records may lie beyond a torn one. If a new record as long as the torn
// one took its place, they would fit the chain again. So the cut must be synced
// before anything is appended.
func repair(f *disk.File) (Tail, error) {
	size, err := f.Size()
	if err != nil {
		return Tail{}, err
	}
	t, err := Scan(io.NewSectionReader(f, 0, size), func(Record) error { return nil })
	switch {
	case err != nil:
		return t, err
	case size <= int64(First):
		return Tail{End: First}, writeMagic(f)
	case t.Damage != Intact:
		if err := f.Truncate(int64(t.End)); err != nil {
			return t, err
		}
	}
	return t, f.Sync()
}

func fileWith(t *testing.T, contents []byte) string {
	path := logPath(t)
	require.NoError(t, os.WriteFile(path, contents, 0o600))
	return path
}

func TestReopenAfterEveryCut(t *testing.T) {
	payloads := texts("one", "two")
	file := image(t, Config{}, payloads...)
	for n := range len(file) + 1 {
		path := fileWith(t, file[:n])
		l := open(t, path, Config{Reservation: Reservation(n % len(reservationNames)), Buffers: 2, BufferSize: 8})
		appendAll(t, l, []byte("new"))
		require.NoError(t, l.Close())
		count, _ := wholeRecords(payloads, n)
		want := slices.Concat(payloads[:count], texts("new"))
		require.Equal(t, image(t, Config{}, want...), readFile(t, path))
	}
}

// The disk kept a later record and lost an earlier one. The same record is then
// appended again, after which the later one would fit the chain.
func TestRecordsBeyondATearStayDead(t *testing.T) {
	file := image(t, Config{}, texts("kept", "torn", "dead")...)
	const second = First + HeaderSize + 4
	file[second+HeaderSize] = 0
	path := fileWith(t, file)

	var calls []disk.Op
	l, tail, err := Open(disk.FS{Hook: func(c disk.Call) error {
		if c.Path == path && c.Op != disk.OpRead {
			calls = append(calls, c.Op)
		}
		return nil
	}}, path, Config{})
	require.NoError(t, err)
	assert.Equal(t, Tail{Last: First, End: second, Damage: BadChecksum}, tail)
	assert.Equal(t, []disk.Op{disk.OpCreate, disk.OpTruncate, disk.OpSync}, calls, "the cut is durable first")

	appendAll(t, l, []byte("torn"))
	require.NoError(t, l.Close())
	got, _ := scanImage(t, readFile(t, path))
	assert.Equal(t, texts("kept", "torn"), got)
}

func TestOpenLeavesOtherFilesAlone(t *testing.T) {
	for _, contents := range []string{"hi", "somebody's only copy", "bufmapW\x02", string(make([]byte, 100))} {
		path := fileWith(t, []byte(contents))
		_, _, err := Open(disk.FS{}, path, Config{})
		assert.ErrorIs(t, err, ErrNotLog)
		assert.Equal(t, contents, string(readFile(t, path)))
	}
}
