package chained_test

import (
	"fmt"
	"log"

	"github.com/bufmap/bufmap/mapping/chained"
)

// The table grows by one bucket at a time.
func Example() {
	m, err := chained.New(chained.Config[uint64]{Capacity: 4})
	if err != nil {
		log.Fatal(err)
	}
	for page := range uint64(7) {
		m.Insert(page, 0)
		s, _ := m.Stats()
		fmt.Print(s.Size, " ")
	}
	// Output:
	// 4 4 4 4 5 6 7
}
