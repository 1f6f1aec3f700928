// Command cuckoo is the bufmap command with one more strategy, a cuckoo table, and one
// more hash, FNV-1a. Both use only public packages, as they would in your own module.
//
//	go test ./examples/cuckoo
//	go run ./examples/cuckoo sweep --strategy cuckoo --param ways=1,2,4,8,16
//	go run ./examples/cuckoo replay --strategy cuckoo,robinhood --hash default,fnv
package main

import (
	"github.com/bufmap/bufmap/lab"
	"github.com/bufmap/bufmap/mapping"
)

func main() {
	lab.Command{
		Strategies: []lab.Strategy{{
			Name:     "cuckoo",
			Params:   map[string]float64{"ways": 4},
			Page:     newTable[mapping.Tag],
			Relation: newTable[mapping.RelFileBackend],
			Uint64:   newTable[uint64],
		}},
		Hashes: []lab.Hash{{Name: "fnv", Page: fnvPage, Relation: fnvRelation, Uint64: fnvUint64}},
	}.Main()
}
