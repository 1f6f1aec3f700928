package trace

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// A Summary describes what was read.
type Summary struct {
	Name       string // the path, or words that stand for a source without one
	Format     string // the name of one of Formats
	References int64  // prefetches and drops are none
	Pages      int64  // distinct
	Relations  int64  // distinct; 1 in a format that has none
	// PageSize is in bytes: Options.PageSize, else the size that is plain from
	// the trace, else PostgreSQL's. PageSizeAssumed is set in the last case.
	PageSize        int64
	PageSizeAssumed bool
	Warnings        []string // each starts with Name
	// SizingCaveat is a warning for whoever sizes a pool by a trace that is not one
	// of reads. Such a trace ranks tables well enough.
	SizingCaveat string
	// Postgres is set for a trace of a PostgreSQL server's reads.
	Postgres bool
	// HidesHits is set for a trace of system calls, which has only what a pool missed.
	HidesHits bool
	// HidesNewPages is set if the trace does not say which pages a server made: strace
	// was not asked for its writes, or the probe, which gives them no number, was used.
	HidesNewPages bool
}

// A Kind says what was done with a page.
type Kind uint8

// Only Read and RingRead can miss.
const (
	Read       Kind = iota
	Create          // a new page, which takes a frame and needs no read
	RingRead        // a Read through a scan ring
	RingCreate      // a Create through a scan ring
	Prefetch        // the page is loaded, and not yet used
	Drop            // the page leaves the pool
)

// IsReference reports whether the page was used.
func (k Kind) IsReference() bool { return k < Prefetch }

// CanMiss reports whether somebody waits for a read if the page is absent.
func (k Kind) CanMiss() bool { return k == Read || k == RingRead }

// A Trace is a sequence of page references, held in memory.
type Trace struct {
	Summary
	Tags []mapping.Tag // the distinct pages, in order of first use
	// Refs are indexes into Tags, in file order. Any prefetches and drops are
	// among them, so there may be more than References.
	Refs []uint32
	// Kinds has an entry for each of Refs, or is nil if all are Read.
	Kinds []Kind
	// Clients has the process behind each of Refs, numbered from 0 in order of
	// appearance. It is nil unless the trace tells two or more apart.
	Clients []uint32

	legend legend
}

// A legend translates the tags that a parser made up into the trace's own names and keys.
type legend struct {
	name  func(mapping.RelFile) string // nil, or returns "", if the numbers are the trace's own
	words func(mapping.Tag) key.Words  // nil if the tag itself is the key
}

// Kind returns the kind of Refs[i].
func (t *Trace) Kind(i int) Kind {
	if t.Kinds == nil {
		return Read
	}
	return t.Kinds[i]
}

// Client returns the process behind Refs[i].
func (t *Trace) Client(i int) uint32 {
	if t.Clients == nil {
		return 0
	}
	return t.Clients[i]
}

// Uses returns Refs without the prefetches and drops.
func (t *Trace) Uses() []uint32 {
	if int64(len(t.Refs)) == t.References {
		return t.Refs
	}
	uses := make([]uint32, 0, t.References)
	for i, page := range t.Refs {
		if t.Kinds[i].IsReference() {
			uses = append(uses, page)
		}
	}
	return uses
}

// Words returns the key that a pool would have for a page, with no padding: a
// recording's own key, a uint64 for a plain id, and otherwise the tag.
func (t *Trace) Words(page uint32) key.Words {
	if t.legend.words != nil {
		return t.legend.words(t.Tags[page])
	}
	return key.Load(t.Tags[page])
}

// RelationName returns what the trace calls a relation: a path or another name
// if it has one, and otherwise tablespace/database/relation.
func (t *Trace) RelationName(file mapping.RelFile) string {
	if t.legend.name != nil {
		if name := t.legend.name(file); name != "" {
			return name
		}
	}
	return fmt.Sprintf("%d/%d/%d", file.Tablespace, file.Database, file.Relation)
}
