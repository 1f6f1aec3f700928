package bufpool

import (
	"sync"

	"github.com/bufmap/bufmap"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/direct"
)

// defaultMapper returns the mapper of a pool that was given none. A pool never
// maps more keys than it has frames.
func defaultMapper[K comparable](c Config[K]) (mapping.Shared[K], error) {
	if untagged {
		// It wins on keys that count pages, and finds out by itself when keys do
		// not, and then hands them to the default strategy.
		return direct.New(direct.Config[K]{Capacity: c.Frames})
	}
	capacity := c.Frames
	if !strategyGrows() {
		capacity = 2 * c.MaxFrames // At half load, about one bank of 16 in 270 overflows.
	}
	return bufmap.NewShared(bufmap.Config[K]{Capacity: capacity})
}

// strategyGrows finds out whether the build's strategy has a fixed size, by
// overfilling its smallest table.
var strategyGrows = sync.OnceValue(func() bool {
	table, err := bufmap.NewShared(bufmap.Config[uint64]{Capacity: 1})
	for k := uint64(0); k < 1024 && err == nil; k++ {
		if _, outcome := table.Insert(k, 0); outcome == mapping.Full {
			return false
		}
	}
	return err == nil
})
