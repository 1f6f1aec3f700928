package slru_test

import (
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/bufmap/bufmap/slru"
)

// A commit log keeps two bits for each transaction.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "xact")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()

	cache, err := slru.Open(slru.Config{Dir: dir, Buffers: 128})
	check(err)

	const (
		perPage   = slru.PageSize * 4
		committed = 1

		xid               = 40_001
		page, index, bits = xid / perPage, xid % perPage / 4, xid % 4 * 2
	)
	check(cache.Zero(page)) // once, before the page's first transaction begins
	check(cache.Update(page, func(p []byte) { p[index] |= committed << bits }))
	check(cache.Flush())

	var status byte
	check(cache.View(page, func(p []byte) { status = p[index] >> bits & 3 }))
	fmt.Println("committed:", status == committed)

	err = cache.View(page+1, func([]byte) {})
	fmt.Println("next page missing:", errors.Is(err, slru.ErrNoPage))
	fmt.Printf("%+v\n", cache.Stats())
	check(cache.Close())
	// Output:
	// committed: true
	// next page missing: true
	// {Hits:2 Reads:0 Writes:1}
}
