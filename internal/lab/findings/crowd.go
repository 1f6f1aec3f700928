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
func (m Machine) Contended(cores int, p report.Part) report.Part {
	switch {
	case p.Verdict == report.Reproduced:
	case m.Busy:
		p.Verdict = report.Inconclusive
	case p.Verdict == report.Inconclusive && m.Cores < cores:
		p.Verdict = report.NeedsMoreCores
	}
	return p
}

// CrowdCores is the fewest cores on which any of the threads measured contention.
const CrowdCores = 8

// Crowded is [Machine.Contended] for an effect that takes many cores at once.
// Below [CrowdCores] the designs differ by less than they do from one run to the
// next, so a win counts for as little as a loss.
func (m Machine) Crowded(cores int, p report.Part) report.Part {
	if m.Cores < CrowdCores {
		p.Verdict = report.NeedsMoreCores
		return p
	}
	return m.Contended(cores, p)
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

// controls returns what a race of so many goroutines also times, to learn whether
// the machine is busy: with one on each core, work that shares nothing.
func (l *Lab) controls(goroutines int) []measure.Contestant {
	if goroutines != l.Cores || goroutines == 1 {
		return nil
	}
	return []measure.Contestant{unshared(1), unshared(goroutines)}
}

// scales reports whether the controls came near to using every core.
func (m Machine) scales(alone, together measure.Timing) bool {
	const leastScaling = 0.75
	return Speedup(together, alone) >= leastScaling*float64(m.Cores)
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
