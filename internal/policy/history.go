package policy

import "math/bits"

// A history is what is known of a page's uses, in its frame or in its ghost.
type history struct {
	last  uint16 // the lap in which a use was last noticed; it wraps, long after the horizon
	uses  uint8  // laps with a use, halved for each long absence
	class class
}

// A class is a kind of page, whose members are expected to behave alike. Classes
// stand in rows. The first row is of frames whose page nobody has asked for. In
// the others the row is the logarithm of a page's uses, and the column that of
// the gap between the last two.
type class uint8

const (
	columns = 5
	rows    = 7
	classes = rows * columns
)

const (
	empty class = iota
	scanned
	prefetched

	// A newcomer has been used in one lap only, and so has no gap. Its column is
	// the number of hits, up to maxHits, in the burst that came with its read.
	newcomer class = columns
	// Any use after that burst makes a page a reused one. The first such class is for
	// those whose second use came within a lap.
	reused = newcomer + maxHits + 1
)

// Ages are counted in laps. A lap takes one miss for every passesPerMiss frames.
const (
	// turnover is the laps in which there are as many misses as frames.
	turnover = passesPerMiss
	// usesHalfLife is the absence that halves a page's count of uses.
	usesHalfLife = 4 * turnover
	// horizon is the age beyond which all are alike.
	horizon = 16 * turnover
)

// bandStarts divides the ages into bands, two to each doubling. The last entry
// only gives the last band a width.
var bandStarts = [bands + 1]int{0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, horizon, horizon + 1}

const bands = 17

var bandOf = func() (of [horizon + 1]uint8) {
	for band := range bands {
		for age := bandStarts[band]; age < bandStarts[band+1]; age++ {
			of[age] = uint8(band)
		}
	}
	return of
}()

// A cell is a class and a band, as an index into the model's tables.
type cell uint

// cells is classes times bands, rounded up to a power of two to spare the hand a
// bounds check.
const cells = 1024

func cellOf(c class, band uint8) cell { return (cell(c)*bands + cell(band)) % cells }

// cellAt is the page's cell at the given age.
func (h *history) cellAt(age uint16) cell { return cellOf(h.class, bandOf[min(uint(age), horizon)]) }

// reused is 1 for the cell of a reused page and 0 for another. A branch on it would be a guess.
func (c cell) reused() int { return int((c + cells - cell(reused)*bands) / cells) }

// idle is the page's age in the lap that has just ended for it.
func (h *history) idle(lap uint16) uint16 { return min(max(lap-h.last, 1)-1, horizon) }

// use moves the page to the class that one more use puts it in.
func (h *history) use(lap uint16) {
	idle := h.idle(lap)
	h.last = lap
	switch {
	case h.class < newcomer:
		h.uses, h.class = 1, newcomer
	case idle == 0 && h.uses == 1:
		h.class = reused
	default:
		if idle > 0 {
			h.uses = min(max(h.uses>>(idle/usesHalfLife), 1), 254) + 1
		}
		row := min(1+bits.Len8(h.uses-1), rows-1)
		column := min((bits.Len16(idle+1)-1)/2, columns-1)
		h.class = class(row*columns + column)
	}
}
