package direct_test

import (
	"fmt"
	"log"

	"github.com/bufmap/bufmap/mapping/direct"
)

// A key is a page number, or a struct whose last number is one.
func Example() {
	type page struct{ file, number uint32 }
	m, err := direct.New(direct.Config[page]{Capacity: 1 << 10})
	if err != nil {
		log.Fatal(err)
	}
	m.Insert(page{file: 3, number: 101}, 7)
	fmt.Println(m.Lookup(page{file: 3, number: 101}))
	_, found := m.Lookup(page{file: 4, number: 101})
	fmt.Println(found)
	// Output:
	// 7 true
	// false
}
