package partitioned_test

import (
	"fmt"
	"log"

	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/partitioned"
)

// Of the goroutines that race to map a page, one wins.
func Example() {
	m, err := partitioned.New(partitioned.Config[uint64]{Partitions: 16})
	if err != nil {
		log.Fatal(err)
	}
	outcomes := make(chan mapping.Outcome)
	for slot := range mapping.Slot(2) {
		go func() {
			_, outcome := m.Insert(42, slot)
			outcomes <- outcome
		}()
	}
	first, second := <-outcomes, <-outcomes
	fmt.Println(min(first, second), max(first, second))
	// Output:
	// Inserted Exists
}
