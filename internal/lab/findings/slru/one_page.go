package slru

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/slrucore"
)

// The thread's script writes the pages from FirstPage to LastPage, and then reads
// HotPage again and again.
const (
	FirstPage = 12346
	LastPage  = 12393
	HotPage   = 12377
)

// ScanSlots are the sizes of the one array that the thread ran its script in, and
// scanSeconds what the scan took there. The hash table took as long in each.
var (
	ScanSlots   = [...]int{8, 16, 32, 64}
	scanSeconds = [...]float64{10, 10, 15, 17}
)

const hashSeconds = 13

// A Reader is a cache after the script's writes, ready for its reads.
type Reader struct {
	measure.Contestant
	// Slot is where the page landed.
	Slot int
}

// Readers are the contestants of the script: one of each kind for each of
// [ScanSlots], and Chained at the largest of those sizes.
type Readers struct {
	Dynahash, Scalar, Vector [len(ScanSlots)]Reader
	Chained                  Reader
}

const largest = len(ScanSlots) - 1

// WithReaders calls use with the contestants, and then removes their files.
func WithReaders(use func(Readers) error) error {
	return withRig(func(r *rig) error {
		all, err := newReaders(r)
		if err != nil {
			return err
		}
		return use(all)
	})
}

func newReaders(r *rig) (all Readers, err error) {
	open := func(name string, slots int, c slrucore.Config) (reader Reader) {
		if c.Buffers, c.BankSize = slots, slots; err == nil {
			reader, err = newReader(r, name, c, FirstPage, LastPage)
		}
		return reader
	}
	for i, slots := range ScanSlots {
		all.Dynahash[i] = open(fmt.Sprintf("dynahash, %d slots", slots), slots, slrucore.Config{NewIndex: dynahashFor(slots)})
		all.Scalar[i] = open(scanName(true, slots), slots, slrucore.Config{Scalar: true})
		all.Vector[i] = open(scanName(false, slots), slots, slrucore.Config{})
	}
	all.Dynahash[largest].Name = "dynahash"
	all.Chained = open("chained", ScanSlots[largest], slrucore.Config{NewIndex: newChainedIndex})
	return all, err
}

func scanName(scalar bool, slots int) string {
	if scalar {
		return fmt.Sprintf("scalar, %d slots", slots)
	}
	return fmt.Sprintf("vector, %d slots", slots)
}

// newReader writes the pages from first to last, among which is [HotPage].
func newReader(r *rig, name string, c slrucore.Config, first, last int64) (Reader, error) {
	cache, err := r.create(c, first, last+1, signPage)
	if err != nil {
		return Reader{}, err
	}
	run := func(n int) (int, error) {
		for range n {
			if err := cache.View(HotPage, ignore); err != nil {
				return 0, err
			}
		}
		return n, nil
	}
	if err := checkPage(cache, HotPage); err != nil {
		return Reader{}, err
	}
	return Reader{measure.Contestant{Name: name, Run: run}, cache.SlotOf(HotPage)}, nil
}

// ignore is what the timed reads do with a page, as in the thread.
func ignore([]byte) {}

func signPage(page int64, p []byte) { setWord(p, 0, uint32(page)) }

func checkPage(cache *slrucore.Cache, page int64) error {
	var signature int64
	err := cache.View(page, func(p []byte) { signature = int64(wordAt(p, 0)) })
	if err == nil && signature != page {
		err = fmt.Errorf("asked for page %d and got page %d", page, signature)
	}
	return err
}

func (r Reader) entrant(seconds float64) findings.Entrant {
	return findings.Entrant{Contestant: r.Contestant, Published: findings.Seconds(seconds),
		Counts: func() []report.Count { return []report.Count{{Key: "slot", Value: float64(r.Slot)}} }}
}

// onePageResults are the script's times, and the scalar scan's landing slots.
type onePageResults struct {
	dynahash, scalar [len(ScanSlots)]measure.Timing
	slots            [len(ScanSlots)]int
}

func raceOnePage(l *findings.Lab) (results onePageResults, err error) {
	err = withRig(func(r *rig) error {
		t, err := l.RaceCopies("one page", 1, func() ([]findings.Entrant, error) {
			all, err := newReaders(r)
			entrants := []findings.Entrant{all.Dynahash[largest].entrant(hashSeconds), all.Chained.entrant(0)}
			for i, r := range all.Scalar {
				entrants, results.slots[i] = append(entrants, r.entrant(scanSeconds[i])), r.Slot
			}
			for _, r := range all.Dynahash[:largest] {
				entrants = append(entrants, r.entrant(hashSeconds))
			}
			for _, r := range all.Vector {
				entrants = append(entrants, r.entrant(0))
			}
			return entrants, err
		})
		if err == nil {
			copy(results.scalar[:], t[2:])
			copy(results.dynahash[:largest], t[2+len(ScanSlots):])
			results.dynahash[largest] = t[0]
		}
		return err
	})
	return results, err
}
