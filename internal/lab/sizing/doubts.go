package sizing

import (
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// This file says where the misses may not be the engine's. A warning needs a sign in
// the trace; what merely could be so is a note.

func (q *inquiry) warn(format string, args ...any) {
	q.report.Warnings = append(q.report.Warnings, q.profile.Name+": "+fmt.Sprintf(format, args...))
}

func (q *inquiry) note(format string, args ...any) {
	q.report.Notes = append(q.report.Notes, fmt.Sprintf(format, args...))
}

// recipeDepth is the most that the manual's recipes hide.
const recipeDepth = 256

// safeSize is the least that the trace can speak for. The pool that it was taken behind
// may be twice the hidden depth, and one of about that size gets too few misses, unless it
// holds every page. A recipe's pool is too small for that to sway a choice.
func (q *inquiry) safeSize() int {
	depth := q.profile.HiddenDepth
	if depth <= recipeDepth {
		return depth
	}
	return int(min(4*int64(depth), q.profile.Pages))
}

// doubtTrace is about what the trace cannot have seen.
func (q *inquiry) doubtTrace() {
	const (
		// A pool so many times the hidden depth holds whatever the traced one did.
		exactFactor = 16
		recipe      = "trace it as docs/traces.md shows"
	)
	p, t := q.profile, q.report.Trace
	t.HidesHits = t.HidesHits || p.HiddenDepth > 0
	switch depth, smallest := p.HiddenDepth, slices.Min(q.sizes); {
	case depth > recipeDepth && smallest/exactFactor < depth, smallest < depth && len(q.Sizes) > 0:
		q.warn("few pages are read twice within %s others, so this seems taken behind a pool of at least about %s; "+
			"it cannot speak for a smaller pool, and has too few misses for one a few times larger; give the engine a small pool, and "+recipe,
			report.Whole(depth), t.Size(depth))
	case smallest < depth:
		q.note("The trace seems taken behind a pool of at least about %s, and cannot speak for a smaller one.", t.Size(depth))
	}
	if p.HiddenDepth > recipeDepth && slices.Min(q.sizes) < q.safeSize() {
		q.note("The conclusion passes over sizes below %s, which may have too few misses.", t.Size(q.safeSize()))
	}
	if t.HidesHits {
		q.note("The trace lacks the hits of the pool that it was taken behind, so go by misses and not by miss ratios.")
	}

	const newPages = "has no writes, so any page that the server made counts as a miss when it is first read"
	switch firstReads := p.Misses(int(p.Pages)); {
	case p.HidesNewPages && 2*firstReads > t.Counted():
		q.warn("the trace "+newPages+", and %s of its reads are first reads; if the load adds rows, "+recipe, percent(firstReads, t.Counted()))
	case p.HidesNewPages:
		q.note("The trace " + newPages + ".")
	}
	const bulkRing = 2048 // frames
	if made := t.Counted() - p.Misses(0); p.Postgres && made > bulkRing {
		q.note("The server made %s pages, which are no misses. It keeps only the last 16 MB of a COPY or a CREATE TABLE AS, "+
			"which the trace does not tell from an INSERT, and must read the rest again.", report.Whole(made))
	}
	if p.Postgres && q.lead.Name != replay.Postgres {
		q.note("PostgreSQL gives its large scans a ring, which %s does not. To size shared_buffers, say --policy postgres.", q.lead.Name)
	}
}

// doubtScans is about the postgres policy's results.
func (q *inquiry) doubtScans(t *replay.Trace) {
	const (
		hiddenOneIn  = 10 // misses
		tangledOneIn = 20 // references
	)
	doubts, ringless := t.ScanDoubts(), t.Ringless()
	ringed := slices.DeleteFunc(q.poolsOf(replay.Postgres), func(p report.Pool) bool { return int64(p.Frames) >= ringless })
	if slices.ContainsFunc(ringed, func(p report.Pool) bool { return hiddenOneIn*doubts.Hidden > p.Misses }) {
		q.warn("several clients scanned one table at once and shared its reads, as they do far more under a tracer, "+
			"so postgres may lack %s misses or more in a pool of under %s; "+
			"trace with synchronize_seqscans=off, and if this warning stays, with fewer clients",
			report.Whole(doubts.Hidden), q.report.Trace.Size(int(min(ringless, matrix.MaxEntries))))
	}
	if tangledOneIn*doubts.Tangled > t.References {
		q.warn("%s references look like parallel scans of one table at once, which could not be told apart and got no ring, "+
			"so postgres may have too few misses; trace with each reference's process, or with max_parallel_workers_per_gather=0",
			report.Whole(doubts.Tangled))
	}
	if t.Postgres && q.Postgres == 0 && len(ringed) > 0 {
		q.note("The postgres policy has the scan rings of versions up to 17. For the larger ones of 18, say --postgres 18.")
	}
}
