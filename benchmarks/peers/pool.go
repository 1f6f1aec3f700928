package main

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/dgraph-io/ristretto/v2"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/maypok86/otter/v2"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
)

// A cache holds a bounded number of pages. A page stands for itself by its block
// number, and no contestant reads page memory on the clock.
type cache interface {
	// hit fetches pages that are all there.
	hit(ops pageOps) (wrong mapping.Slot)
	// fetch fetches a page, and reports whether it was there.
	fetch(page mapping.Tag) bool
	close()
}

var caches = []struct {
	name string
	make func(pages int) cache
}{
	{"bufmap pool, Get and Release", newOurs}, {"otter", newOtter}, {"ristretto", newRistretto}, {"golang-lru", newLRU},
}

func pool(b *bench) error {
	for goroutines := 1; goroutines <= 2; goroutines++ {
		var open []cache
		closeAll := func() {
			for _, c := range open {
				c.close()
			}
			open = nil
		}
		title := fmt.Sprintf("cache hit, %d goroutine(s)", goroutines)
		g, err := b.grid(title, b.sizes, func(pages int) (field []measure.Contestant, err error) {
			closeAll()
			s := script[mapping.Tag](b, "hit", pages, goroutines)
			for _, kind := range caches {
				c := kind.make(pages + pages/8) // With room to spare, none has cause to evict.
				open = append(open, c)
				for _, op := range s.Preload {
					c.fetch(op.Key)
				}
				field = append(field, looping(kind.name, s, c.hit))
			}
			return field, nil
		})
		closeAll()
		if err != nil {
			return err
		}
		g.leads()
	}
	return nil
}

func wrongUnless(right bool) mapping.Slot {
	if right {
		return 0
	}
	return 1
}

type ours struct {
	pool  *bufpool.Pool[mapping.Tag]
	reads int
}

func newOurs(pages int) cache {
	c := new(ours)
	c.pool = must(bufpool.New(bufpool.Config[mapping.Tag]{Frames: pages, PageSize: 64, Store: c, NoBackgroundWriter: true}))
	return c
}

func (c *ours) ReadPage(_ context.Context, key mapping.Tag, page []byte) error {
	c.reads++
	binary.LittleEndian.PutUint32(page, key.Block)
	return nil
}
func (c *ours) WritePage(context.Context, mapping.Tag, []byte) error { return nil }
func (c *ours) Sync(context.Context) error                           { return nil }

func (c *ours) hit(ops pageOps) mapping.Slot {
	ctx, reads := context.Background(), c.reads
	for i := range ops {
		page, err := c.pool.Get(ctx, ops[i].Key)
		if err != nil {
			return 1
		}
		page.Release()
	}
	return wrongUnless(c.reads == reads)
}

func (c *ours) fetch(key mapping.Tag) bool {
	reads := c.reads
	page, err := c.pool.Get(context.Background(), key)
	if err != nil || binary.LittleEndian.Uint32(page.Bytes()) != key.Block {
		panic(fmt.Sprint("the pool served the wrong page: ", err))
	}
	page.Release()
	return c.reads == reads
}

func (c *ours) close() { _ = c.pool.Close() }

type otterCache struct {
	*otter.Cache[mapping.Tag, uint32]
}

func newOtter(pages int) cache {
	return otterCache{otter.Must(&otter.Options[mapping.Tag, uint32]{MaximumSize: pages, InitialCapacity: pages})}
}

func (c otterCache) hit(ops pageOps) (wrong mapping.Slot) {
	for i := range ops {
		block, _ := c.GetIfPresent(ops[i].Key)
		wrong |= mapping.Slot(block ^ ops[i].Key.Block)
	}
	return wrong
}

func (c otterCache) fetch(key mapping.Tag) bool {
	_, ok := c.GetIfPresent(key)
	if !ok {
		c.Set(key, key.Block)
		c.CleanUp() // Or it would hold more than its size for a while.
	}
	return ok
}

func (c otterCache) close() { c.StopAllGoroutines() }

// Ristretto takes no struct for a key, so it is given the key's hash.
type ristrettoCache struct {
	*ristretto.Cache[uint64, uint32]
}

const ristrettoSeed = 0x4b33a62e

func newRistretto(pages int) cache {
	return ristrettoCache{must(ristretto.NewCache(&ristretto.Config[uint64, uint32]{
		NumCounters: 10 * int64(pages), MaxCost: int64(pages), BufferItems: 64, IgnoreInternalCost: true,
	}))}
}

func (c ristrettoCache) hit(ops pageOps) (wrong mapping.Slot) {
	for i := range ops {
		block, _ := c.Get(uint64(hashTag(&ops[i].Key, ristrettoSeed)))
		wrong |= mapping.Slot(block ^ ops[i].Key.Block)
	}
	return wrong
}

func (c ristrettoCache) fetch(key mapping.Tag) bool {
	id := uint64(hashTag(&key, ristrettoSeed))
	_, ok := c.Get(id)
	if !ok {
		c.Set(id, key.Block, 1)
		c.Wait() // A Set takes effect later, or never if its queue is full.
	}
	return ok
}

func (c ristrettoCache) close() { c.Close() }

type lruCache struct {
	*lru.Cache[mapping.Tag, uint32]
}

func newLRU(pages int) cache { return lruCache{must(lru.New[mapping.Tag, uint32](pages))} }

func (c lruCache) hit(ops pageOps) (wrong mapping.Slot) {
	for i := range ops {
		block, _ := c.Get(ops[i].Key)
		wrong |= mapping.Slot(block ^ ops[i].Key.Block)
	}
	return wrong
}

func (c lruCache) fetch(key mapping.Tag) bool {
	_, ok := c.Get(key)
	if !ok {
		c.Add(key, key.Block)
	}
	return ok
}

func (c lruCache) close() {}
