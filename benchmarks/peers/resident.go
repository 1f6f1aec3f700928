package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/maypok86/otter/v2"

	"github.com/bufmap/bufmap/bufpool"
)

// garbage keeps the compiler from putting the garbage on the stack.
var garbage []byte

// resident fills a cache, makes three times as much garbage, and prints the most
// memory that the process had. With the default sizes the cache is of 1 GiB.
func resident(b *bench) error {
	if residentMiB() == 0 {
		b.printf("\nresident memory is left out: it needs /proc\n")
		return nil
	}
	pages := slices.Max(b.sizes) / 4
	peak := func() (most float64) {
		for i := range 3 * pages {
			garbage = make([]byte, hitPageSize)
			if garbage[0] = 1; i%1024 == 0 {
				most = max(most, residentMiB())
			}
		}
		return most
	}
	b.printf("\n%-48s%10s%10s\n", fmt.Sprintf("resident MiB, with %d MiB of pages", pages*hitPageSize>>20), "peak", "closed")

	debug.FreeOSMemory()
	p := must(bufpool.New(bufpool.Config[uint64]{Frames: pages, PageSize: hitPageSize, Store: numberedPages{}}))
	for n := range uint64(pages) {
		if err := p.View(b.ctx, n, func([]byte) error { return nil }); err != nil {
			return err
		}
	}
	most := peak()
	if err := p.Close(); err != nil {
		return err
	}
	b.line("pool", "%.0f", most, residentMiB())

	debug.FreeOSMemory()
	o := otter.Must(&otter.Options[uint64, []byte]{MaximumSize: pages})
	for n := range uint64(pages) {
		o.Set(n, slices.Repeat([]byte{1}, hitPageSize))
	}
	b.line("otter", "%.0f", peak())
	o.StopAllGoroutines()
	return nil
}

// residentMiB returns 0 if the system does not say.
func residentMiB() float64 {
	var size, pages int64
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &size, &pages)
	return float64(pages) * float64(os.Getpagesize()) / (1 << 20)
}
