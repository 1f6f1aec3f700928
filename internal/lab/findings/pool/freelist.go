package pool

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

var freelist = findings.Claim{
	ID:       "freelist",
	Source:   thread,
	Headline: "A background writer that fills the freelist speeds up reads.",
	Text: "A background writer that moves reusable buffers to the freelist speeds up a read-only server whose " +
		"data is several times its pool: by 14-40% on 16 cores, and on 8 cores by about 1% up to 16 clients " +
		"and 25-35% from 32.",
	Rule: "Two small read-only pools are built from bufpool's frames, clock and mapper, and warmed to usage count 3. They " +
		"serve reads of three times their size. In one, a writer goroutine sweeps the clock and keeps up to an eighth of " +
		"the frames on the freelist. With the writer, a lone goroutine must sweep under half as many frames a miss, and " +
		"four goroutines a core must run faster, which is not judged below 8 cores. Only the order is compared, since " +
		"the published figures are a whole server's.",
	Run: testFreelist,
}

const (
	freelistCores = 8
	// The gain began at 32 clients on those cores, which is four a core.
	freelistClientsPerCore = 4
)

// A freelistResult is what one pool did in one race.
type freelistResult struct {
	time         measure.Timing
	sweptPerMiss float64
}

// A freelistPair is a race's results without the writer and with it.
type freelistPair struct{ off, on freelistResult }

// freelistResults are the races that the verdict speaks of.
type freelistResults struct{ alone, oversubscribed freelistPair }

func testFreelist(l *findings.Lab) (j findings.Judgement, err error) {
	off, err := newFreelistRig("no background writer", l.Seed, false)
	if err != nil {
		return j, err
	}
	defer off.close()
	on, err := newFreelistRig("writer fills the freelist", l.Seed, true)
	if err != nil {
		return j, err
	}
	defer on.close()

	var results freelistResults
	chart := report.Chart{
		Title: "Reading three times the pool",
		X:     report.Axis{Label: "goroutines", Log: true},
		Y:     report.Axis{Label: "time (ns per fetch)"},
	}
	for _, goroutines := range l.GoroutineCounts() {
		first, second := off.entrant(goroutines), on.entrant(goroutines)
		switch goroutines {
		case l.Cores:
			first.Published, second.Published = findings.TPS(58_837), findings.TPS(59_482)
		case freelistClientsPerCore * l.Cores:
			first.Published, second.Published = findings.TPS(19_390), findings.TPS(25_070)
		}
		t, err := l.RaceParallel(fmt.Sprintf("reads, goroutines: %d", goroutines), goroutines, first, second)
		if err != nil {
			return j, err
		}
		chart.Add(off.name, report.At(float64(goroutines), t[0]))
		chart.Add(on.name, report.At(float64(goroutines), t[1]))
		results.oversubscribed = freelistPair{off.result(t[0]), on.result(t[1])}
		if goroutines == 1 {
			results.alone = results.oversubscribed
		}
	}
	l.Charts = append(l.Charts, chart)
	return judgeFreelist(l.Machine, results), nil
}

func judgeFreelist(m findings.Machine, r freelistResults) findings.Judgement {
	swept := r.alone.on.sweptPerMiss / r.alone.off.sweptPerMiss
	return findings.Judgement{
		Parts: []report.Part{
			m.OnManyCores(freelistCores, findings.State("Four goroutines a core read faster with the writer.",
				"their speed with the writer over that without", 1.29).Beats(r.oversubscribed.on.time, r.oversubscribed.off.time)),
			findings.State("With the writer a miss sweeps fewer frames.", "frames swept a miss with the writer over those without", 0).
				Counted(swept, swept < 0.5),
		},
		Reason: fmt.Sprintf("With the writer a lone goroutine runs %.2fx as fast. The writer needs one of the %d cores. "+
			"That server swept its clock under one lock, whereas this pool's hand moves by an atomic add, so there is "+
			"less to gain. This writer moves the hand and evicts the pages, where the patch's only looked ahead of the hand.",
			findings.Speedup(r.alone.on.time, r.alone.off.time), m.Cores),
	}
}
