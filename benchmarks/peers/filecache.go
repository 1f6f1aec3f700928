package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/maypok86/otter/v2"

	"github.com/bufmap/bufmap/filecache"
	"github.com/bufmap/bufmap/internal/lab/measure"
)

const (
	filePageSize = 16 << 10
	smallRead    = 128
	// entriesPerPage scales the tables' sizes to numbers of pages that fit in memory.
	entriesPerPage = 128
)

// A fileCache puts one file behind room for so many pages.
type fileCache func(source io.ReaderAt, size int64, pages int) (file io.ReaderAt, release func())

var fileCaches = []struct {
	name string
	open fileCache
}{
	{"bufmap filecache", openOurs(filePageSize)}, {"otter", openOtter},
	{"golang-lru", openLRUs(0)}, {"golang-lru, 64 shards", openLRUs(6)},
}

func cachedReads(b *bench) error {
	var columns []int
	for _, size := range b.sizes {
		columns = append(columns, max(size/entriesPerPage, 1))
	}
	for goroutines := 1; goroutines <= 2; goroutines++ {
		var releases []func()
		releaseAll := func() {
			for _, release := range releases {
				release()
			}
			releases = nil
		}
		title := fmt.Sprintf("cached 128 bytes, by pages, %d goroutine(s)", goroutines)
		g, err := b.grid(title, columns, func(pages int) (field []measure.Contestant, err error) {
			releaseAll()
			size := int64(pages) * filePageSize
			for _, kind := range fileCaches {
				source := new(offsetSource)
				file, release := kind.open(source, size, 2*pages) // None has cause to evict.
				releases = append(releases, release)
				if _, err := io.Copy(io.Discard, io.NewSectionReader(file, 0, size)); err != nil {
					return nil, err
				}
				source.forbidden = true
				field = append(field, smallReader(kind.name, file, size, goroutines, b.timing.Seed))
			}
			return field, nil
		})
		releaseAll()
		if err != nil {
			return err
		}
		for _, peer := range fileCaches[1:] {
			g.over(peer.name, fileCaches[0].name)
		}
		g.leads()
	}
	return nil
}

// smallReader reads at random multiples of eight bytes, so a few reads span two pages.
func smallReader(name string, file io.ReaderAt, size int64, goroutines int, seed uint64) measure.Contestant {
	type reader struct {
		rng rand.PCG
		p   [smallRead]byte
		_   [128]byte // keeps two goroutines out of one cache line
	}
	readers := make([]reader, goroutines)
	for i := range readers {
		readers[i].rng.Seed(seed, uint64(i))
	}
	places := uint64(size-smallRead) / 8
	return measure.Contestant{Name: name, WarmUp: 1 << 14, Run: measure.Parallel(goroutines, func(worker, n int) error {
		r := &readers[worker]
		for range n {
			offset := r.rng.Uint64() >> 32 * places >> 32 * 8
			if _, err := file.ReadAt(r.p[:], int64(offset)); err != nil {
				return err
			}
			if err := checkOffsets(r.p[:], offset); err != nil {
				return err
			}
		}
		return nil
	})}
}

// coldReads times a long read from a slow source: the first of a new cache, which
// has to touch its memory, and one that has to evict.
func coldReads(b *bench) error {
	const length, capacity = 4 << 20, 16 << 20
	pageSizes, p := []int{4 << 10, 16 << 10, 64 << 10}, make([]byte, length)
	source := &offsetSource{delay: 5 * time.Millisecond}
	var bare, empty, full []float64
	for _, pageSize := range pageSizes {
		var samples [3][]float64
		for range b.timing.Rounds {
			file, release := openOurs(pageSize)(source, 1<<40, capacity/pageSize)
			var errs []error
			read := func(from io.ReaderAt, place int64) float64 {
				offset, start := 2*place*length+8, time.Now()
				_, err := from.ReadAt(p, offset)
				elapsed := time.Since(start)
				errs = append(errs, err, checkOffsets(p, uint64(offset)))
				return elapsed.Seconds() * 1000
			}
			samples[0] = append(samples[0], read(source, 0))
			samples[1] = append(samples[1], read(file, 1))
			for place := range int64(capacity / length) {
				read(file, 2+place)
			}
			samples[2] = append(samples[2], read(file, 0))
			release()
			if err := errors.Join(append(errs, b.ctx.Err())...); err != nil {
				return err
			}
		}
		for i, line := range []*[]float64{&bare, &empty, &full} {
			*line = append(*line, measure.NewTiming(samples[i]...).Median)
		}
	}
	b.heading("4 MiB from a 5 ms source, by page size, ms", pageSizes)
	b.line("the source alone", "%.1f", bare...)
	b.line("bufmap filecache, new", "%.1f", empty...)
	b.line("bufmap filecache, full", "%.1f", full...)
	return nil
}

// An offsetSource is a file in which every eight bytes hold their own offset.
type offsetSource struct {
	delay     time.Duration
	forbidden bool
}

func (s *offsetSource) ReadAt(p []byte, offset int64) (int, error) {
	if s.forbidden {
		return 0, errors.New("a page that should be cached was read again")
	}
	time.Sleep(s.delay)
	for i := 0; i < len(p); i += 8 {
		binary.LittleEndian.PutUint64(p[i:], uint64(offset)+uint64(i))
	}
	return len(p), nil
}

var errWrongBytes = errors.New("wrong bytes")

func checkOffsets(p []byte, offset uint64) error {
	if last := len(p) - 8; binary.LittleEndian.Uint64(p) != offset || binary.LittleEndian.Uint64(p[last:]) != offset+uint64(last) {
		return errWrongBytes
	}
	return nil
}

func openOurs(pageSize int) fileCache {
	return func(source io.ReaderAt, size int64, pages int) (io.ReaderAt, func()) {
		c := must(filecache.New(filecache.Config{Bytes: int64(pages) * int64(pageSize), PageSize: pageSize}))
		return must(c.Open(source, size)), func() { _ = c.Close() }
	}
}

// A pagedFile is the page cache that one would write on a library's cache, with every
// advantage: its key is an integer, its page size a constant, and it leaves out
// closing, sharing of misses, and read-ahead.
type pagedFile struct {
	source io.ReaderAt
	size   int64
	get    func(page uint64) ([]byte, bool)
	set    func(page uint64, data []byte)
}

func (f *pagedFile) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, errors.New("negative offset")
	}
	for n < len(p) {
		at := uint64(offset) + uint64(n)
		if at >= uint64(f.size) {
			return n, io.EOF
		}
		page := at / filePageSize
		data, ok := f.get(page)
		if !ok {
			start := int64(page * filePageSize)
			data = make([]byte, min(filePageSize, f.size-start))
			if _, err := f.source.ReadAt(data, start); err != nil {
				return n, err
			}
			f.set(page, data)
		}
		n += copy(p[n:], data[at%filePageSize:])
	}
	return n, nil
}

func openOtter(source io.ReaderAt, size int64, pages int) (io.ReaderAt, func()) {
	c := otter.Must(&otter.Options[uint64, []byte]{MaximumSize: pages, InitialCapacity: pages})
	return &pagedFile{source, size, c.GetIfPresent, func(page uint64, data []byte) { c.Set(page, data) }},
		func() { c.StopAllGoroutines() }
}

// openLRUs spreads the pages over 2^bits caches, since each has one lock.
func openLRUs(bits int) fileCache {
	return func(source io.ReaderAt, size int64, pages int) (io.ReaderAt, func()) {
		shards, mask := make([]*lru.Cache[uint64, []byte], 1<<bits), uint64(1)<<bits-1
		for i := range shards {
			shards[i] = must(lru.New[uint64, []byte](pages>>bits + 1))
		}
		return &pagedFile{
			source, size,
			func(page uint64) ([]byte, bool) { return shards[page&mask].Get(page) },
			func(page uint64, data []byte) { shards[page&mask].Add(page, data) },
		}, func() {}
	}
}
