package bufpool

import (
	"reflect"
	"sync"

	"github.com/bufmap/bufmap"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/direct"
)

// defaultMapper returns the mapper of a pool that was given none. A pool never
// maps more keys than it has frames.
func defaultMapper[K comparable](c Config[K]) (mapping.Shared[K], error) {
	if untagged && numbersPages[K]() {
		return direct.New(direct.Config[K]{Capacity: c.Frames})
	}
	capacity := c.Frames
	if !strategyGrows() {
		capacity = 2 * c.MaxFrames // At half load, about one bank of 16 in 270 overflows.
	}
	return bufmap.NewShared(bufmap.Config[K]{Capacity: capacity})
}

// numbersPages reports whether K is known to count the pages of a file, which is
// where the direct table wins. Another struct's last number may be anything.
func numbersPages[K comparable]() bool {
	t := reflect.TypeFor[K]()
	return key.IsInteger(t.Kind()) || t == reflect.TypeFor[mapping.Tag]()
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
