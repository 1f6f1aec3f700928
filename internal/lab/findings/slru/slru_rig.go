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
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/chained"
)

// slruCores is the fewest clients at which the thread saw bank locks gain.
const slruCores = 32

// An slruDesign is one of the caches that the thread compared.
type slruDesign struct {
	name      string
	config    slrucore.Config
	published float64 // TPS at 128 clients, or zero
}

// An slruRig opens caches in a scratch folder.
type slruRig struct {
	dir    string
	caches []*slrucore.Cache
}

// withSLRURig runs an experiment, and then removes the caches that it opened.
func withSLRURig(experiment func(*slruRig) error) (err error) {
	r := &slruRig{}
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
func (r *slruRig) open(c slrucore.Config) (*slrucore.Cache, error) {
	cache, err := slrucore.Open(c)
	if err == nil {
		r.caches = append(r.caches, cache)
	}
	return cache, err
}

// create returns the cache of a new log, whose first pages are made by fill.
func (r *slruRig) create(c slrucore.Config, pages int64, fill func(page int64, p []byte)) (*slrucore.Cache, error) {
	c.Dir = filepath.Join(r.dir, strconv.Itoa(len(r.caches)))
	cache, err := r.open(c)
	for page := int64(0); page < pages && err == nil; page++ {
		if err = cache.Zero(page); err == nil {
			err = cache.Update(page, func(p []byte) { fill(page, p) })
		}
	}
	return cache, err
}

// slruClients returns a run in which each of some goroutines repeats op with
// random numbers of its own.
func slruClients(goroutines int, seed uint64, op func(random uint64) error) func(n int) (int, error) {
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

// An slruPartition is one bank's part of the thread's partitioned dynahash. The
// bank's lock is the partition's, so the table needs none.
type slruPartition struct{ table *chained.Map[int64] }

func newSLRUPartition() (slrucore.Index, error) {
	table, err := chained.New(chained.Config[int64]{})
	return slruPartition{table}, err
}

func (p slruPartition) Find(page int64) int {
	if way, ok := p.table.Lookup(page); ok {
		return int(way)
	}
	return -1
}

func (p slruPartition) Add(page int64, way int) { p.table.Insert(page, mapping.Slot(way)) }

func (p slruPartition) Remove(page int64) { p.table.Delete(page) }
