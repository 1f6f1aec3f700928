package slru

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/slrucore"
)

var bankLocks = findings.Claim{
	ID:       "bank-locks",
	Source:   thread,
	Headline: "Banks alone gain little; bank locks and counters double the throughput.",
	Text: "Under subtransaction overflow, banks alone gain little, and a lock and a recency counter for each bank " +
		"double the throughput: at 128 clients, 15,957 TPS with one lock, 16,272 with banks and 31,731 with " +
		"bank locks and bank counters. Up to 8 clients nothing changes. Argued, not measured: bank locks do not " +
		"slow the commit log's group update, since its leader seldom has to change locks.",
	Rule: "Goroutines look up the parents of recent transactions, all of which are cached. With a goroutine on " +
		"each core, bank locks with bank counters must beat both one lock with one scan and banks under one " +
		"lock, and banks alone must gain under 10%, which is our reading of little. The thread timed a whole " +
		"server, so only the order is compared. Then they commit transactions, one in a thousand of them old, " +
		"and one lock must gain under 10% on bank locks. Below 32 cores a tie of the bank locks says nothing.",
	Run: func(l *findings.Lab) (findings.Judgement, error) {
		t, err := curve(l, "Parent lookups under subtransaction overflow", "lookup",
			experiment{designs: bankLocksDesigns, load: bankLocksLoad, close: true})
		if err != nil {
			return findings.Judgement{}, err
		}
		commits, err := experiment{designs: groupUpdateDesigns, load: groupUpdateLoad, close: true}.
			race(l, fmt.Sprint("commits with group update, goroutines: ", l.Cores), l.Cores)
		if err != nil {
			return findings.Judgement{}, err
		}
		return judgeBankLocks(l.Machine, bankLocksTimes{t[0], t[1], t[2], t[3], commits[0], commits[1]}), nil
	},
}

// The first has the 32 buffers that PostgreSQL had. The others have eight banks,
// as the thread's hash table did. All scans are the same, so that only locks and
// counters differ.
var bankLocksDesigns = []design{
	{"one lock, one scan", slrucore.Config{Buffers: 32, BankSize: 32}, 15957},
	{"banks, one lock", slrucore.Config{Buffers: 128, Locks: 1, OneClock: true}, 16272},
	{"bank locks, one counter", slrucore.Config{Buffers: 128, OneClock: true}, 0},
	{"bank locks and counters", slrucore.Config{Buffers: 128}, 31731},
	{"partitioned hash table", slrucore.Config{Buffers: 1024, BankSize: 128, NewIndex: newChainedIndex}, 0},
}

func bankLocksLoad(r *rig, d design) (workload, error) {
	log, err := openSubtransLog(r, d.config)
	return workload{log.findTop, func() []report.Count {
		traffic, hits := log.Traffic(), float64(log.Stats().Hits)
		return []report.Count{
			{Key: "hottest_lock_share", Value: float64(traffic.HottestLock) / hits},
			{Key: "hottest_counter_share", Value: float64(traffic.HottestClock) / float64(traffic.Ticks)},
			{Key: "counter_writes_per_hit", Value: float64(traffic.Ticks) / hits},
		}
	}}, err
}

// bankLocksTimes are the timings with one goroutine a core.
type bankLocksTimes struct {
	oneScan, oneLock, oneCounter, banked measure.Timing // of lookups
	oneLockCommits, bankedCommits        measure.Timing
}

func judgeBankLocks(m findings.Machine, t bankLocksTimes) findings.Judgement {
	const little = 1.1
	return findings.Judgement{
		Parts: []report.Part{
			m.Contended(gainCores, findings.State("Bank locks and counters beat one lock and one scan.",
				"the speed of bank locks over one lock and one scan's", 1.99).Beats(t.banked, t.oneScan)),
			m.Contended(gainCores, findings.State("They beat banks under one lock.",
				"the speed of bank locks over banks alone", 1.95).Beats(t.banked, t.oneLock)),
			findings.State("Banks alone gain little.",
				"the speed of banks alone over one scan's", 1.02).GainsUnder(little, t.oneLock, t.oneScan),
			m.Contended(gainCores, findings.State("Bank locks do not slow the group update.",
				"the time of a commit under bank locks over that under one lock", 0).GainsUnder(little, t.oneLockCommits, t.bankedCommits)),
		},
		Reason: fmt.Sprintf("With one goroutine on each of %d cores, bank locks with one counter run at %.2fx the speed of "+
			"one lock and one scan.", m.Cores, findings.Speedup(t.oneCounter, t.oneScan)),
	}
}
