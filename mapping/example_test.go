package mapping_test

import (
	"fmt"
	"log"

	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/chained"
)

func Example() {
	table, err := chained.New(chained.Config[uint64]{})
	if err != nil {
		log.Fatal(err)
	}
	shared := mapping.Locked(table)
	fmt.Println(shared.Insert(10, 0))
	fmt.Println(shared.Insert(10, 1))

	slots := make([]mapping.Slot, 2)
	mapping.LookupBatch(shared, []uint64{10, 11}, slots)
	fmt.Println(slots[0], slots[1] == mapping.NoSlot)
	// Output:
	// 0 Inserted
	// 0 Exists
	// 0 true
}
