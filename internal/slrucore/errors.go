package slrucore

import (
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/internal/disk"
)

// Package slru documents these errors, and exports them under the same names.
var (
	ErrNoPage     = errors.New("slru: no such page")
	ErrShortFile  = errors.New("slru: short segment file")
	ErrDiskFull   = errors.New("slru: disk full")
	ErrSyncFailed = errors.New("slru: a sync failed")
	ErrCutsLatest = errors.New("slru: the latest page precedes the cutoff")
	ErrLocked     = disk.ErrLocked
	ErrClosed     = errors.New("slru: the cache is closed")
	ErrReadOnly   = errors.New("slru: the cache was opened with ReadOnly")
)

// failure describes an error of the file system, which may be nil, and marks a full
// disk.
func failure(doing string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, ErrSyncFailed) {
		err = fmt.Errorf("%w: changes since the last flush may be lost; reopen the cache and redo them", err)
	}
	if disk.IsFull(err) {
		return fmt.Errorf("%w: %s: %w", ErrDiskFull, doing, err)
	}
	return fmt.Errorf("slru: %s: %w", doing, err)
}

func shortFile(path string, page, size int64) error {
	partial := firstPage(segmentOf(page)) + size/PageSize
	return fmt.Errorf("%w: page %d: %s ends %d bytes into page %d; restore the file, or zero that page and flush",
		ErrShortFile, page, path, size%PageSize, partial)
}
