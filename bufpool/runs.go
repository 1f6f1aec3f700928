package bufpool

import "slices"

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
