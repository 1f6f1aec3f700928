// Command user imports the root package and nothing else of ours, as a user's
// program may. The tests build it.
package main

import (
	"sync"

	"github.com/bufmap/bufmap"
)

type page struct {
	file        struct{ space, database, relation uint32 }
	fork, block uint32
}

func main() {
	shared, _ := bufmap.NewShared(bufmap.Config[page]{})
	alone, _ := bufmap.New(bufmap.Config[page]{})
	var wg sync.WaitGroup
	wg.Go(func() { write(shared, alone) })
	read(shared, alone)
	wg.Wait()

	numbers, _ := bufmap.NewShared(bufmap.Config[uint64]{}) // An integer key takes other paths.
	numbers.Lookup(1)
}

//go:noinline
func write(shared *bufmap.SharedMap[page], alone *bufmap.Map[page]) {
	shared.Insert(page{}, 1)
	shared.Delete(page{})
	alone.Insert(page{}, 1)
	alone.Delete(page{})
}

//go:noinline
func read(shared *bufmap.SharedMap[page], alone *bufmap.Map[page]) {
	shared.Lookup(page{block: 1})
	alone.Lookup(page{block: 1})
}
