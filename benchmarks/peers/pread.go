package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/arena"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/pagefile"
)

// This file races the default pool, on a pagefile of eight times its size, against
// reading the same file with no pool at all.

const (
	preadPerFrame  = 8
	maxPreadFrames = 16384
	crowd          = 64 // goroutines
	scanChunk      = 1 << 20
)

// A preadRace is the file, opened both ways.
type preadRace struct {
	*bench
	pages  int
	bare   bareFile
	pool   *bufpool.Pool[uint64]
	frames []byte // as much memory as the pool's, and on huge pages too
}

// onFile runs a race on a file that the kernel has cached, and another with direct I/O.
func (b *bench) onFile(cached, direct func(*preadRace) error) error {
	dir, err := os.MkdirTemp("", "peers")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // It holds only what is made below.
	path, frames := filepath.Join(dir, "pages"), min(slices.Max(b.sizes), maxPreadFrames)
	pages := (preadPerFrame*frames + 255) &^ 255 // whole chunks
	if err := writeStamped(path, uint64(pages)); err != nil {
		return err
	}
	memory := arena.Block(pages / preadPerFrame * fetchPageSize)
	for i := range memory {
		memory[i] = 1
	}
	for i, race := range []func(*preadRace) error{cached, direct} {
		bare, err := openBare(path, i == 1)
		if err != nil {
			b.printf("\nreads of %s are left out (direct I/O: %t): %v\n", path, i == 1, err)
			continue
		}
		store, err := pagefile.Open(pagefile.Config{Path: path, PageSize: fetchPageSize, ReadOnly: true, Direct: i == 1})
		if err != nil {
			return errors.Join(err, bare.Close())
		}
		pool := must(bufpool.New(bufpool.Config[uint64]{Frames: frames, Store: store, Runs: store}))
		if err := errors.Join(race(&preadRace{b, pages, bare, pool, memory}), pool.Close(), store.Close(), bare.Close()); err != nil {
			return err
		}
	}
	return nil
}

func preads(b *bench) error { return b.onFile((*preadRace).cachedReads, (*preadRace).directReads) }

func (r *preadRace) cachedReads() error {
	for _, skew := range []float64{0.9, 0} {
		if err := r.race(fmt.Sprintf("cached file, Zipf %g, by goroutines", skew), skew, 6, 1, 2); err != nil {
			return err
		}
	}
	return r.tails()
}

func (r *preadRace) directReads() error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(crowd))
	return r.race(fmt.Sprintf("direct I/O, GOMAXPROCS %d, by goroutines", crowd), 0, 2, 1, 2, crowd)
}

const coldPread = "pread into frames"

// readers returns the ways to read a page, for so many goroutines. Each of pread's has a
// buffer of its own, which stays in its processor's cache. The last reads into as much
// memory as the pool has, and so is the least that any cache's miss can take.
func (r *preadRace) readers(goroutines int) (names []string, reads []func(goroutine int, n uint64) error) {
	buffers := arena.Block(goroutines * fetchPageSize)
	share := r.pages / preadPerFrame / goroutines
	into := func(memory []byte, i int, n uint64) error {
		page := memory[i*fetchPageSize:][:fetchPageSize]
		return checkStamp(page, n, r.bare.pread(page, int64(n)*fetchPageSize))
	}
	return []string{"pread", "pool", coldPread}, []func(int, uint64) error{
		func(g int, n uint64) error { return into(buffers, g, n) },
		func(_ int, n uint64) error { return fetchStamped(r.ctx, r.pool, n) },
		func(g int, n uint64) error { return into(r.frames, g*share+int(n)%share, n) },
	}
}

func checkStamp(page []byte, n uint64, err error) error {
	if got := binary.LittleEndian.Uint64(page); err == nil && got != n {
		return fmt.Errorf("page %d was read for page %d", got, n)
	}
	return err
}

// draw returns page numbers from a Zipf distribution whose ranks are scattered over the
// file. With no skew that is the uniform one.
func (r *preadRace) draw(skew float64) []uint64 {
	random := rand.New(rand.NewPCG(r.timing.Seed, 0))
	sums, sum := make([]float64, r.pages), 0.0
	for rank := range sums {
		sum += math.Pow(float64(rank+1), -skew)
		sums[rank] = sum
	}
	pageOf, numbers := random.Perm(r.pages), make([]uint64, 16*r.pages)
	for i := range numbers {
		rank, _ := slices.BinarySearch(sums, random.Float64()*sum)
		numbers[i] = uint64(pageOf[rank])
	}
	return numbers
}

// race first warms the pool with so many poolfuls of reads.
func (r *preadRace) race(title string, skew float64, poolfuls int, crowds ...int) error {
	numbers := r.draw(skew)
	for _, n := range numbers[len(numbers)-poolfuls*r.pages/preadPerFrame:] {
		if err := fetchStamped(r.ctx, r.pool, n); err != nil {
			return err
		}
	}
	g, err := r.grid(title, crowds, func(goroutines int) (field []measure.Contestant, err error) {
		names, reads := r.readers(goroutines)
		for i, read := range reads {
			done, share := make([]int, goroutines), len(numbers)/goroutines
			field = append(field, measure.Contestant{Name: names[i], Run: measure.Parallel(goroutines, func(g, n int) error {
				from := done[g]
				done[g] += n
				for j := range n {
					if err := read(g, numbers[g*share+(from+j)%share]); err != nil {
						return err
					}
				}
				return nil
			})})
		}
		return field, nil
	})
	if err == nil {
		g.over("pool", "pread")
		g.over(coldPread, "pread")
	}
	return err
}

// tails times each uniform read of a crowd. Every goroutine yields between its reads, as
// a server's would, or the scheduler's time slices would be what is measured.
func (r *preadRace) tails() error {
	const each = 80
	numbers := r.draw(0)
	names, reads := r.readers(crowd)
	times := make([][]time.Duration, len(reads))
	for round := range r.timing.Rounds {
		for i, read := range reads {
			took := make([]time.Duration, crowd*each)
			if _, err := measure.Parallel(crowd, func(g, _ int) (err error) {
				for j := g * each; j < (g+1)*each && err == nil; j++ {
					start := time.Now()
					err = read(g, numbers[(round*len(took)+j)%len(numbers)])
					took[j] = time.Since(start)
					runtime.Gosched()
				}
				return err
			})(crowd); err != nil {
				return err
			}
			times[i] = append(times[i], took...)
		}
	}
	r.heading(fmt.Sprintf("%d goroutines, µs, by percentile", crowd), []int{50, 99})
	var p99 []float64
	for i, name := range names {
		slices.Sort(times[i])
		at := func(percent int) float64 { return times[i][len(times[i])*percent/100].Seconds() * 1e6 }
		r.line(name, "%.1f", at(50), at(99))
		p99 = append(p99, at(99))
	}
	r.line("pool / pread, at the 99th", "%.2fx", p99[1]/p99[0])
	return nil
}

func scanFile(b *bench) error {
	return b.onFile(
		func(r *preadRace) error { return r.scan("scan of a cached file") },
		func(r *preadRace) error { return r.scan("scan with direct I/O") })
}

// scan goes round and round the file, a chunk at a time. The column is the pool's size.
func (r *preadRace) scan(title string) error {
	const chunkPages = scanChunk / fetchPageSize
	ring, buffer := must(r.pool.NewRing(0)), arena.Block(scanChunk)
	scanner := func(name string, read func(first uint64) error) measure.Contestant {
		first := 0
		return measure.Contestant{Name: name, Run: func(n int) (done int, err error) {
			for ; done < n && err == nil; done += chunkPages {
				err = read(uint64(first))
				first = (first + chunkPages) % r.pages
			}
			return done, err
		}}
	}
	g, err := r.grid(title+", a page", []int{int(r.pool.Stats().Frames)}, func(int) ([]measure.Contestant, error) {
		return []measure.Contestant{
			scanner("pread of 1 MiB", func(first uint64) error {
				err := r.bare.pread(buffer, int64(first)*fetchPageSize)
				for i := range uint64(chunkPages) {
					err = checkStamp(buffer[i*fetchPageSize:], first+i, err)
				}
				return err
			}),
			scanner("Ring.ViewEach", func(first uint64) error {
				return ring.ViewEach(r.ctx, func(yield func(uint64) bool) {
					for n := first; n < first+chunkPages && yield(n); {
						n++
					}
				}, func(n uint64, page []byte) error { return checkStamp(page, n, nil) })
			}),
		}, nil
	})
	if err == nil {
		g.over("Ring.ViewEach", "pread of 1 MiB")
	}
	return err
}
