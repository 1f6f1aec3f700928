//go:build !(mips || mips64 || ppc64 || s390x)

// New refuses on big-endian machines.

package swiss_test

import (
	"fmt"
	"log"

	"github.com/bufmap/bufmap/mapping/swiss"
)

// Insert does not overwrite, although the table behind it would.
func Example() {
	m, err := swiss.New(swiss.Config[uint64]{})
	if err != nil {
		log.Fatal(err)
	}
	m.Insert(42, 1)
	fmt.Println(m.Insert(42, 2))
	// Output:
	// 1 Exists
}
