package slrucore

import (
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/internal/disk"
)

// Package slru documents these errors, and exports them under the same names.
var (
	ErrNoPage     = errors.New("slru: no such page")
	ErrCutsLatest = errors.New("slru: the latest page precedes the cutoff")
)

var (
	errClosed   = fmt.Errorf("slru: %w", disk.ErrClosed)
	errReadOnly = fmt.Errorf("slru: %w", disk.ErrReadOnly)
)

// failure describes an error of the file system, which may be nil.
func failure(doing string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, disk.ErrSyncFailed) {
		err = fmt.Errorf("%w; reopen the cache, and redo the changes since the last flush", err)
	}
	return fmt.Errorf("slru: %s: %w", doing, disk.WrapFull(err))
}

func shortFile(path string, page, size int64) error {
	partial := firstPage(segmentOf(page)) + size/PageSize
	return fmt.Errorf("slru: %w: page %d: %s ends %d bytes into page %d; restore the file, or zero that page and flush",
		disk.ErrShortFile, page, path, size%PageSize, partial)
}
