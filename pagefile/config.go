package pagefile

import (
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/internal/errtext"
)

const (
	defaultPageSize = 8192
	maxPageSize     = 1 << 24
	// sectorSize is the least that any device transfers.
	sectorSize = 512
)

// Config describes a store. Only Path is required.
//
// Open records PageSize and Checksums in Path+".bufmap" when the file is new or empty.
// Once it has pages, a zero field means the recorded value, and any other value is an error.
// A file with pages and no record gets none. Its SQLite header, or checksums that hold,
// count as one; otherwise Open goes by Config.
type Config struct {
	// Path names the file. Open creates it, and its folder, unless ReadOnly is set.
	Path string
	// PageSize is the bytes in a page (8,192), at most 16 MiB.
	PageSize int
	// Checksums takes the last four bytes of each page for a CRC-32C over the page's
	// number and its other bytes. A read that finds another value fails with
	// [ErrChecksum], unless the page is all zeros, as one never written is.
	Checksums bool
	// Direct bypasses the kernel's cache. Open fails if the system or the file system
	// cannot, or if PageSize is no multiple of the device's block. Buffers need no
	// alignment, and durability still needs Sync.
	Direct bool
	// ReadOnly refuses every change with [ErrReadOnly], and takes no lock. It sees the
	// pages that a writer adds and removes.
	ReadOnly bool
}

func (c Config) check() error {
	if c.Path == "" {
		return errors.New("Config.Path is empty; it must name a file")
	}
	if err := errtext.InRangeOrZero("Config.PageSize", c.PageSize, 1, maxPageSize); err != nil {
		return err
	}
	if c.Checksums && c.PageSize != 0 && c.PageSize <= checksumSize {
		return fmt.Errorf("Config.PageSize is %d; with Checksums it must be more than %d", c.PageSize, checksumSize)
	}
	if c.Direct {
		return checkAlignment(c.PageSize, sectorSize)
	}
	return nil
}

func checkAlignment(pageSize, alignment int) error {
	if pageSize%alignment != 0 {
		return fmt.Errorf("PageSize is %d; with Direct it must be a multiple of the device's block, of at least %d bytes", pageSize, alignment)
	}
	return nil
}
