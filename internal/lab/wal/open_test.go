package wal

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
)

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
	l, tail, err := Open(path, Config{FS: disk.FS{Hook: func(c disk.Call) error {
		if c.Path == path && c.Op != disk.OpRead {
			calls = append(calls, c.Op)
		}
		return nil
	}}})
	require.NoError(t, err)
	assert.Equal(t, Tail{Last: First, End: second, Damage: BadChecksum}, tail)
	assert.Equal(t, []disk.Op{disk.OpCreate, disk.OpTruncate, disk.OpSync}, calls, "the cut is durable first")

	appendAll(t, l, []byte("torn"))
	require.NoError(t, l.Close())
	got, _ := scanImage(t, readFile(t, path))
	assert.Equal(t, texts("kept", "torn"), got)
}

func TestOpenMakesALogDurable(t *testing.T) {
	for _, path := range []string{
		filepath.Join(t.TempDir(), "new", "log"),
		fileWith(t, make([]byte, len(magic))),            // Its size was synced, and its magic lost.
		fileWith(t, image(t, Config{}, texts("one")...)), // Its writer may never have synced.
	} {
		var calls []disk.Call
		open(t, path, Config{FS: disk.FS{Hook: func(c disk.Call) error {
			calls = append(calls, c)
			return nil
		}}})
		assert.Equal(t, []disk.Call{
			{Op: disk.OpSync, Path: path}, {Op: disk.OpSyncDir, Path: filepath.Dir(path)},
		}, calls[len(calls)-2:])
		_, tail := scanImage(t, readFile(t, path))
		assert.Equal(t, Intact, tail.Damage)
	}
}

func TestOpenLeavesOtherFilesAlone(t *testing.T) {
	for _, contents := range []string{"hi", "somebody's only copy", "bufmapW\x02", string(make([]byte, 100))} {
		path := fileWith(t, []byte(contents))
		_, _, err := Open(path, Config{})
		assert.ErrorIs(t, err, ErrNotLog)
		assert.ErrorContains(t, err, path)
		assert.Equal(t, contents, string(readFile(t, path)))
	}
}

func TestFailedOpenLosesNothing(t *testing.T) {
	payloads := texts("one", "two")
	torn := append(image(t, Config{}, payloads...), "torn"...)
	for _, op := range []disk.Op{disk.OpCreate, disk.OpRead, disk.OpTruncate, disk.OpSync, disk.OpSyncDir} {
		path := fileWith(t, torn)
		fs, armed := failOnce(op, errInjected)
		armed.Store(true)
		_, _, err := Open(path, Config{FS: fs})
		require.ErrorIs(t, err, errInjected, op)
		got, _ := scanImage(t, readFile(t, path))
		assert.Equal(t, payloads, got)
	}
}

func TestASecondLogOnAFileIsRefused(t *testing.T) {
	path := logPath(t)
	first := open(t, path, Config{})
	_, _, err := Open(path, Config{})
	require.ErrorIs(t, err, disk.ErrLocked)
	open(t, path+"2", Config{}) // The folder may hold others.
	require.NoError(t, first.Close())
	open(t, path, Config{})
}
