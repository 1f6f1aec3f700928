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

// Readers are the contestants of the script. Each scan has one for each of
// [ScanSlots], and the hash tables have the largest of those sizes.
type Readers struct {
	Dynahash, Chained Reader
	Scalar, Vector    [len(ScanSlots)]Reader
}

// WithReaders calls use with the contestants, and then removes their files.
func WithReaders(use func(Readers) error) error {
	return withRig(func(r *rig) (err error) {
		open := func(name string, slots int, c slrucore.Config) (reader Reader) {
			if c.Buffers, c.BankSize = slots, slots; err == nil {
				reader, err = newReader(r, name, c)
			}
			return reader
		}
		var all Readers
		largest := ScanSlots[len(ScanSlots)-1]
		all.Dynahash = open("dynahash", largest, slrucore.Config{NewIndex: newDynahashIndex})
		all.Chained = open("chained", largest, slrucore.Config{NewIndex: newChainedIndex})
		for i, slots := range ScanSlots {
			all.Scalar[i] = open(scanName(true, slots), slots, slrucore.Config{Scalar: true})
			all.Vector[i] = open(scanName(false, slots), slots, slrucore.Config{})
		}
		if err != nil {
			return err
		}
		return use(all)
	})
}

func scanName(scalar bool, slots int) string {
	if scalar {
		return fmt.Sprintf("scalar, %d slots", slots)
	}
	return fmt.Sprintf("vector, %d slots", slots)
}

func newReader(r *rig, name string, c slrucore.Config) (Reader, error) {
	cache, err := r.create(c, FirstPage, LastPage+1, signPage)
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

// onePageResults are the script's times, and the scalar scan's landing slots.
type onePageResults struct {
	dynahash, chained measure.Timing
	scalar            [len(ScanSlots)]measure.Timing
	slots             [len(ScanSlots)]int
}

func raceOnePage(l *findings.Lab) (results onePageResults, err error) {
	err = WithReaders(func(all Readers) error {
		var entrants []findings.Entrant
		enter := func(r Reader, seconds float64) {
			entrants = append(entrants, findings.Entrant{Contestant: r.Contestant, Published: findings.Seconds(seconds),
				Counts: func() []report.Count { return []report.Count{{Key: "slot", Value: float64(r.Slot)}} }})
		}
		enter(all.Dynahash, hashSeconds)
		enter(all.Chained, 0)
		for i, r := range all.Scalar {
			enter(r, scanSeconds[i])
			results.slots[i] = r.Slot
		}
		for _, r := range all.Vector {
			enter(r, 0)
		}
		t, err := l.Race("one page", entrants...)
		if err == nil {
			results.dynahash, results.chained = t[0], t[1]
			copy(results.scalar[:], t[2:])
		}
		return err
	})
	return results, err
}
