package misscurve

import "slices"

// Counts are a real pool's fetches, and the misses among them.
type Counts struct{ Fetches, Misses int64 }

// ratios has a miss ratio for each size.
type ratios [sizes]float64

// An estimate is the misses of each size, summed over the intervals that have ended.
type estimate struct {
	misses  [sizes]float64
	fetches float64
	// The next interval begins at these counts, real and simulated.
	counts    Counts
	simulated [sizes]int64
	// latest is from the last interval that was observed, before its correction.
	latest ratios
}

// add ends an interval. One that was not observed is taken to be like the one before.
func (e *estimate) add(now Counts, simulated [sizes]int64, rate float64, observed bool) {
	fetches := float64(now.Fetches - e.counts.Fetches)
	if fetches <= 0 {
		return
	}
	if observed {
		// The sample's own count of fetches would not do: one hot page can be most of it.
		for i := range e.latest {
			e.latest[i] = float64(simulated[i]-e.simulated[i]) / rate / fetches
		}
	}
	for i, ratio := range e.latest.corrected(min(float64(now.Misses-e.counts.Misses)/fetches, 1)) {
		e.misses[i] += ratio * fetches
	}
	e.fetches += fetches
	e.counts, e.simulated = now, simulated
}

// maxCorrection is as much of an error as sampling explains. A larger one is a cliff at the
// pool's size, such as a loop that only just fits, and says nothing of the other sizes.
const maxCorrection = 0.05

// corrected moves the ratio of the pool's own size to the actual one, and the others with
// it: the less, the nearer they are to missing nothing or everything.
func (r ratios) corrected(actual float64) ratios {
	simulated, top := r[own], max(slices.Max(r[:]), 1)
	shift := min(max(actual-simulated, -maxCorrection), maxCorrection)
	for i, ratio := range r {
		switch {
		case ratio < simulated:
			ratio += shift * ratio / simulated
		case ratio > simulated:
			ratio += shift * (top - ratio) / (top - simulated)
		default:
			ratio += shift
		}
		r[i] = min(max(ratio, 0), 1)
	}
	r[own] = actual
	return r
}

// ratios never rise with the size, which noise could otherwise make them do.
func (e *estimate) ratios() (r ratios) {
	for i := range r {
		r[i] = e.misses[i] / max(e.fetches, 1)
	}
	for step := 1; step <= own; step++ {
		r[own-step] = max(r[own-step], r[own-step+1])
		r[own+step] = min(r[own+step], r[own+step-1])
	}
	return r
}
