package bufpool_test

import (
	"bytes"
	"context"
	"encoding/json"
	"expvar"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/pagefile"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// A fileStore keeps page n at the nth place in one file.
type fileStore struct{ file *os.File }

func (s fileStore) ReadPage(_ context.Context, n int64, page []byte) error {
	_, err := s.file.ReadAt(page, n*int64(len(page)))
	return err
}

func (s fileStore) WritePage(_ context.Context, n int64, page []byte) error {
	_, err := s.file.WriteAt(page, n*int64(len(page)))
	return err
}

func (s fileStore) Sync(context.Context) error { return s.file.Sync() }

func Example() {
	file, err := os.CreateTemp("", "pages")
	check(err)
	defer func() { check(os.Remove(file.Name())) }()
	defer func() { check(file.Close()) }()

	ctx := context.Background()
	pool, err := bufpool.New(bufpool.Config[int64]{Frames: 4, Store: fileStore{file}})
	check(err)

	// Ten pages do not fit in four frames, so some are written out on the way.
	for n := range int64(10) {
		page, err := pool.Create(ctx, n)
		check(err)
		page.Lock()
		copy(page.Bytes(), fmt.Sprint("page ", n))
		page.MarkDirty(0)
		page.Unlock()
		page.Release()
	}
	check(pool.Flush(ctx)) // Now all ten are durable.

	page, err := pool.Get(ctx, 3)
	check(err)
	page.RLock()
	fmt.Printf("%s\n", page.Bytes()[:6])
	page.RUnlock()
	page.Release()

	check(pool.Close())
	// Output: page 3
}

// thousandPages returns a file whose page n begins with the last digit of n.
func thousandPages() (file *pagefile.Store, remove func()) {
	dir, err := os.MkdirTemp("", "pages")
	check(err)
	file, err = pagefile.Open(pagefile.Config{Path: filepath.Join(dir, "pages"), PageSize: 4096})
	check(err)
	page := make([]byte, 4096)
	for n := range uint64(1000) {
		page[0] = byte(n % 10)
		check(file.WritePage(context.Background(), n, page))
	}
	return file, func() {
		check(file.Close())
		check(os.RemoveAll(dir))
	}
}

// A scan reads in runs, and keeps to the frames of its ring.
func ExampleRing_ViewEach() {
	file, remove := thousandPages()
	defer remove()
	pool, err := bufpool.New(bufpool.Config[uint64]{Frames: 512, Store: file, Runs: file})
	check(err)
	defer func() { check(pool.Close()) }()

	everyPage := func(yield func(uint64) bool) {
		for n := range uint64(1000) {
			if !yield(n) {
				return
			}
		}
	}
	ring, err := pool.NewRing(0)
	check(err)
	sum := 0
	check(ring.ViewEach(context.Background(), everyPage, func(_ uint64, page []byte) error {
		sum += int(page[0])
		return nil
	}))
	fmt.Println("sum:", sum, "frames used:", pool.Stats().Cached)
	// Output: sum: 4500 frames used: 32
}

// A checkpoint writes the changes that came before it, and leaves the later ones.
func ExamplePool_FlushBefore() {
	file, remove := thousandPages()
	defer remove()
	var records []string // the log; a record's LSN is its number, from 1
	pool, err := bufpool.New(bufpool.Config[uint64]{Store: file, FlushLog: func(_ context.Context, lsn uint64) error {
		fmt.Println("the log is made durable up to", lsn)
		return nil
	}})
	check(err)
	defer func() { check(pool.Close()) }()

	ctx := context.Background()
	set := func(n uint64, value byte) {
		page, err := pool.Get(ctx, n)
		check(err)
		defer page.Release()
		page.Lock()
		defer page.Unlock()
		records = append(records, fmt.Sprint("set page ", n, " to ", value))
		page.Bytes()[0] = value
		page.MarkDirty(uint64(len(records)))
	}
	set(7, 1)
	set(8, 1)
	redo := uint64(len(records) + 1)
	set(9, 1)
	check(pool.FlushBefore(ctx, redo))
	fmt.Println("recovery starts at", redo, "and pages still dirty:", pool.Stats().Dirty)
	// Output:
	// the log is made durable up to 2
	// recovery starts at 3 and pages still dirty: 1
	// the log is made durable up to 3
}

// A pool that restarts reads back the pages that it had.
func ExamplePool_Prewarm() {
	file, remove := thousandPages()
	defer remove()
	ctx, config := context.Background(), bufpool.Config[uint64]{Store: file, Runs: file}
	pool, err := bufpool.New(config)
	check(err)
	check(pool.ViewEach(ctx, slices.Values([]uint64{3, 4, 5, 900}), func(uint64, []byte) error { return nil }))

	var dump bytes.Buffer // A real one is a file, written anew and renamed every few minutes.
	check(pool.Dump(&dump))
	check(pool.Close())

	pool, err = bufpool.New(config)
	check(err)
	defer func() { check(pool.Close()) }()
	check(pool.Prewarm(ctx, &dump))
	fmt.Println(pool.Stats().Cached, pool.TryView(900, func([]byte) {}))
	// Output: 4 true
}

// Package expvar serves this as JSON, at /debug/vars of the default HTTP mux.
var metrics = expvar.NewMap("bufpool")

func ExamplePool_Stats() {
	file, remove := thousandPages()
	defer remove()
	pool, err := bufpool.New(bufpool.Config[uint64]{Store: file})
	check(err)
	defer func() { check(pool.Close()) }()
	metrics.Set("pool", expvar.Func(func() any { return pool.Stats() }))

	for range 3 {
		check(pool.View(context.Background(), 7, func([]byte) error { return nil }))
	}
	var served struct{ Hits, Misses, Cached int }
	check(json.Unmarshal([]byte(metrics.Get("pool").String()), &served))
	fmt.Printf("%+v\n", served)
	// Output: {Hits:2 Misses:1 Cached:1}
}
