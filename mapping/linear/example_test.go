package linear_test

import (
	"fmt"
	"log"

	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/linear"
)

// Once the array is full, any entry may go to make room.
func Example() {
	m, err := linear.New(linear.Config[int64]{Capacity: 3})
	if err != nil {
		log.Fatal(err)
	}
	for page := range int64(4) {
		_, outcome := m.Insert(page, mapping.Slot(page))
		fmt.Print(outcome, " ")
	}
	fmt.Println(m.AppendConflicts(nil, 3))
	// Output:
	// Inserted Inserted Inserted Full [0 1 2]
}
