package bufmap_test

import (
	"fmt"
	"log"

	"github.com/bufmap/bufmap"
	"github.com/bufmap/bufmap/mapping"
)

func Example() {
	table, err := bufmap.NewShared(bufmap.Config[mapping.Tag]{Capacity: 16384})
	if err != nil {
		log.Fatal(err)
	}
	page := mapping.Tag{RelFile: mapping.RelFile{Database: 5, Relation: 16385}, Block: 42}

	fmt.Println(table.Insert(page, 7))
	fmt.Println(table.Insert(page, 8)) // Whoever comes second learns who won.
	fmt.Println(table.Lookup(page))
	// Output:
	// 7 Inserted
	// 7 Exists
	// 7 true
}

// Any small struct of integers is a key.
func ExampleNew() {
	type pageID struct {
		File   uint32
		Offset int64
	}
	table, err := bufmap.New(bufmap.Config[pageID]{})
	if err != nil {
		log.Fatal(err)
	}
	table.Insert(pageID{File: 1, Offset: 8192}, 0)
	table.Insert(pageID{File: 2, Offset: 8192}, 1)
	for page := range table.All() {
		if page.File == 1 {
			table.Delete(page)
		}
	}
	fmt.Println(table.Len())
	// Output: 1
}
