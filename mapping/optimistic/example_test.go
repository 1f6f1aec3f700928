package optimistic_test

import (
	"fmt"
	"log"

	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/optimistic"
)

// A read-ahead asks about several blocks at once.
func Example() {
	m, err := optimistic.New(optimistic.Config[uint64]{Capacity: 1 << 10})
	if err != nil {
		log.Fatal(err)
	}
	m.Insert(101, 7)
	blocks, slots := []uint64{100, 101, 102}, make([]mapping.Slot, 3)
	m.LookupBatch(blocks, slots)
	for i, slot := range slots {
		if slot == mapping.NoSlot {
			fmt.Println("read", blocks[i])
		}
	}
	// Output:
	// read 100
	// read 102
}
