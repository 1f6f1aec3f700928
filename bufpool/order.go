package bufpool

import (
	"fmt"
	"slices"
)

// This file puts keys in order: into the runs that go to the store, and into ranges.

// A run is at most so many pages, and so many bytes unless one page is larger.
const (
	maxRunPages = 64
	maxRunBytes = 1 << 20
)

// runsOf cuts items, whose keys ascend, into those that may go in one call.
func runsOf[T any, K comparable](p *Pool[K], items []T, keyOf func(T) K) (runs [][]T) {
	longest := 1
	if p.runs != nil {
		longest = min(maxRunPages, maxRunBytes/p.pageSize)
	}
	for len(items) > 0 {
		n := 1
		for n < min(longest, len(items)) && p.order.Follows(keyOf(items[n-1]), keyOf(items[n])) {
			n++
		}
		runs, items = append(runs, items[:n]), items[n:]
	}
	return runs
}

// A keyedFrame is a frame, and the key that it had when it was looked at.
type keyedFrame[K comparable] struct {
	key   K
	frame *frame
}

// sortIntoRuns sorts the pages by key, and cuts them as runsOf does.
func (p *Pool[K]) sortIntoRuns(pages []keyedFrame[K]) [][]keyedFrame[K] {
	slices.SortFunc(pages, func(a, b keyedFrame[K]) int { return p.order.Compare(a.key, b.key) })
	return runsOf(p, pages, func(page keyedFrame[K]) K { return page.key })
}

// A keyRange is the keys from first to last, in the order that Flush writes.
type keyRange[K comparable] struct {
	first, last K
	every       bool // key, whatever those two are
}

func everyKey[K comparable]() keyRange[K] { return keyRange[K]{every: true} }

func (p *Pool[K]) newRange(first, last K) (keyRange[K], error) {
	if p.order.Compare(first, last) > 0 {
		return keyRange[K]{}, fmt.Errorf("bufpool: the range is reversed: its first key, %v, comes after its last, %v", first, last)
	}
	return keyRange[K]{first: first, last: last}, nil
}

func (p *Pool[K]) inRange(r keyRange[K], k K) bool {
	return r.every || p.order.Compare(r.first, k) <= 0 && p.order.Compare(k, r.last) <= 0
}
