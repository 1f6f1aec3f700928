package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/dgraph-io/ristretto/v2"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/maypok86/otter/v2"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
)

// A hit finds a cached page and reads its first eight bytes, which are its number.
const (
	hitPageSize = 4096
	fewPages    = 4       // as at the top of a tree
	mostPages   = 1 << 17 // 512 MiB
	viewName    = "pool.View"
	eachName    = "pool.ViewEach"
	getName     = "pool.Get, RLock"
)

// A pageReader reads pages that are all cached, and returns 0 if each was right.
type pageReader struct {
	name string
	read func(numbers []uint64) (wrong uint64)
}

func pool(b *bench) error {
	sizes := slices.DeleteFunc(append([]int{fewPages}, b.sizes...), func(n int) bool { return n > mostPages })
	for _, sparse := range []bool{false, true} {
		for goroutines := 1; goroutines <= 2; goroutines++ {
			if err := poolHits(b, sizes, sparse, goroutines); err != nil {
				return err
			}
		}
	}
	return nil
}

func poolHits(b *bench, sizes []int, sparse bool, goroutines int) error {
	title := fmt.Sprintf("page read, dense, %d goroutine(s)", goroutines)
	if sparse {
		title = fmt.Sprintf("page read, a tenth, %d goroutine(s)", goroutines)
	}
	finish := func() error { return nil }
	g, err := b.grid(title, sizes, func(pages int) (field []measure.Contestant, err error) {
		if err := finish(); err != nil {
			return nil, err
		}
		random := rand.New(rand.NewPCG(b.timing.Seed, uint64(pages)))
		numbers := cachedPages(random, pages, sparse)
		ours, closeOurs := poolReaders(numbers)
		theirs, closeTheirs := cacheReaders(numbers)
		finish = func() error { closeTheirs(); return closeOurs() }
		probes := make([][]uint64, goroutines)
		for i := range probes {
			for range max(1<<16, 4*pages) {
				probes[i] = append(probes[i], numbers[random.IntN(pages)])
			}
		}
		for _, r := range append(ours, theirs...) {
			field = append(field, r.contestant(probes, 2*pages))
		}
		return field, nil
	})
	if err = errors.Join(err, finish()); err != nil {
		return err
	}
	g.over("otter", viewName)
	g.ratio("best cache", func(name string) bool { return !strings.HasPrefix(name, "pool.") }, viewName)
	g.over("otter", getName)
	g.over(eachName, viewName)
	return nil
}

// cachedPages returns the first so many numbers, or a random tenth of ten times as
// many, in random order.
func cachedPages(random *rand.Rand, pages int, sparse bool) (numbers []uint64) {
	among := pages
	if sparse {
		among *= 10
	}
	for _, n := range random.Perm(among)[:pages] {
		numbers = append(numbers, uint64(n))
	}
	return numbers
}

func (r pageReader) contestant(probes [][]uint64, warmUp int) measure.Contestant {
	cursors := make([]matrix.Cursor, len(probes))
	return measure.Contestant{Name: r.name, WarmUp: warmUp, Run: measure.Parallel(len(probes), func(part, n int) error {
		return cursors[part].Advance(len(probes[part]), n, func(from, to int) error {
			if r.read(probes[part][from:to]) != 0 {
				return fmt.Errorf("%s gave a wrong page, or none", r.name)
			}
			return nil
		})
	})}
}

// numberedPages is a store whose pages start with their numbers.
type numberedPages struct{}

func (numberedPages) ReadPage(_ context.Context, n uint64, page []byte) error {
	binary.LittleEndian.PutUint64(page, n)
	return nil
}
func (numberedPages) WritePage(context.Context, uint64, []byte) error { return nil }
func (numberedPages) Sync(context.Context) error                      { return nil }

// roomFor leaves no cache any cause to evict.
func roomFor(numbers []uint64) int { return len(numbers) + len(numbers)/8 + 1 }

func poolReaders(numbers []uint64) ([]pageReader, func() error) {
	ctx := context.Background()
	p := must(bufpool.New(bufpool.Config[uint64]{Frames: roomFor(numbers), PageSize: hitPageSize, Store: numberedPages{}}))
	view := func(numbers []uint64) (wrong uint64) {
		for _, n := range numbers {
			if p.View(ctx, n, func(page []byte) error {
				wrong |= binary.LittleEndian.Uint64(page) ^ n
				return nil
			}) != nil {
				return 1
			}
		}
		return wrong
	}
	get := func(numbers []uint64) (wrong uint64) {
		for _, n := range numbers {
			page, err := p.Get(ctx, n)
			if err != nil {
				return 1
			}
			page.RLock()
			wrong |= binary.LittleEndian.Uint64(page.Bytes()) ^ n
			page.RUnlock()
			page.Release()
		}
		return wrong
	}
	each := func(numbers []uint64) (wrong uint64) {
		if p.ViewEach(ctx, slices.Values(numbers), func(n uint64, page []byte) error {
			wrong |= binary.LittleEndian.Uint64(page) ^ n
			return nil
		}) != nil {
			return 1
		}
		return wrong
	}
	view(numbers)
	return []pageReader{{viewName, view}, {getName, get}, {eachName, each}}, func() error {
		if misses := p.Stats().Misses; misses != int64(len(numbers)) {
			return errors.Join(fmt.Errorf("the pool missed %d times on %d pages", misses, len(numbers)), p.Close())
		}
		return p.Close()
	}
}

// cacheReaders gives the caches one set of pages between them. Each has a loop of
// its own, to keep its calls direct.
func cacheReaders(numbers []uint64) ([]pageReader, func()) {
	room := roomFor(numbers)
	o := otter.Must(&otter.Options[uint64, []byte]{MaximumSize: room, InitialCapacity: room})
	r := must(ristretto.NewCache(&ristretto.Config[uint64, []byte]{
		NumCounters: 10 * int64(room), MaxCost: int64(room), BufferItems: 64, IgnoreInternalCost: true,
	}))
	l := must(lru.New[uint64, []byte](room))
	for _, n := range numbers {
		page := make([]byte, hitPageSize)
		binary.LittleEndian.PutUint64(page, n)
		o.Set(n, page)
		l.Add(n, page)
		for !r.Set(n, page, 1) { // Its queue is full.
			r.Wait()
		}
	}
	o.CleanUp()
	r.Wait()
	return []pageReader{
			{"otter", func(numbers []uint64) (wrong uint64) {
				for _, n := range numbers {
					page, _ := o.GetIfPresent(n)
					wrong |= differs(page, n)
				}
				return wrong
			}},
			{"ristretto", func(numbers []uint64) (wrong uint64) {
				for _, n := range numbers {
					page, _ := r.Get(n)
					wrong |= differs(page, n)
				}
				return wrong
			}},
			{"golang-lru", func(numbers []uint64) (wrong uint64) {
				for _, n := range numbers {
					page, _ := l.Get(n)
					wrong |= differs(page, n)
				}
				return wrong
			}},
		}, func() {
			o.StopAllGoroutines()
			r.Close()
		}
}

func differs(page []byte, n uint64) uint64 {
	if len(page) < 8 {
		return 1
	}
	return binary.LittleEndian.Uint64(page) ^ n
}
