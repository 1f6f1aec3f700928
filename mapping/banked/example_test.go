package banked_test

import (
	"fmt"
	"log"

	"github.com/bufmap/bufmap/hashfn"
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
