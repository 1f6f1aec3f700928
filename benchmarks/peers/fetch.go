package main

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/pagefile"
)

const (
	fetchPageSize = 4096
	// filePerFrame makes three fetches in four miss.
	filePerFrame = 4
	// maxFetchFrames keeps the file, and the pools together, to 2 GiB each.
	maxFetchFrames = 1 << 17
)

// fetches times uniform reads of a file that the kernel has cached. No policy can
// save a miss there, and a miss is as cheap as misses come, so what a policy
// costs shows most.
func fetches(b *bench) error {
	dir, err := os.MkdirTemp("", "peers")
	if err != nil {
		return err
	}
	sizes := []int{64}
	for _, frames := range b.sizes {
		if frames <= maxFetchFrames {
			sizes = append(sizes, frames)
		}
	}
	race := fetchRace{bench: b, path: filepath.Join(dir, "pages")}
	g, err := b.grid("uniform fetch from a cached file", sizes, race.field)
	if err == nil {
		g.over("Adaptive", "Clock")
		g.over("Adaptive, writer", "Clock, writer")
	}
	return errors.Join(err, race.close(), os.RemoveAll(dir))
}

// A fetchRace has the file and the pools of one size.
type fetchRace struct {
	*bench
	path    string
	closers []func() error // in the order of closing
}

func (r *fetchRace) close() (err error) {
	for _, c := range r.closers {
		err = errors.Join(err, c())
	}
	r.closers = nil
	return err
}

func (r *fetchRace) field(frames int) (field []measure.Contestant, err error) {
	pages := uint64(filePerFrame * frames)
	if err := errors.Join(r.close(), writeStamped(r.path, pages)); err != nil {
		return nil, err
	}
	store, err := pagefile.Open(pagefile.Config{Path: r.path, PageSize: fetchPageSize, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { r.closers = append(r.closers, store.Close) }()
	for _, c := range []struct {
		name   string
		policy bufpool.Policy
		writer bool
	}{
		{"Clock", bufpool.Clock, false}, {"Adaptive", bufpool.Adaptive, false},
		{"Clock, writer", bufpool.Clock, true}, {"Adaptive, writer", bufpool.Adaptive, true},
	} {
		pool, err := bufpool.New(bufpool.Config[uint64]{
			Frames: frames, PageSize: fetchPageSize, Store: store, Policy: c.policy, NoBackgroundWriter: !c.writer,
		})
		if err != nil {
			return nil, err
		}
		r.closers = append(r.closers, pool.Close)
		random := rand.New(rand.NewPCG(r.timing.Seed, uint64(len(field))))
		run := func(n int) (int, error) {
			for range n {
				if err := fetchStamped(r.ctx, pool, random.Uint64N(pages)); err != nil {
					return 0, err
				}
			}
			return n, nil
		}
		if _, err := run(2 * frames); err != nil { // Fills the pool.
			return nil, err
		}
		field = append(field, measure.Contestant{Name: c.name, Run: run})
	}
	return field, nil
}

// writeStamped makes a file whose pages begin with their numbers. It syncs, or the
// kernel would be writing it during the race.
func writeStamped(path string, pages uint64) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	page := make([]byte, fetchPageSize)
	for n := uint64(0); n < pages && err == nil; n++ {
		binary.LittleEndian.PutUint64(page, n)
		_, err = file.Write(page)
	}
	return errors.Join(err, file.Sync(), file.Close())
}
