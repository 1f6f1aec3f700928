package replay

import (
	"cmp"
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

// A layout sorts a trace's pages by fork and block, so that a page's neighbours can
// be found. A place is an index in that order.
type layout struct {
	placeOf []uint32 // by page
	places  []place
	forks   []extent
}

type place struct{ fork, block, page uint32 }

// An extent is the first and last places of a fork.
type extent struct{ first, last uint32 }

func newLayout(tags []mapping.Tag) layout {
	l := layout{placeOf: make([]uint32, len(tags)), places: make([]place, len(tags))}
	numbers := make(map[mapping.Tag]uint32)
	for page, tag := range tags {
		fork := mapping.Tag{RelFile: tag.RelFile, Fork: tag.Fork}
		n, seen := numbers[fork]
		if !seen {
			n = uint32(len(numbers))
			numbers[fork] = n
		}
		l.places[page] = place{n, tag.Block, uint32(page)}
	}
	slices.SortFunc(l.places, func(a, b place) int { return cmp.Or(cmp.Compare(a.fork, b.fork), cmp.Compare(a.block, b.block)) })
	for i, p := range l.places {
		if l.placeOf[p.page] = uint32(i); int(p.fork) == len(l.forks) {
			l.forks = append(l.forks, extent{first: uint32(i)})
		}
		l.forks[p.fork].last = uint32(i)
	}
	return l
}

func (l *layout) extentOf(i uint32) extent { return l.forks[l.places[i].fork] }

// size returns the blocks of a place's fork, from its first in the trace to its last.
func (l *layout) size(i uint32) int64 {
	e := l.extentOf(i)
	return int64(l.places[e.last].block-l.places[e.first].block) + 1
}

// before returns the place before i in its fork. The last is before the first.
func (l *layout) before(i uint32) uint32 {
	if e := l.extentOf(i); i == e.first {
		return e.last
	}
	return i - 1
}

// distance returns the blocks from one place up to another, round the fork's end if need be.
func (l *layout) distance(from, to uint32) int64 {
	blocks := int64(l.places[to].block) - int64(l.places[from].block)
	if blocks < 0 {
		blocks += l.size(to)
	}
	return blocks
}
