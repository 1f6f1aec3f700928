package wal

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"

	"github.com/bufmap/bufmap/internal/errtext"
)

// A Reservation is a way to reserve space. All give the same bytes for the same
// order of appends.
type Reservation uint8

const (
	// Spinlock moves the end of the log under a spinlock, as PostgreSQL does.
	Spinlock Reservation = iota
	// LockFree moves it by one atomic add, and passes each record's position to
	// the next through a table in which a link has four candidate slots.
	LockFree
	// LockFreeWide is LockFree with eight candidates, in two cache lines.
	LockFreeWide
)

// Config describes a log in memory; none of it shows in the file. Zero fields
// mean defaults.
type Config struct {
	Reservation Reservation
	// Locks is the number of insertion locks, and so of appends that can be
	// under way at once: 1 to 1,024 (8).
	Locks int
	// ExtraAttempts is how many other locks an appender tries, when its own is
	// taken, before it waits: 0 to Locks-1.
	ExtraAttempts int
	// Links is the number of slots in the lock-free forms' table: a power of
	// two from 2 to 65,536 (two for each lock, rounded up).
	Links int
	// Buffers (128) and BufferSize (8,192 bytes) shape the ring. Both are powers
	// of two, and their product is at most 1 GiB.
	Buffers, BufferSize int
}

const (
	maxLocks = 1 << 10
	maxRing  = 1 << 30
)

// resolve fills in the defaults and checks the ranges.
func (c Config) resolve() (Config, error) {
	c.Locks = cmp.Or(c.Locks, 8)
	c.Buffers = cmp.Or(c.Buffers, 128)
	c.BufferSize = cmp.Or(c.BufferSize, 8192)
	// The ranges of the other fields depend on these two.
	if err := errors.Join(
		errtext.InRange("wal: Locks", c.Locks, 1, maxLocks),
		powerOfTwo("BufferSize", c.BufferSize, 1, maxRing),
	); err != nil {
		return c, err
	}
	c.Links = cmp.Or(c.Links, 2<<bits.Len(uint(c.Locks-1)))
	return c, errors.Join(
		errtext.InRange("wal: Reservation", int(c.Reservation), int(Spinlock), int(LockFreeWide)),
		errtext.InRange("wal: ExtraAttempts", c.ExtraAttempts, 0, c.Locks-1),
		powerOfTwo("Links", c.Links, minLinks, maxLinks),
		powerOfTwo("Buffers", c.Buffers, 1, maxRing/c.BufferSize),
	)
}

func powerOfTwo(field string, value, low, high int) error {
	if value < low || value > high || value&(value-1) != 0 {
		return fmt.Errorf("wal: %s is %d; it must be a power of two from %d to %d", field, value, low, high)
	}
	return nil
}
