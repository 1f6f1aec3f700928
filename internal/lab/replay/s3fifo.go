package replay

import (
	"cmp"
	"slices"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/mapping"
)

// s3fifo is the policy of Yang and others, "FIFO queues are all you need for cache
// eviction", SOSP 2023. A new page waits in a small queue. If it is hit enough
// there it moves to the main queue, which is a clock; if not it leaves a ghost,
// and a page that returns while its ghost lasts goes straight to the main queue.
type s3fifo struct {
	*pool
	queues               queues // of pages
	pages                []s3page
	smallRoom, ghostRoom int
	empty                vacancies
	evicted              bool
}

type s3page struct{ queue, hits uint8 }

// The queues of an s3fifo.
const (
	noQueue = iota
	smallQueue
	mainQueue
	ghostQueue
	queueCount
)

const (
	smallShare    = 10 // The small queue has one frame in so many.
	hitsToPromote = 2
	mostHits      = 3
)

func newS3FIFO(p *pool) replacer {
	pages, small := len(p.lastIn), max(1, p.frames/smallShare)
	return &s3fifo{
		pool: p, queues: newQueues(pages, queueCount), pages: hugepage.Make[s3page](pages),
		smallRoom: small, ghostRoom: p.frames - small, empty: vacancies{frames: len(p.pageIn)},
	}
}

// move puts a page at the young end of a queue.
func (s *s3fifo) move(page uint32, queue, hits uint8) {
	if from := s.pages[page].queue; from != noQueue {
		s.queues.remove(int(from), page)
	}
	if queue != noQueue {
		s.queues.push(int(queue), page)
	}
	s.pages[page] = s3page{queue, hits}
}

func (s *s3fifo) preload(pages []uint32) (sum uint32) {
	for _, page := range pages {
		sum += uint32(s.pages[page].hits) + s.queues.links[page].older
	}
	return sum
}

func (s *s3fifo) hit(at int, _ mapping.Slot) {
	page := &s.pages[s.trace.Refs[at]]
	page.hits = min(page.hits+1, mostHits)
}

func (s *s3fifo) miss(at int, bank []mapping.Slot) (frame mapping.Slot) {
	page, queue := s.trace.Refs[at], uint8(smallQueue)
	if s.pages[page].queue == ghostQueue {
		queue = mainQueue
		s.move(page, noQueue, 0)
	}
	if len(bank) > 0 {
		frame = s.evict(s.victimAmong(bank))
	} else if vacant, ok := s.empty.take(); ok {
		// While the pool first fills, the main queue takes what the small one has no room for.
		if frame = vacant; !s.evicted && s.queues.lengths[smallQueue] >= s.smallRoom {
			queue = mainQueue
		}
	} else {
		frame = s.evict(s.victim())
	}
	s.move(page, queue, 0)
	return frame
}

func (s *s3fifo) victim() uint32 {
	for {
		queue, enough := mainQueue, uint8(1)
		if s.queues.lengths[smallQueue] >= s.smallRoom {
			queue, enough = smallQueue, hitsToPromote
		}
		page := s.queues.oldest(queue)
		switch hits := s.pages[page].hits; {
		case hits < enough:
			return page
		case queue == smallQueue:
			s.move(page, mainQueue, 0)
		default:
			s.move(page, mainQueue, hits-1)
		}
	}
}

// victimAmong takes the least hit, from the small queue if it can, and ages the
// others as the queues would have on the way there.
func (s *s3fifo) victimAmong(bank []mapping.Slot) uint32 {
	in := func(frame mapping.Slot) *s3page { return &s.pages[s.pageIn[frame]] }
	victim := slices.MinFunc(bank, func(a, b mapping.Slot) int {
		return cmp.Or(cmp.Compare(in(a).hits, in(b).hits), cmp.Compare(in(a).queue, in(b).queue))
	})
	least := in(victim).hits
	for _, frame := range bank {
		in(frame).hits -= least
	}
	return s.pageIn[victim]
}

func (s *s3fifo) evict(page uint32) mapping.Slot {
	if s.evicted = true; s.pages[page].queue == mainQueue {
		s.move(page, noQueue, 0)
	} else if s.move(page, ghostQueue, 0); s.queues.lengths[ghostQueue] > s.ghostRoom {
		s.move(s.queues.oldest(ghostQueue), noQueue, 0)
	}
	return s.lastIn[page]
}

func (s *s3fifo) drop(at int, frame mapping.Slot) {
	s.move(s.trace.Refs[at], noQueue, 0)
	s.empty.put(frame)
}
