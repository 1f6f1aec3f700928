package locks

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/mapping"
)

const (
	lookupCacheSize  = 4
	lookupCachePages = 16384
	lookupCacheSteps = 1 << 14 // the lookups that a goroutine repeats
)

// A lookupCacheFrame is as much of a pool's frame as a hit touches.
type lookupCacheFrame struct {
	pins atomic.Int32
	tag  mapping.Tag
	_    [lwlock.CacheLine - 4 - unsafe.Sizeof(mapping.Tag{})]byte
}

// pin pins the frame if it holds the page.
func (f *lookupCacheFrame) pin(tag *mapping.Tag) bool {
	f.pins.Add(1)
	if f.tag == *tag {
		return true
	}
	f.unpin()
	return false
}

func (f *lookupCacheFrame) unpin() { f.pins.Add(-1) }

// newLookupCacheFrames puts page n in frame n, and tells the tables so.
func newLookupCacheFrames(tables ...mapping.Mapper[mapping.Tag]) []lookupCacheFrame {
	frames := make([]lookupCacheFrame, lookupCachePages)
	for n := range frames {
		frames[n].tag = sharedLockTag(uint32(n))
		for _, table := range tables {
			table.Insert(frames[n].tag, mapping.Slot(n))
		}
	}
	return frames
}

// A lookupCacheBackend finds pages through a private cache of its last lookups.
// Nobody tells it of evictions: an entry is a hint, which is checked against the
// frame just as the table's answer must be.
type lookupCacheBackend struct {
	table  mapping.Mapper[mapping.Tag]
	frames []lookupCacheFrame
	// An entry keeps only the block number, since the frame has the whole tag.
	recent [lookupCacheSize]struct {
		block uint32
		slot  mapping.Slot
	}
	size, oldest int

	lookups, passed int
	_               [lwlock.CacheLine]byte
}

// pin returns the page's frame, pinned, or nil.
func (b *lookupCacheBackend) pin(tag *mapping.Tag) *lookupCacheFrame {
	b.lookups++
	for _, entry := range b.recent[:b.size] {
		if entry.block == tag.Block && b.frames[entry.slot].pin(tag) {
			return &b.frames[entry.slot]
		}
	}
	b.passed++
	slot, found := b.table.Lookup(*tag)
	if !found || !b.frames[slot].pin(tag) {
		return nil
	}
	if b.size > 0 {
		b.recent[b.oldest].block, b.recent[b.oldest].slot = tag.Block, slot
		if b.oldest++; b.oldest == b.size {
			b.oldest = 0
		}
	}
	return &b.frames[slot]
}

// lookupCacheBackends has one backend for each goroutine.
type lookupCacheBackends []lookupCacheBackend

func newLookupCacheBackends(table mapping.Mapper[mapping.Tag], frames []lookupCacheFrame, size, goroutines int) lookupCacheBackends {
	backends := make(lookupCacheBackends, goroutines)
	for g := range backends {
		backends[g] = lookupCacheBackend{table: table, frames: frames, size: size}
	}
	return backends
}

func lookupCacheScript(page func(step int) int) *[lookupCacheSteps]mapping.Tag {
	script := new([lookupCacheSteps]mapping.Tag)
	for step := range script {
		script[step] = sharedLockTag(uint32(page(step)))
	}
	return script
}

func (c lookupCacheBackends) entrant(name string, script *[lookupCacheSteps]mapping.Tag) findings.Entrant {
	run := measure.Parallel(len(c), func(g, n int) error {
		b := &c[g]
		for range n {
			tag := &script[uint(b.lookups)%lookupCacheSteps]
			f := b.pin(tag)
			if f == nil {
				return fmt.Errorf("block %d was not found", tag.Block)
			}
			f.unpin()
		}
		return nil
	})
	return findings.Entrant{
		Contestant: measure.Contestant{Name: name, Run: run},
		Counts:     func() []report.Count { return []report.Count{{Key: "table_lookup_share", Value: c.passed()}} },
	}
}

// passed returns the share of lookups that reached the table.
func (c lookupCacheBackends) passed() float64 {
	var passed, lookups float64
	for g := range c {
		passed, lookups = passed+float64(c[g].passed), lookups+float64(c[g].lookups)
	}
	return passed / lookups
}
