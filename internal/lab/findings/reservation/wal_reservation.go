package reservation

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/reservation/wal"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

var walReservation = findings.Claim{
	ID:       "wal-reservation",
	Source:   thread,
	Headline: "More WAL insertion locks pay only with lock-free reservation.",
	Text: "With 256 clients on 480 vCPUs, going from 8 WAL insertion locks to 64 lost 61.7% of throughput, but " +
		"gained 44.2% with lock-free reservation; 128 locks lost 72.5% and gained 46.8%. On 32 cores 64 locks " +
		"gained 11.8%, lock-free reservation about 1% more and extra lock attempts about 0.6%; at 8 locks " +
		"lock-free was 1.3% slower.",
	Rule: "With the most appenders, at 64 locks and at 128, lock-free reservation must beat the spinlock with as many " +
		"locks and with 8, and the spinlock must be slower than it is with 8. No time is judged below 8 cores. A tie counts " +
		"only from 480 cores, and so does a gain of the spinlock from more locks, which the thread too saw on 32. A loss of " +
		"lock-free counts only above 8 cores, since up to there the thread too found it slower. " +
		"The simulated rows need no cores: one goroutine plays the holders of all " +
		"the locks, each taking one step of the real reservation a round. There the spinlock's retries must grow with " +
		"the locks, and exceed those of lock-free. Only order is compared: goroutines only append, to a file that " +
		"keeps nothing.",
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
	counts := l.GoroutineCounts()
	if counts[len(counts)-1] < walClients {
		counts = append(counts, walClients)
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
	times := make([][]measure.Timing, len(counts))
	for c, appenders := range counts {
		var err error
		if times[c], err = walRace(l, appenders, c == len(counts)-1); err != nil {
			return findings.Judgement{}, err
		}
		for i, form := range walForms[:walAttempts] {
			chart.Add(form.name, report.At(float64(appenders), times[c][i]))
		}
	}
	l.Charts = append(l.Charts, chart)
	retries, err := walSimulate(l)
	if err != nil {
		return findings.Judgement{}, err
	}
	return judgeWALReservation(l.Machine, times[0], times[len(times)-1], retries), nil
}

// walSimulate records what a reservation costs when all the locks' holders reserve
// at once, which does not take as many cores to count. It returns the retries
// for an append, by form.
func walSimulate(l *findings.Lab) (retries [len(walForms)]float64, _ error) {
	forms := []int{walSpin8, walFree8, walSpin64, walFree64, walSpin128, walFree128, walWide}
	efforts := make([]wal.Effort, len(forms))
	for i, form := range forms {
		var err error
		if efforts[i], err = wal.Simulate(walForms[form].config, len(walPayload), l.Seed); err != nil {
			return retries, fmt.Errorf("%s: %w", walForms[form].name, err)
		}
	}
	each := func(e wal.Effort, key string, total int64) report.Count {
		return report.Count{Key: key, Value: float64(total) / float64(e.Reservations)}
	}
	for i, e := range efforts {
		retries[forms[i]] = float64(e.Retries) / float64(e.Reservations)
		l.Tally("simulated, tries per append", walForms[forms[i]].name,
			each(e, "retries", e.Retries), each(e, "table_probes", e.Probes))
	}
	for i, e := range efforts {
		l.Tally("simulated, writes per append", walForms[forms[i]].name,
			each(e, "shared_words", e.Writes), each(e, "in_hottest_line", e.HottestLineWrites))
	}
	return retries, nil
}

func walRace(l *findings.Lab, appenders int, showPublished bool) ([]measure.Timing, error) {
	entrants := make([]findings.Entrant, len(walForms))
	for i, form := range walForms {
		load, err := newWALLoad(wal.Discard{}, form.config, appenders)
		if err != nil {
			return nil, err
		}
		entrants[i] = findings.Entrant{Contestant: measure.Contestant{Name: form.name, Run: load.run}, Counts: load.counts}
		if showPublished && form.tpm != 0 {
			entrants[i].Published = findings.TPS(form.tpm / 60)
		}
	}
	return l.RaceParallel(fmt.Sprintf("appenders: %d", appenders), appenders, entrants...)
}

// judgeWALReservation takes the timings with one appender and with the most.
func judgeWALReservation(m findings.Machine, alone, most []measure.Timing, retries [len(walForms)]float64) findings.Judgement {
	// timed judges a statement at 64 locks and at 128. If reversed, the thread saw
	// the opposite on this many cores, so a loss here refutes nothing.
	timed := func(s findings.Statement, reversed bool, at64, at128 [2]int) report.Part {
		p := findings.Weakest(s.Beats(most[at64[0]], most[at64[1]]), s.Beats(most[at128[0]], most[at128[1]]))
		if reversed && p.Verdict != report.Reproduced {
			p.Verdict = report.NeedsMoreCores
			return p
		}
		return m.OnManyCores(walCores, p)
	}
	const least = " at 64 and 128 locks, at the least"
	spinRetries := min(retries[walSpin64], retries[walSpin128])
	parts := []report.Part{
		timed(findings.State("With lock-free reservation more locks gain.", "lock-free's speed"+least+", over the spinlock's at 8", 1.44),
			m.Cores <= walFewCores, [2]int{walFree64, walSpin8}, [2]int{walFree128, walSpin8}),
		timed(findings.State("With the spinlock they lose.", "the spinlock's time"+least+", over its time at 8", 2.62),
			m.Cores < walCores, [2]int{walSpin8, walSpin64}, [2]int{walSpin8, walSpin128}),
		timed(findings.State("With many locks, lock-free beats the spinlock.", "lock-free's speed over the spinlock's"+least, 3.77),
			m.Cores <= walFewCores, [2]int{walFree64, walSpin64}, [2]int{walFree128, walSpin128}),
		findings.State("In the simulation, the spinlock's retries grow with the locks.", "its retries"+least+", over those at 8", 0).
			Counted(spinRetries/retries[walSpin8], spinRetries > retries[walSpin8]),
		findings.State("In the simulation, lock-free retries less.", "lock-free's retries over the spinlock's at 64 locks", 0).
			Counted(retries[walFree64]/retries[walSpin64], retries[walFree64] < retries[walSpin64] && retries[walFree128] < retries[walSpin128]),
	}
	reason := fmt.Sprintf("This machine has %d cores, and the thread's had %d. With one appender, a lock-free append takes "+
		"%.2fx the spinlock's time.", m.Cores, walCores, findings.Speedup(alone[walSpin8], alone[walFree8]))
	if measure.Compare(most[walFree64], most[walSpin64]).Slower() {
		reason += " On this machine lock-free reservation is a loss."
	}
	return findings.Judgement{Parts: parts, Reason: reason}
}
