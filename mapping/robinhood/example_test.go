package robinhood_test

import (
	"fmt"
	"log"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/robinhood"
)

// With PostgreSQL's hash, the table has the size and chains that PostgreSQL's would.
func Example() {
	m, err := robinhood.New(robinhood.Config[mapping.RelFileBackend]{
		Capacity: 400, Hash: hashfn.PG[mapping.RelFileBackend],
	})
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
	// 4096 921 4
}
