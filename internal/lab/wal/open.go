package wal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/bufmap/bufmap/internal/disk"
)

// Open opens the log at path, which it creates if need be, and returns the tail
// that it found. It cuts off whatever follows the last good record and makes the
// rest durable, so a caller replays the file with [Scan] after Open, not before.
// A file that another Log has open is refused, with [disk.ErrLocked].
func Open(path string, c Config) (*Log, Tail, error) {
	c, err := c.resolve()
	if err != nil {
		return nil, Tail{}, err
	}
	f, t, err := openFile(c.FS, path)
	if err != nil {
		return nil, Tail{}, fmt.Errorf("opening the log %s: %w", path, err)
	}
	return newLog(f, c, t), t, nil
}

// New starts a log on an empty file, which is the log's to close if New succeeds.
func New(f File, c Config) (*Log, error) {
	c, err := c.resolve()
	if err != nil {
		return nil, err
	}
	if err := writeMagic(f); err != nil {
		return nil, fmt.Errorf("wal: starting a log: %w", err)
	}
	return newLog(f, c, Tail{End: First}), nil
}

func openFile(fs disk.FS, path string) (*disk.File, Tail, error) {
	dir := filepath.Dir(path)
	if err := fs.MkdirAll(dir); err != nil {
		return nil, Tail{}, err
	}
	f, err := fs.OpenFile(path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, Tail{}, err
	}
	// The repair would cut off a record that another Log is writing.
	var t Tail
	if err = f.Lock(); err == nil {
		t, err = repair(f)
	}
	if err == nil {
		err = fs.SyncDir(dir)
	}
	if err != nil {
		return nil, Tail{}, errors.Join(err, f.Close())
	}
	return f, t, nil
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

func writeMagic(f File) error {
	if _, err := f.WriteAt([]byte(magic), 0); err != nil {
		return err
	}
	return f.Sync()
}
