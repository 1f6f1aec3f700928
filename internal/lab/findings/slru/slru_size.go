package slru

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/slrucore"
)

var slruSize = findings.Claim{
	ID:       "slru-size",
	Source:   thread,
	Headline: "A larger banked pool gains most, and bank locks add to it.",
	Text: "Under multixact churn behind a long transaction, a larger banked pool gains most and bank locks gain " +
		"more: at 128 clients, 6,909 TPS, 15,627 with four times the buffers in banks, and 18,161 with bank " +
		"locks too. Argued, not measured: a larger pool without banks pays for its scan.",
	Rule: "Each transaction makes a multixact and reads one of the last 160,000; a miss reads a real file. With " +
		"a goroutine on each core, the larger banked pool must beat the small one, and bank locks must beat " +
		"one lock, which is not judged below 8 cores; below 32 a tie says nothing. In a pool that holds the whole " +
		"window, banks must beat one scan. The thread timed a whole server, so only the order is compared.",
	Run: testSLRUSize,
}

// The sizes are those of the offsets' cache, and the first three are the
// thread's. The scan is PostgreSQL's unless a design says otherwise.
var (
	slruSizeDesigns = []design{
		{"48 buffers, one scan", slrucore.Config{Buffers: 16, BankSize: 16, Scalar: true}, 6909},
		{"192 in banks, one lock", slrucore.Config{Buffers: 64, Locks: 1, OneClock: true, Scalar: true}, 15627},
		{"192 with bank locks", slrucore.Config{Buffers: 64, Scalar: true}, 18161},
	}
	slruScanDesigns = []design{
		{"one scan", slrucore.Config{Buffers: 256, BankSize: 256, Scalar: true}, 0},
		{"banks", slrucore.Config{Buffers: 256, Locks: 1, OneClock: true, Scalar: true}, 0},
		{"one vector scan", slrucore.Config{Buffers: 256, BankSize: 256}, 0},
		{"partitioned hash table", slrucore.Config{Buffers: 256, BankSize: 32, NewIndex: newChainedIndex}, 0},
	}
)

func slruSizeLoad(r *rig, d design) (workload, error) {
	log, err := openMultixactLog(r, d.config)
	return workload{log.transact, func() []report.Count {
		return []report.Count{{Key: "reads_per_transaction", Value: log.readsPerTransaction()}}
	}}, err
}

func testSLRUSize(l *findings.Lab) (findings.Judgement, error) {
	sizes, err := curve(l, "Multixact churn behind a long transaction", "transaction",
		experiment{designs: slruSizeDesigns, load: slruSizeLoad})
	if err != nil {
		return findings.Judgement{}, err
	}
	scans, err := experiment{designs: slruScanDesigns, load: slruSizeLoad}.race(l, "768 buffers, one goroutine", 1)
	if err != nil {
		return findings.Judgement{}, err
	}
	return judgeSLRUSize(l.Machine, slruSizeTimes{sizes[0], sizes[1], sizes[2], scans[0], scans[1]}), nil
}

type slruSizeTimes struct {
	small, larger, locked measure.Timing // the thread's three
	oneScan, banks        measure.Timing // in a pool that holds the window
}

func judgeSLRUSize(m findings.Machine, t slruSizeTimes) findings.Judgement {
	return findings.Judgement{
		Parts: []report.Part{
			findings.State("A larger banked pool beats the small one.", "the larger pool's speed over the small one's", 2.26).
				Beats(t.larger, t.small),
			m.OnManyCores(gainCores, findings.State("Bank locks gain more.", "the speed of bank locks over one lock's", 1.16).
				Beats(t.locked, t.larger)),
			findings.State("A larger pool without banks pays for its scan.", "the speed of banks over one scan's, in 768 buffers", 0).
				Beats(t.banks, t.oneScan),
		},
		Reason: fmt.Sprintf("The judged races have %d goroutines, where the thread had 128 clients.", m.Cores),
	}
}
