// Buildtag prints which strategy a build tag gave it. The program is the same under every tag:
//
//	go run ./examples/buildtag                         # optimistic 7 true
//	go run -tags bufmap_robinhood ./examples/buildtag  # robinhood 7 true
package main

import (
	"fmt"
	"log"

	"github.com/bufmap/bufmap"
)

func main() {
	table, err := bufmap.NewShared(bufmap.Config[uint64]{Capacity: 16384})
	if err != nil {
		log.Fatal(err)
	}
	table.Insert(42, 7)
	slot, ok := table.Lookup(42)
	fmt.Println(bufmap.Strategy, slot, ok)
}
