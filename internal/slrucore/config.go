package slrucore

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/memlimit"
)

const (
	// MaxBuffers is the size of the largest cache: a gibibyte of pages.
	MaxBuffers = 131072

	defaultBuffers  = 1024
	defaultBankSize = 16
	minBankSize     = 2 // rule 4
)

// Config has the fields of slru.Config, which documents them, and the switches.
type Config struct {
	Dir                           string
	Buffers, BankSize, Locks      int
	Precedes                      func(a, b int64) bool
	LongNames, ReadOnly, Recovery bool

	// OneClock makes all banks share one recency counter.
	OneClock bool
	// Scalar searches a bank by PostgreSQL's loop, not by the vector scan.
	Scalar bool
	// NewIndex, if set, makes an index for each bank, in place of its scan.
	NewIndex func() (Index, error)
	// FS is where tests inject faults.
	FS disk.FS
}

// An Index is one bank's partition of a hash table. Lookups may overlap each
// other; the bank's latch keeps any other call alone. It never refuses a page.
type Index interface {
	// Find returns the page's place in the bank, or -1.
	Find(page int64) (way int)
	Add(page int64, way int)
	Remove(page int64)
}

// settled returns the configuration with its defaults filled in.
func (c Config) settled() (Config, error) {
	if c.Dir == "" {
		return c, errors.New("slru: Dir is empty; it must name the folder of the segment files")
	}
	c.BankSize = cmp.Or(c.BankSize, defaultBankSize)
	if c.BankSize < minBankSize || c.BankSize > MaxBuffers {
		return c, fmt.Errorf("slru: BankSize is %d; it must be from %d to %d", c.BankSize, minBankSize, MaxBuffers)
	}
	c.Buffers = cmp.Or(c.Buffers, max(1, defaultBuffers/c.BankSize)*c.BankSize)
	if c.Buffers < 0 || c.Buffers > MaxBuffers || c.Buffers%c.BankSize != 0 {
		return c, fmt.Errorf("slru: Buffers is %d; it must be a multiple of BankSize (%d), up to %d: %s",
			c.Buffers, c.BankSize, MaxBuffers, nearestSizes(c.Buffers, c.BankSize))
	}
	// Buffers are allocated as they are used, and a short log never uses them all.
	if err := memlimit.CheckUntouched(fmt.Sprint("slru: Buffers of ", c.Buffers), uint64(c.Buffers)*PageSize); err != nil {
		return c, err
	}
	banks := c.Buffers / c.BankSize
	c.Locks = cmp.Or(c.Locks, banks)
	if c.Locks < 0 || c.Locks > banks {
		return c, fmt.Errorf("slru: Locks is %d; it must be from 1 to the number of banks, %d", c.Locks, banks)
	}
	if c.Precedes == nil {
		c.Precedes = cmp.Less[int64]
	}
	return c, nil
}

func nearestSizes(buffers, bankSize int) string {
	below := min(buffers, MaxBuffers) / bankSize * bankSize
	if above := below + bankSize; below > 0 && above <= MaxBuffers {
		return fmt.Sprintf("the nearest valid sizes are %d and %d", below, above)
	}
	return fmt.Sprintf("the nearest valid size is %d", max(below, bankSize))
}
