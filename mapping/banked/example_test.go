package banked_test

import (
	"fmt"
	"log"
	"sync"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
)

// Even pages share a bank here, so the third is refused while the other bank is empty.
func Example() {
	m, err := banked.New(banked.Config[int64]{Capacity: 4, BankSize: 2, Hash: hashfn.Trivial[int64]})
	if err != nil {
		log.Fatal(err)
	}
	m.Insert(0, 10)
	m.Insert(2, 11)
	_, outcome := m.Insert(4, 12)
	fmt.Println(outcome, m.AppendConflicts(nil, 4))

	m.Delete(0) // the page in slot 10
	fmt.Println(m.Insert(4, 10))
	// Output:
	// Full [10 11]
	// 10 Inserted
}

// Two goroutines insert at once. Even and odd pages have a bank and a lock each.
func ExampleNewShared() {
	m, err := banked.NewShared(banked.Config[int64]{Capacity: 32, Hash: hashfn.Trivial[int64]})
	if err != nil {
		log.Fatal(err)
	}
	var wg sync.WaitGroup
	for first := range int64(2) {
		wg.Go(func() {
			for page := first; page < 32; page += 2 {
				m.Insert(page, mapping.Slot(100+page))
			}
		})
	}
	wg.Wait()
	fmt.Println(m.Len())
	fmt.Println(m.Lookup(7))
	// Output:
	// 32
	// 107 true
}
