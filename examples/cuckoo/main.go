// Command cuckoo is the bufmap command with one more strategy: a cuckoo table that
// uses only public packages, as one in your own module would.
//
//	go test ./examples/cuckoo
//	go run ./examples/cuckoo sweep --strategy cuckoo --param ways=1,2,4,8,16
//	go run ./examples/cuckoo replay
package main

import (
	"github.com/bufmap/bufmap/lab"
	"github.com/bufmap/bufmap/mapping"
)

func main() {
	lab.Main(lab.Strategy{
		Name:     "cuckoo",
		Params:   map[string]float64{"ways": 4},
		Page:     newTable[mapping.Tag],
		Relation: newTable[mapping.RelFileBackend],
		Uint64:   newTable[uint64],
	})
}
