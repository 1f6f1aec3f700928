package findings

import "github.com/bufmap/bufmap/internal/lab/report"

// A Machine is what a claim about contention was tested on.
type Machine struct{ Cores int }

// Contended judges a timed part of a claim whose effect the thread saw only from
// threadCores up. On fewer cores a tie is to be expected, but a loss beyond the
// noise still counts against the claim.
func (m Machine) Contended(threadCores int, p report.Part) report.Part {
	if p.Verdict == report.Inconclusive && m.Cores < threadCores {
		p.Verdict = report.NeedsMoreCores
	}
	return p
}

// manyCores is the fewest cores on which any of the threads measured contention.
const manyCores = 8

// OnManyCores is [Machine.Contended] for an effect that needs many cores at once.
// Below eight, the designs differ by less than one run does from the next, so
// neither a win nor a loss counts.
func (m Machine) OnManyCores(threadCores int, p report.Part) report.Part {
	if m.Cores < manyCores {
		p.Verdict = report.NeedsMoreCores
	}
	return m.Contended(threadCores, p)
}

// GoroutineCounts returns the points of a scaling curve: the powers of two below
// the number of cores, that number, and four goroutines a core. A quick run keeps
// one goroutine, one a core and four a core.
func (l *Lab) GoroutineCounts() []int {
	var counts []int
	for n := 1; n < l.Cores && (n == 1 || !l.Quick); n *= 2 {
		counts = append(counts, n)
	}
	return append(counts, l.Cores, 4*l.Cores)
}
