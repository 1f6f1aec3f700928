package slru

import (
	"fmt"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/lab/findings/slru/clog"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/slrucore"
)

// The commit log's group update runs in both. They differ in the locks that a
// leader may have to take.
var groupUpdateDesigns = []design{
	{"banks, one lock", slrucore.Config{Buffers: 128, Locks: 1, OneClock: true}, 0},
	{"bank locks and counters", slrucore.Config{Buffers: 128}, 0},
}

// One transaction in longEvery stays open, and longOpen are open at a time. So such
// a transaction ends about two pages behind the others, under another bank's lock.
const longEvery, longOpen = 1000, 64

// A commitLoad begins and commits transactions.
type commitLoad struct {
	*clog.Log
	long [longOpen]atomic.Int64
}

func groupUpdateLoad(r *rig, d design) (workload, error) {
	cache, err := r.create(d.config, 0, 0, nil)
	load := &commitLoad{Log: clog.New(cache)}
	return workload{load.transact, load.counts}, err
}

// transact begins a transaction, and commits it or, now and then, an old one.
func (l *commitLoad) transact(random uint64) error {
	x, err := l.Begin()
	if err != nil {
		return err
	}
	if random%longEvery == 0 {
		if x = clog.XID(l.long[random/longEvery%longOpen].Swap(int64(x))); x == 0 {
			return nil
		}
	}
	if err := l.Set(x, clog.Committed); err != nil {
		return err
	}
	status, err := l.Status(x)
	if err == nil && status != clog.Committed {
		err = fmt.Errorf("the commit of transaction %d was lost", x)
	}
	return err
}

func (l *commitLoad) counts() []report.Count {
	s := l.Stats()
	groups := float64(max(1, s.Groups))
	return []report.Count{
		{Key: "grouped_share", Value: float64(s.Grouped) / float64(s.Begun)},
		{Key: "group_size", Value: float64(s.Grouped) / groups},
		{Key: "other_page_per_1k", Value: 1000 * float64(s.OtherPage) / groups},
	}
}
