package replay

import (
	"cmp"
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

type lru struct {
	order queues // one, of frames
	used  []int  // by frame: its page's latest event
	empty vacancies
}

func newLRU(p *pool) replacer {
	frames := len(p.pageIn)
	return &lru{newQueues(frames, 1), make([]int, frames), vacancies{frames: frames}}
}

func (l *lru) hit(at int, frame mapping.Slot) {
	l.order.remove(0, uint32(frame))
	l.order.push(0, uint32(frame))
	l.used[frame] = at
}

func (l *lru) miss(at int, bank []mapping.Slot) (frame mapping.Slot) {
	if len(bank) > 0 {
		frame = slices.MinFunc(bank, func(a, b mapping.Slot) int { return cmp.Compare(l.used[a], l.used[b]) })
	} else if vacant, ok := l.empty.take(); ok {
		frame = vacant
		l.order.push(0, uint32(frame))
	} else {
		frame = mapping.Slot(l.order.oldest(0))
	}
	l.hit(at, frame)
	return frame
}

func (l *lru) drop(_ int, frame mapping.Slot) {
	l.order.remove(0, uint32(frame))
	l.empty.put(frame)
}
