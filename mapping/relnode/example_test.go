package relnode_test

import (
	"fmt"
	"log"

	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/relnode"
)

// Relations of one database do not collide at all.
func Example() {
	m, err := relnode.New(relnode.Config[mapping.RelFileBackend]{})
	if err != nil {
		log.Fatal(err)
	}
	for i := range uint32(2032) {
		rel := mapping.RelFile{Tablespace: 1663, Database: 16384, Relation: 16385 + 3*i}
		m.Insert(mapping.RelFileBackend{RelFile: rel, Backend: -1}, mapping.Slot(i))
	}
	s, _ := m.Stats()
	fmt.Println(s.Size, s.TotalChain, s.MaxChain)
	// Output:
	// 4096 0 0
}
