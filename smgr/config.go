package smgr

import (
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/mapping"
)

const (
	defaultPageSize     = 8192
	defaultSegmentBytes = 1 << 30
	defaultMaxOpenFiles = 512

	maxPageSize = 1 << 24
	maxCount    = 1 << 30
)

// Config describes a store. Only Dir is required.
type Config struct {
	// Dir is the folder that holds base, global and pg_tblspc. Open creates it
	// unless ReadOnly is set.
	Dir string
	// PageSize is the bytes in a page (8,192), and SegmentPages the pages in a
	// segment (as many as fit 1 GiB). A folder remembers the values that it was
	// created with, as a cluster does: for one that exists, zero means those, and
	// others are an error. If it has relations and has lost that record, they must
	// be given.
	PageSize, SegmentPages int
	// MaxOpenFiles bounds the store's descriptors (512), but for the one that holds
	// its lock. Closing a file that has unsynced writes costs a sync, so it should
	// exceed the number of segments written between two calls of Sync.
	MaxOpenFiles int
	// ReadOnly refuses every change with [ErrReadOnly], takes no lock, and leaves
	// the folder untouched.
	ReadOnly bool
	// Mapper finds the open relations. It must be empty and must grow, need not
	// be Shared, and is the store's from now on. The Backend of its keys is -1.
	// Nil means a robinhood table, whatever the build tag.
	Mapper mapping.Mapper[mapping.RelFileBackend]
}

func (c Config) check() error {
	if c.Dir == "" {
		return errors.New("Config.Dir is empty; it must name a folder")
	}
	if c.Mapper != nil && c.Mapper.Len() != 0 {
		return fmt.Errorf("Config.Mapper has %d entries; it must be empty", c.Mapper.Len())
	}
	return errors.Join(
		errtext.InRangeOrZero("Config.PageSize", c.PageSize, 1, maxPageSize),
		errtext.InRangeOrZero("Config.SegmentPages", c.SegmentPages, 1, maxCount),
		errtext.InRangeOrZero("Config.MaxOpenFiles", c.MaxOpenFiles, 1, maxCount),
	)
}
