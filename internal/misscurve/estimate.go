package misscurve

import "math"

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

// A tally is the real pool's counts for some time.
type tally struct{ fetches, misses float64 }

func (t tally) ratio() float64 { return min(t.misses/max(t.fetches, 1), 1) }

// A model is what an observed interval says of others. The zero value says nothing.
type model struct {
	simulated ratios
	actual    float64
	valid     bool
}

// minSamples is the fewest sampled fetches that an interval must be worth to be a model.
const minSamples = 64

// fits reports whether the real pool missed about as often in t as in the model.
func (m model) fits(t tally) bool {
	const chance = 32 // misses, so that a few fetches prove nothing
	return m.valid && math.Abs(t.misses-m.actual*t.fetches) <= maxCorrection*t.fetches+chance
}

// An estimate is the misses of each size, summed over the intervals that have ended.
type estimate struct {
	misses  [sizes]float64
	fetches float64
	// The next interval begins at these counts, real and simulated.
	counts    Counts
	simulated [sizes]int64
	// latest is from the last interval that was observed.
	latest model
	// The gap is the intervals of pauses that latest did not fit. It is not in the sums
	// until there is another model.
	gap       tally
	beforeGap model
}

// add ends an interval, and reports whether it went to the gap.
func (e *estimate) add(now Counts, simulated [sizes]int64, rate float64, observed bool) (changed bool) {
	t := tally{float64(now.Fetches - e.counts.Fetches), float64(now.Misses - e.counts.Misses)}
	if t.fetches <= 0 {
		e.latest.valid = e.latest.valid && !observed
		return false
	}
	switch {
	case observed:
		e.latest = model{actual: t.ratio(), valid: t.fetches*rate >= minSamples}
		// The sample's own count of fetches would not do: one hot page can be most of it.
		for i := range simulated {
			e.latest.simulated[i] = float64(max(simulated[i]-e.simulated[i], 0)) / now.rate(rate) / t.fetches
		}
		if e.latest.valid {
			e.closeGap(e.latest)
		}
		fallthrough
	case e.latest.fits(t):
		e.sum(e.latest.simulated.corrected(t.ratio()), t)
	default:
		e.gap, e.beforeGap, changed = tally{e.gap.fetches + t.fetches, e.gap.misses + t.misses}, e.latest, true
	}
	e.counts, e.simulated = now, simulated
	return changed
}

func (e *estimate) sum(r ratios, t tally) {
	for i, ratio := range r {
		e.misses[i] += ratio * t.fetches
	}
	e.fetches += t.fetches
}

// closeGap takes the gap to be like the model after it, if that fits, and else to be a mix
// of the two loads whose real ratios are nearest on either side. Beyond the models are a
// load that hits at every size, and one that misses at every size.
func (e *estimate) closeGap(after model) {
	actual := e.gap.ratio()
	r := after.simulated.corrected(actual)
	if !after.fits(e.gap) {
		low, high := ratios{}, ratios{1, 1, 1, 1, 1}
		for _, m := range [...]model{e.beforeGap, after} {
			switch {
			case !m.valid:
			case low[own] <= m.actual && m.actual <= actual:
				low = m.simulated.corrected(m.actual)
			case actual < m.actual && m.actual <= high[own]:
				high = m.simulated.corrected(m.actual)
			}
		}
		r = low
		for i := 0; i < sizes && low[own] < actual; i++ {
			r[i] += (high[i] - low[i]) * (actual - low[own]) / (high[own] - low[own])
		}
	}
	e.sum(r, e.gap)
	e.gap = tally{}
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
