package slru

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/slrucore"
)

var slruSize = findings.Claim{
	ID:     "slru-size",
	Source: thread,
	Text: "Under multixact churn behind a long transaction, a larger banked pool gains most and bank locks gain " +
		"more: at 128 clients, 6,909 TPS, 15,627 with four times the buffers in banks, and 18,161 with bank " +
		"locks too. Argued, not measured: a larger pool without banks pays for its scan.",
	Rule: "Each transaction makes a multixact and reads one of the last 160,000; a miss reads a real file. With " +
		"a goroutine on each core, the larger banked pool must beat the small one, and bank locks must beat " +
		"one lock, which may need 32 cores. In a pool that holds the whole window, banks must beat one scan. " +
		"The thread timed a whole server, so only the order is compared.",
	Run: testSLRUSize,
}

// The sizes are those of the offsets' cache, and the first three are the
// thread's. The scan is PostgreSQL's unless a design says otherwise.
var (
	slruSizeDesigns = []slruDesign{
		{"48 buffers, one scan", slrucore.Config{Buffers: 16, BankSize: 16, Scalar: true}, 6909},
		{"192 in banks, one lock", slrucore.Config{Buffers: 64, Locks: 1, OneClock: true, Scalar: true}, 15627},
		{"192 with bank locks", slrucore.Config{Buffers: 64, Scalar: true}, 18161},
	}
	slruScanDesigns = []slruDesign{
		{"one scan", slrucore.Config{Buffers: 256, BankSize: 256, Scalar: true}, 0},
		{"banks", slrucore.Config{Buffers: 256, Locks: 1, OneClock: true, Scalar: true}, 0},
		{"one vector scan", slrucore.Config{Buffers: 256, BankSize: 256}, 0},
		{"partitioned hash table", slrucore.Config{Buffers: 256, BankSize: 32, NewIndex: newSLRUPartition}, 0},
	}
)

func slruSizeLoad(r *slruRig, d slruDesign) (slruLoad, error) {
	log, err := openMultixactLog(r, d.config)
	return slruLoad{log.transact, func() []report.Count {
		return []report.Count{{Key: "reads_per_transaction", Value: log.readsPerTransaction()}}
	}}, err
}

func testSLRUSize(l *findings.Lab) (findings.Judgement, error) {
	sizes, err := slruCurve(l, "Multixact churn behind a long transaction", "transaction", slruSizeDesigns, slruSizeLoad)
	if err != nil {
		return findings.Judgement{}, err
	}
	scans, err := slruRace(l, "768 buffers, one goroutine", 1, slruScanDesigns, slruSizeLoad)
	if err != nil {
		return findings.Judgement{}, err
	}
	return judgeSLRUSize(l.Cores, slruSizeTimes{sizes[0], sizes[1], sizes[2], scans[0], scans[1]}), nil
}

type slruSizeTimes struct {
	small, larger, locked measure.Timing // the thread's three
	oneScan, banks        measure.Timing // in a pool that holds the window
}

func judgeSLRUSize(cores int, t slruSizeTimes) findings.Judgement {
	reason := fmt.Sprintf("With one goroutine a core (%d), the larger pool runs at %.2fx the speed of the small "+
		"one (published: 2.26x), and bank locks at %.2fx the speed of one lock (1.16x). In a pool of 768, banks "+
		"run at %.2fx the speed of one scan.",
		cores, findings.Speedup(t.larger, t.small), findings.Speedup(t.locked, t.larger), findings.Speedup(t.banks, t.oneScan))
	return findings.Judgement{Verdict: findings.AllOf(
		findings.Beats(t.larger, t.small), findings.Beats(t.banks, t.oneScan),
		findings.GivenCores(cores, slruCores, findings.Beats(t.locked, t.larger)),
	), Reason: reason}
}
