package bufpool

import (
	"slices"

	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// This file joins package frames, which knows no key's type, to the pool.

type (
	frame = frames.Frame
	state = frames.State
)

// bytes returns the memory of f's page.
func (p *Pool[K]) bytes(f *frame) []byte { return p.table.Page(f.Slot) }

// words returns k as a frame stores it.
func (p *Pool[K]) words(k K) key.Words { return p.layout.Clear(key.Load(k)) }

// keyOf returns f's key, which may be read (rule 1).
func (p *Pool[K]) keyOf(f *frame) K { return key.From[K](f.Key) }

// has reports whether the page has a frame.
func (p *Pool[K]) has(k K) bool {
	_, found := p.mapper.Lookup(k)
	return found
}

// A pageRef is a page and the frame that it had when it was looked at (rule 6).
type pageRef[K comparable] struct {
	key        K
	generation uint32
	frame      *frame
}

func refTo[K comparable](k K, f *frame) pageRef[K] { return pageRef[K]{k, f.Generation.Load(), f} }

func (page pageRef[K]) getKey() K { return page.key }

// is reports whether the frame has a flag of reading ahead, and has it for this page.
func (page pageRef[K]) is(flag state) bool {
	return page.frame.State().Has(flag) && page.frame.Generation.Load() == page.generation
}

func (page pageRef[K]) isUnused() bool { return page.is(frames.Prefetched) }

// look returns the key and the state of a frame's page. If it has none the state is zero.
func (p *Pool[K]) look(slot mapping.Slot) (k K, s state) {
	f := p.table.At(slot)
	p.table.Inspect(f, func(now state) { k, s = p.keyOf(f), now })
	return k, s
}

// A run is at most so many pages, and so many bytes unless one page is larger.
const (
	maxRunPages = 64
	maxRunBytes = 1 << 20
)

// sortIntoRuns sorts the pages by key, and cuts them into those that may go in one call.
func (p *Pool[K]) sortIntoRuns(pages []pageRef[K]) [][]pageRef[K] {
	slices.SortFunc(pages, func(a, b pageRef[K]) int { return p.order.Compare(a.key, b.key) })
	return key.Runs(p.order, pages, pageRef[K].getKey, p.longestRun)
}

// pagesIn returns the pages that the frames hold.
func (p *Pool[K]) pagesIn(some ...*frame) []pageRef[K] {
	pages := make([]pageRef[K], 0, len(some))
	for _, f := range some {
		p.table.Inspect(f, func(state) { pages = append(pages, refTo(p.keyOf(f), f)) })
	}
	return pages
}
