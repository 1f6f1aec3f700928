package misscurve

// Counts are what a real pool knows exactly.
type Counts struct {
	Fetches, Misses int64 // so far
	Pages, Sampled  int   // that it holds now, and those of them that are in the sample
}

// rate returns the sampling rate that the pool's pages show, which for scattered keys is
// some percent off the one that was aimed at. That counts too, in case they are few.
func (c Counts) rate(aim float64) float64 {
	const weight = 64 // in sampled pages
	return (float64(c.Sampled) + weight) / (float64(c.Pages) + weight/aim)
}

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
			e.latest[i] = float64(simulated[i]-e.simulated[i]) / now.rate(rate) / fetches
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

// corrected moves the ratio of the pool's own size to the actual one. Higher ratios move as
// far, and lower ones in proportion.
func (r ratios) corrected(actual float64) ratios {
	simulated := r[own]
	shift := min(max(actual-simulated, -maxCorrection), maxCorrection)
	for i, ratio := range r {
		share := 1.0
		if ratio < simulated {
			share = ratio / simulated
		}
		r[i] = min(max(ratio+share*shift, 0), 1)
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
