package wal

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/wal"
)

var walReservation = findings.Claim{
	ID:     "wal-reservation",
	Source: thread,
	Text: "With 256 clients on 480 vCPUs, going from 8 WAL insertion locks to 64 lost 61.7% of throughput, but " +
		"gained 44.2% with lock-free reservation; 128 locks lost 72.5% and gained 46.8%. On 32 cores 64 locks " +
		"gained 11.8%, lock-free reservation about 1% more and extra lock attempts about 0.6%; at 8 locks " +
		"lock-free was 1.3% slower.",
	Rule: "With the most appenders, at 64 locks and at 128, lock-free reservation must beat the spinlock, and the " +
		"spinlock at 8 locks. Below 480 cores a tie says nothing. Nor does a loss on 8 cores or fewer, where the " +
		"thread too found lock-free slower. The spinlock must be slower than it is at 8 locks, which the thread " +
		"saw only on 480. The rows in step need no cores: one goroutine plays the holders of all the locks, each " +
		"taking one step of the real reservation a round. There the spinlock's retries must grow with the locks, " +
		"and exceed those of lock-free. Only order is compared: goroutines only append, to a file that keeps nothing.",
	Run: testWALReservation,
}

const (
	walCores   = 480
	walClients = 256
	// Up to this many inserters at once, the thread found the spinlock faster.
	walFewCores = 8
)

// The contestants, as indexes of walForms and of a case's timings.
const (
	walSpin8 = iota
	walFree8
	walSpin64
	walFree64
	walSpin128
	walFree128
	walAttempts
	walWide
)

var walForms = [...]struct {
	name   string
	config wal.Config
	// tpm is the published transactions a minute on 480 vCPUs, if there is one.
	tpm float64
}{
	walSpin8:    {"spinlock, 8 locks", wal.Config{Locks: 8}, 3_874_491},
	walFree8:    {"lock-free, 8 locks", wal.Config{Locks: 8, Reservation: wal.LockFree}, 0},
	walSpin64:   {"spinlock, 64 locks", wal.Config{Locks: 64}, 1_479_647},
	walFree64:   {"lock-free, 64 locks", wal.Config{Locks: 64, Reservation: wal.LockFree}, 5_577_580},
	walSpin128:  {"spinlock, 128 locks", wal.Config{Locks: 128}, 1_064_733},
	walFree128:  {"lock-free, 128 locks", wal.Config{Locks: 128, Reservation: wal.LockFree}, 5_673_349},
	walAttempts: {"spinlock, 64, 2 more tries", wal.Config{Locks: 64, ExtraAttempts: 2}, 0},
	walWide:     {"lock-free, 64, 8 candidates", wal.Config{Locks: 64, Reservation: wal.LockFreeWide}, 0},
}

func testWALReservation(l *findings.Lab) (findings.Judgement, error) {
	crowds := l.Crowds()
	if crowds[len(crowds)-1] < walClients {
		crowds = append(crowds, walClients)
	}
	for _, form := range walForms {
		if err := walReadBack(form.config, 4*l.Cores); err != nil {
			return findings.Judgement{}, fmt.Errorf("%s: %w", form.name, err)
		}
	}
	chart := report.Chart{
		Title: "Appends of 64 bytes",
		X:     report.Axis{Label: "appenders", Log: true},
		Y:     report.Axis{Label: "time (ns per append)"},
	}
	times := make([][]measure.Timing, len(crowds))
	for c, crowd := range crowds {
		var err error
		if times[c], err = walRace(l, crowd, c == len(crowds)-1); err != nil {
			return findings.Judgement{}, err
		}
		for i, form := range walForms[:walAttempts] {
			chart.Add(form.name, report.At(float64(crowd), times[c][i]))
		}
	}
	l.Charts = append(l.Charts, chart)
	retries, err := walDrill(l)
	if err != nil {
		return findings.Judgement{}, err
	}
	return judgeWALReservation(l.Machine, times[0], times[len(times)-1], retries), nil
}

// walDrill records what a reservation costs when all the locks' holders reserve
// at once, which does not take as many cores to count. It returns the retries
// for an append, by form.
func walDrill(l *findings.Lab) (retries [len(walForms)]float64, _ error) {
	forms := []int{walSpin8, walFree8, walSpin64, walFree64, walSpin128, walFree128, walWide}
	efforts := make([]wal.Effort, len(forms))
	for i, form := range forms {
		var err error
		if efforts[i], err = wal.Drill(walForms[form].config, len(walPayload), l.Seed); err != nil {
			return retries, fmt.Errorf("%s: %w", walForms[form].name, err)
		}
	}
	each := func(e wal.Effort, key string, total int64) report.Count {
		return report.Count{Key: key, Value: float64(total) / float64(e.Reservations)}
	}
	for i, e := range efforts {
		retries[forms[i]] = float64(e.Retries) / float64(e.Reservations)
		l.Tally("in step, tries an append", walForms[forms[i]].name,
			each(e, "retries", e.Retries), each(e, "table_probes", e.Probes))
	}
	for i, e := range efforts {
		l.Tally("in step, writes an append", walForms[forms[i]].name,
			each(e, "shared_words", e.Writes), each(e, "in_hottest_line", e.HottestLineWrites))
	}
	return retries, nil
}

func walRace(l *findings.Lab, appenders int, showPublished bool) ([]measure.Timing, error) {
	entrants := make([]findings.Entrant, len(walForms))
	for i, form := range walForms {
		crowd, err := newWALCrowd(wal.Discard{}, form.config, appenders)
		if err != nil {
			return nil, err
		}
		entrants[i] = findings.Entrant{Contestant: measure.Contestant{Name: form.name, Run: crowd.run}, Counts: crowd.counts}
		if showPublished && form.tpm != 0 {
			entrants[i].Published = findings.TPS(form.tpm / 60)
		}
	}
	return l.RaceCrowd(fmt.Sprintf("appenders: %d", appenders), appenders, entrants...)
}

// judgeWALReservation takes the timings with one appender and with the most.
func judgeWALReservation(m findings.Machine, alone, most []measure.Timing, retries [len(walForms)]float64) findings.Judgement {
	// unless judges a part whose reverse the thread saw on a machine like this one.
	unless := func(reversed bool, v report.Verdict) report.Verdict {
		if reversed && v != report.Reproduced {
			return report.NeedsMoreCores
		}
		return m.Contended(walCores, v)
	}
	shape := func(spin, free int) report.Verdict {
		return findings.AllOf(
			findings.Holds(retries[spin] > retries[walSpin8] && retries[spin] > retries[free]),
			unless(m.Cores < walCores, findings.Beats(most[walSpin8], most[spin])),
			unless(m.Cores <= walFewCores, findings.Beats(most[free], most[walSpin8])),
			unless(m.Cores <= walFewCores, findings.Beats(most[free], most[spin])))
	}
	gain := func(form int) float64 { return 100 * (findings.Speedup(most[form], most[walSpin8]) - 1) }
	reason := fmt.Sprintf("With the most appenders, on %d cores, 64 locks change throughput by %+.0f%% with the spinlock "+
		"and %+.0f%% lock-free, and 128 locks by %+.0f%% and %+.0f%%. With one appender, a lock-free append takes %.2fx "+
		"the spinlock's time. In step at 64 locks, an append is retried %.1f times with the spinlock and %.1f lock-free.",
		m.Cores, gain(walSpin64), gain(walFree64), gain(walSpin128), gain(walFree128),
		findings.Speedup(alone[walSpin8], alone[walFree8]), retries[walSpin64], retries[walFree64])
	if findings.Beats(most[walFree64], most[walSpin64]) == report.NotReproduced {
		reason += " On this machine lock-free reservation is a loss."
	}
	return findings.Judgement{Verdict: findings.AllOf(shape(walSpin64, walFree64), shape(walSpin128, walFree128)), Reason: reason}
}
