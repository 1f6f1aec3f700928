package findings

import (
	"math/rand/v2"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// A Machine is what a claim about contention was tested on.
type Machine struct {
	Cores int
	// Busy says that the cores were not all to be had. Goroutines that take turns
	// do not contend, so every design then looks alike.
	Busy bool
}

// AnyCores is for [Machine.Contended], where an effect should show on any machine.
const AnyCores = 1

// Contended judges a timed part of a claim, whose effect its thread saw only
// from some number of cores up. On fewer a tie is to be expected, but a loss
// beyond the noise still counts against the claim. A busy machine refutes nothing.
func (m Machine) Contended(cores int, v report.Verdict) report.Verdict {
	switch {
	case v == report.Reproduced:
		return v
	case m.Busy:
		return report.Inconclusive
	case v == report.Inconclusive && m.Cores < cores:
		return report.NeedsMoreCores
	}
	return v
}

// Crowds returns the goroutine counts for a scaling curve: the powers of two
// below the number of cores, that number, and four goroutines a core. A quick
// run keeps one goroutine, one a core and four a core.
func (l *Lab) Crowds() []int {
	var counts []int
	for n := 1; n < l.Cores && (n == 1 || !l.Quick); n *= 2 {
		counts = append(counts, n)
	}
	return append(counts, l.Cores, 4*l.Cores)
}

// RaceCrowd is [Lab.Race] for entrants of so many goroutines each. With one on
// each core, it also times work that shares nothing, and finds the machine busy
// if that falls well short of scaling.
func (l *Lab) RaceCrowd(name string, goroutines int, entrants ...Entrant) ([]measure.Timing, error) {
	if goroutines != l.Cores || goroutines == 1 {
		return l.Race(name, entrants...)
	}
	timings, err := l.race(name, entrants, unshared(1), unshared(goroutines))
	if err != nil {
		return nil, err
	}
	const leastScaling = 0.75
	if alone, together := timings[len(entrants)], timings[len(entrants)+1]; measure.Compare(alone, together).Median < leastScaling*float64(goroutines) {
		l.Machine.Busy = true
	}
	return timings[:len(entrants)], nil
}

// unshared is a chain of multiplications, which even two threads of one core can
// run side by side.
func unshared(goroutines int) measure.Contestant {
	ends := make([]rand.PCG, goroutines)
	return measure.Contestant{Name: "control", Run: measure.Parallel(goroutines, func(g, n int) error {
		chain := ends[g]
		for range n {
			chain.Uint64()
		}
		ends[g] = chain
		return nil
	})}
}
