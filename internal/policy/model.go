package policy

import "math"

const (
	// priorReuses is how many reuses each row is credited with, in each band, before
	// any is seen. An age that no page has reached thus looks promising, and some
	// pages are kept to find out.
	priorReuses = 32
	// priorReusesIfQuick takes its place for pages that used to come back quickly. If they have
	// stopped, the working set has most likely moved on.
	priorReusesIfQuick = 2
	// rowWeight is how many reuses a class needs before its own record counts for
	// more than its row's.
	rowWeight = 4
	// memory is the half-life of what is learned, in misses for each frame.
	memory = 64
	// negligible is a count or a chance that is taken for zero.
	negligible = 1e-3
)

// A model learns how soon the pages of each class and age are used again, and
// ranks them by it.
type model struct {
	laps, reuses [cells]uint32         // since the last training
	past         [classes][bands]tally // before it, fading
	ranks        [2]ranking            // without protection, and with it
}

// A tally is the laps that pages spent in one cell, and the reuses that ended such laps.
type tally struct{ laps, reuses float32 }

// A ranking gives a page's rank by its cell.
type ranking [cells]rank

// A rank is a place in the order of eviction. The lowest goes first.
type rank uint8

const (
	rankUnwanted   rank = 0   // empty, scanned, or prefetched in vain
	rankLearned    rank = 112 // the highest that worth alone gives
	rankPrefetched rank = 127 // less the band
	rankProtected  rank = 128 // plus the learned rank
	rankTouched    rank = 250 // plus the hits
	rankFresh      rank = 254
	rankNominated  rank = 255

	// ranksPerDoubling is the ranks between a worth and twice that worth.
	ranksPerDoubling = 1 << rankBits
	rankBits         = 3
)

// rankOf is the logarithm of a worth, which a float's top bits are.
func rankOf(worth float32) rank {
	const dropped = 23 - rankBits
	below := int(math.Float32bits(1)>>dropped) - int(math.Float32bits(worth)>>dropped)
	return rankLearned - rank(min(max(below, 0), int(rankLearned)-1))
}

func (m *model) init() {
	for band := 0; bandStarts[band] <= turnover; band++ {
		for protecting := range m.ranks {
			m.ranks[protecting][cellOf(prefetched, uint8(band))] = rankPrefetched - rank(band)
		}
	}
	m.retrain(0)
}

// reuse counts a use of the page, and adds it to its history.
func (m *model) reuse(h *history, lap uint16) {
	m.reuses[h.cellAt(h.idle(lap))]++
	h.use(lap)
}

// retrain ranks everything anew, after so many misses for each frame.
func (m *model) retrain(elapsed float64) {
	keep := float32(math.Exp2(-elapsed / memory))
	for first := newcomer; first < classes; first += columns {
		var row [bands]tally
		for c := first; c < first+columns; c++ {
			for band := range bands {
				past, at := &m.past[c][band], cellOf(c, uint8(band))
				past.laps = fade(past.laps, keep) + float32(m.laps[at])
				past.reuses = fade(past.reuses, keep) + float32(m.reuses[at])
				m.laps[at], m.reuses[at] = 0, 0
				row[band].laps += past.laps
				row[band].reuses += past.reuses
			}
		}
		for c := first; c < first+columns; c++ {
			if c == first && c > reused {
				m.rankClass(c, &row, priorReusesIfQuick)
			} else {
				m.rankClass(c, &row, priorReuses)
			}
		}
	}
}

// priorLaps is the laps that the credited reuses are taken to have needed: the
// older a page, the longer the wait.
func priorLaps(band int) float32 {
	const lapsPerAge, leastAge = 1.6, turnover / 4
	return lapsPerAge * float32(leastAge+bandStarts[band])
}

// fade stops short of denormal numbers, which are slow.
func fade(n, keep float32) float32 {
	if n < negligible {
		return 0
	}
	return n * keep
}

// rankClass finds a page's worth at each age: the most hits for each lap of its
// stay that it can be expected to earn, if it is kept for the best length of time.
func (m *model) rankClass(c class, row *[bands]tally, prior float32) {
	// Of a page that enters a band: the laps it stays there, and its chance of a hit.
	var stay, hit [bands]float32
	for band, past := range &m.past[c] {
		// A wait is the laps for each reuse.
		rowWait := (row[band].laps + priorLaps(band)) / (row[band].reuses + prior)
		wait := (past.laps + rowWeight*rowWait) / (past.reuses + rowWeight)
		width := float32(bandStarts[band+1] - bandStarts[band])
		hit[band] = min(width/(wait+width/2), 1)
		stay[band] = hit[band] * wait
	}
	for from := range bands {
		var hits, laps, worth float32
		waiting := float32(1)
		for band := from; band < bands && waiting > negligible; band++ {
			hits += waiting * hit[band]
			laps += waiting * stay[band]
			waiting *= 1 - hit[band]
			if hits > worth*laps {
				worth = hits / laps
			}
		}
		r, at := rankOf(worth), cellOf(c, uint8(from))
		m.ranks[0][at] = r
		if c >= reused && bandStarts[from] < horizon {
			r += rankProtected
		}
		m.ranks[1][at] = r
	}
}
