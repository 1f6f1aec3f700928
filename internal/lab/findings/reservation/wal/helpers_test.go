package wal

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
)

var reservationNames = [...]string{Spinlock: "spinlock", LockFree: "lock-free", LockFreeWide: "wide"}

func eachReservation(t *testing.T, test func(*testing.T, Reservation)) {
	for r, name := range reservationNames {
		t.Run(name, func(t *testing.T) { test(t, Reservation(r)) })
	}
}

func logPath(t *testing.T) string { return filepath.Join(t.TempDir(), "log") }

// open opens a log that is closed with the test, if the test has not closed it.
func open(t *testing.T, path string, c Config) *Log {
	t.Helper()
	return openOn(t, disk.FS{}, path, c)
}

func openOn(t *testing.T, fs disk.FS, path string, c Config) *Log {
	t.Helper()
	l, _, err := Open(fs, path, c)
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func appendAll(t testing.TB, l *Log, payloads ...[]byte) (end Position) {
	t.Helper()
	a := l.NewAppender()
	for _, p := range payloads {
		var err error
		end, err = a.Append(p)
		require.NoError(t, err)
	}
	return end
}

func randomPayloads(seed uint64, n, longest int) [][]byte {
	rng := rand.New(rand.NewPCG(seed, 0))
	payloads := make([][]byte, n)
	for i := range payloads {
		payloads[i] = make([]byte, rng.IntN(longest+1))
		for j := range payloads[i] {
			payloads[i][j] = byte(rng.Uint32())
		}
	}
	return payloads
}

// A memoryFile relies on the log to write in order, and one write at a time.
type memoryFile struct {
	Discard
	bytes []byte
}

func (f *memoryFile) WriteAt(p []byte, offset int64) (int, error) {
	if offset != int64(len(f.bytes)) {
		return 0, os.ErrInvalid
	}
	f.bytes = append(f.bytes, p...)
	return len(p), nil
}

// image returns the file that the payloads make.
func image(t testing.TB, c Config, payloads ...[]byte) []byte {
	t.Helper()
	var f memoryFile
	l, err := New(&f, c)
	require.NoError(t, err)
	appendAll(t, l, payloads...)
	require.NoError(t, l.Close())
	return f.bytes
}

func scanImage(t testing.TB, file []byte) ([][]byte, Tail) {
	t.Helper()
	payloads := [][]byte{}
	tail, err := Scan(bytes.NewReader(file), func(r Record) error {
		payloads = append(payloads, bytes.Clone(r.Payload))
		return nil
	})
	require.NoError(t, err)
	return payloads, tail
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	return file
}

func texts(words ...string) [][]byte {
	payloads := make([][]byte, len(words))
	for i, w := range words {
		payloads[i] = []byte(w)
	}
	return payloads
}
