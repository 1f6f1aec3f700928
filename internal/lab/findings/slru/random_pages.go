package slru

import (
	"math/rand/v2"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/slrucore"
	"github.com/bufmap/bufmap/mapping"
)

const (
	randomBuffers = 1024
	// randomPages is the log of which those buffers hold nine tenths.
	randomPages = randomBuffers * 10 / 9
	// randomReads are too many for a branch predictor to learn.
	randomReads = 1 << 16
)

// bankSizes end with one array that has no banks.
var bankSizes = []int{4, 8, 16, 32, 64, 128, 256, 512, randomBuffers}

// A bankCurve is one race: dynahash, and each scan at each of bankSizes.
type bankCurve struct {
	hashed         measure.Timing
	scalar, vector []measure.Timing
}

// A namedCache is one of the caches over a log that they share.
type namedCache struct {
	name string
	*slrucore.Cache
	// partitions are the parts of its hash table, if it has one.
	partitions []index
}

// raceRandomPages reads pages that all fit, and then more than fit.
func raceRandomPages(l *findings.Lab) (hits, misses bankCurve, err error) {
	err = withRig(func(r *rig) error {
		caches, err := openRandomCaches(r)
		if err != nil {
			return err
		}
		if hits, err = raceBanks(l, "random pages", caches, randomBuffers); err != nil {
			return err
		}
		misses, err = raceBanks(l, "random pages, one in ten a miss", caches, randomPages)
		return err
	})
	return hits, misses, err
}

// openRandomCaches returns full caches: dynahash, chained, the scalar scans, and
// then the vector scans.
func openRandomCaches(r *rig) (caches []namedCache, err error) {
	dir, err := r.write(randomPages, signPage)
	open := func(name string, c slrucore.Config, newIndex func() (slrucore.Index, error)) {
		cache := &namedCache{name: name}
		if newIndex != nil {
			c.NewIndex = func() (slrucore.Index, error) {
				x, err := newIndex()
				cache.partitions = append(cache.partitions, x.(index))
				return x, err
			}
		}
		if c.Dir, c.Buffers, c.ReadOnly = dir, randomBuffers, true; err == nil {
			cache.Cache, err = r.open(c)
		}
		for page := int64(0); page < randomBuffers && err == nil; page++ {
			err = checkPage(cache.Cache, page)
		}
		caches = append(caches, *cache)
	}
	open("dynahash", slrucore.Config{BankSize: partitionSlots}, dynahashFor(partitionSlots))
	open("chained", slrucore.Config{BankSize: partitionSlots}, newChainedIndex)
	for _, scalar := range []bool{true, false} {
		for _, slots := range bankSizes {
			open(scanName(scalar, slots), slrucore.Config{BankSize: slots, Scalar: scalar}, nil)
		}
	}
	return caches, err
}

func raceBanks(l *findings.Lab, name string, caches []namedCache, pages int32) (bankCurve, error) {
	rng, reads := rand.New(rand.NewPCG(l.Seed, 0)), make([]int32, randomReads)
	for i := range reads {
		reads[i] = rng.Int32N(pages)
	}
	entrants := make([]findings.Entrant, len(caches))
	for i, c := range caches {
		entrants[i] = c.entrant(reads)
		if pages <= randomBuffers { // Misses would sweep the processor's caches again.
			entrants[i].WarmUp = 3 * randomBuffers
		}
	}
	t, err := l.Race(name, entrants...)
	if err != nil {
		return bankCurve{}, err
	}
	return bankCurve{t[0], t[2:][:len(bankSizes)], t[2+len(bankSizes):]}, nil
}

func (c namedCache) entrant(reads []int32) findings.Entrant {
	var cursor matrix.Cursor
	play := func(from, to int) error {
		for _, page := range reads[from:to] {
			if err := c.View(int64(page), ignore); err != nil {
				return err
			}
		}
		return nil
	}
	run := func(n int) (int, error) { return n, cursor.Advance(len(reads), n, play) }
	start := c.Stats()
	return findings.Entrant{Contestant: measure.Contestant{Name: c.name, Run: run}, Counts: func() []report.Count {
		end := c.Stats()
		hits, misses := float64(end.Hits-start.Hits), float64(end.Reads-start.Reads)
		if misses == 0 {
			return findings.ShapeCounts(c.shape())
		}
		return []report.Count{{Key: "miss_share", Value: misses / (hits + misses)}}
	}}
}

// shape describes a cache that has not missed since it was filled. In a scan, a
// page's chain is the slots before its own.
func (c namedCache) shape() mapping.Stats {
	s := mapping.Stats{Members: randomBuffers}
	for _, x := range c.partitions {
		p := x.stats()
		s.Size, s.TotalChain, s.MaxChain = s.Size+p.Size, s.TotalChain+p.TotalChain, max(s.MaxChain, p.MaxChain)
	}
	if c.partitions == nil {
		for page := range int64(randomBuffers) {
			chain := int64(c.SlotOf(page))
			s.Size, s.TotalChain, s.MaxChain = s.Size+1, s.TotalChain+chain, max(s.MaxChain, chain)
		}
	}
	return s
}

// crossover returns the size from which dynahash always wins, or 0.
func (c bankCurve) crossover(scans []measure.Timing) (slots int) {
	for i := len(scans) - 1; i >= 0 && measure.Compare(c.hashed, scans[i]).Faster(); i-- {
		slots = bankSizes[i]
	}
	return slots
}

func randomChart(hits, misses bankCurve) report.Chart {
	chart := report.Chart{
		Title: "SLRU reads of random pages, in 1,024 buffers",
		X:     report.Axis{Label: "bank size (slots)", Log: true}, Y: report.Axis{Label: "time (ns per read)", Log: true},
	}
	add := func(name string, timings []measure.Timing) {
		for i, slots := range bankSizes {
			chart.Add(name, report.At(float64(slots), timings[i]))
		}
	}
	add("scalar scan, no misses", hits.scalar)
	add("scalar scan, 10% misses", misses.scalar)
	add("vector scan, no misses", hits.vector)
	add("vector scan, 10% misses", misses.vector)
	add("dynahash, no misses", slices.Repeat([]measure.Timing{hits.hashed}, len(bankSizes)))
	add("dynahash, 10% misses", slices.Repeat([]measure.Timing{misses.hashed}, len(bankSizes)))
	return chart
}
