package slru

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/internal/slrucore"
)

// gainCores is the fewest clients at which the thread saw bank locks gain.
const gainCores = 32

// A design is one of the caches that the thread compared.
type design struct {
	name      string
	config    slrucore.Config
	published float64 // TPS at 128 clients, or zero
}

// A rig opens caches in a scratch folder.
type rig struct {
	dir    string
	caches []*slrucore.Cache
}

// withRig runs an experiment, and then removes the caches that it opened.
func withRig(experiment func(*rig) error) (err error) {
	r := &rig{}
	if r.dir, err = os.MkdirTemp("", "bufmap-slru"); err != nil {
		return err
	}
	err = experiment(r)
	for _, cache := range r.caches {
		err = errors.Join(err, cache.Close())
	}
	return errors.Join(err, os.RemoveAll(r.dir))
}

// open returns a cache that is closed with the rig.
func (r *rig) open(c slrucore.Config) (*slrucore.Cache, error) {
	cache, err := slrucore.Open(c)
	if err == nil {
		r.caches = append(r.caches, cache)
	}
	return cache, err
}

// create returns the cache of a new log, in which fill has made the pages from
// first up to end.
func (r *rig) create(c slrucore.Config, first, end int64, fill func(page int64, p []byte)) (*slrucore.Cache, error) {
	c.Dir = r.nextDir()
	cache, err := r.open(c)
	for page := first; page < end && err == nil; page++ {
		if err = cache.Zero(page); err == nil {
			err = cache.Update(page, func(p []byte) { fill(page, p) })
		}
	}
	return cache, err
}

func (r *rig) nextDir() string { return filepath.Join(r.dir, strconv.Itoa(len(r.caches))) }

// write makes a new log as create does, closes it, and returns its folder.
func (r *rig) write(pages int64, fill func(page int64, p []byte)) (dir string, err error) {
	dir = r.nextDir()
	cache, err := r.create(slrucore.Config{}, 0, pages, fill)
	if err != nil {
		return "", err
	}
	return dir, cache.Close()
}

// clientsOf returns a run in which each of some goroutines repeats op with
// random numbers of its own.
func clientsOf(goroutines int, seed uint64, op func(random uint64) error) func(n int) (int, error) {
	clients := make([]struct {
		rand.PCG
		_ [2 * lwlock.CacheLine]byte
	}, goroutines)
	for i := range clients {
		clients[i].Seed(seed, uint64(i))
	}
	return measure.Parallel(goroutines, func(client, n int) error {
		for range n {
			if err := op(clients[client].Uint64()); err != nil {
				return err
			}
		}
		return nil
	})
}
