// Command pooluser imports bufpool and nothing else of ours, as a user's program may. The
// tests build it.
package main

import (
	"context"

	"github.com/bufmap/bufmap/bufpool"
)

type key struct{ file, page uint32 }

func main() {
	pool, _ := bufpool.New(bufpool.Config[key]{})
	page, _ := pool.Get(context.Background(), key{})
	page.Release()
}
