package sizing

import (
	"fmt"
	"math"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// An assumption is something that the misses depend on and that the trace does not
// settle, such as the server's version. Each has a second answer, for the case that it is
// wrong. The user is warned of it, with both answers, wherever they differ by over a tenth.
type assumption struct {
	policy string // whose misses depend on it
	// otherwise returns the second answer for one of that policy's results.
	otherwise func(report.Pool) int64
	// warning has a %s for the list of answers.
	warning string
}

const (
	seeRecipe     = "trace it as docs/traces.md shows"
	hidesNewPages = "does not show which pages the server made, so each counts as a miss when it is first read"
)

// serverAssumptions are those of the postgres policy. Two of them add pools to simulate.
func (in *inspection) serverAssumptions(t *replay.Trace) (list []assumption) {
	add := func(otherwise func(report.Pool) int64, warning string) {
		list = append(list, assumption{replay.Postgres, otherwise, warning})
	}
	ringless := t.Ringless()
	if t.Postgres && in.Postgres == 0 && ringless > 0 {
		add(in.missesOf(replay.Server{Version: replay.LargerRings}),
			"the trace does not show the server's version, so it was taken for 17 or earlier; "+
				"with the larger scan rings of version 18 the misses are %s; give the version with --postgres")
	}
	if t.Postgres && t.HidesHits && t.Kinds != nil {
		add(in.missesOf(replay.Server{Version: in.Postgres, BulkWrites: true}),
			"the trace does not show how its new pages were made, so they were taken for those of INSERT; "+
				"if they came by a bulk write, as of COPY or CREATE TABLE AS, the misses are %s")
	}

	// plus adds reads to the misses of the pools of under so many frames.
	plus := func(reads, frames int64) func(report.Pool) int64 {
		return func(p report.Pool) int64 {
			if int64(p.Frames) >= frames {
				return p.Misses
			}
			return p.Misses + reads
		}
	}
	add(plus(t.SharedReads(), ringless),
		"several clients scanned one table at once and shared its reads, as they do far more under a tracer; "+
			"untraced, the misses may be %s; trace with synchronize_seqscans=off, and if this warning stays, with fewer clients")
	const fewOneIn = 20 // references
	if reads := t.UnassignedReads(); fewOneIn*reads > t.References {
		add(plus(reads, math.MaxInt64),
			"parallel scans of one table ran at once, and could not be told apart; with a ring for each, the misses may be up to %s; "+
				"trace with each reference's process, or with max_parallel_workers_per_gather=0")
	}
	return list
}

// newPagesAssumption is for a trace that does not show which pages the server made.
func (in *inspection) newPagesAssumption() assumption {
	// So many first reads may be of new pages. The probe tells how many were made, though
	// not which. In strace's reads the only sign is that most are first reads.
	firstReads := in.profile.Misses(math.MaxInt)
	unseen := min(in.newPages(), firstReads)
	if in.profile.HidesHits && 2*firstReads > in.report.Trace.Counted() {
		unseen = firstReads
	}
	return assumption{in.lead.Name, func(p report.Pool) int64 { return max(0, p.Misses-unseen) },
		"the trace " + hidesNewPages + "; if the load adds rows, the misses may be as few as %s; " + seeRecipe + ", with strace and the writes"}
}

// newPages counts the references that made a page.
func (in *inspection) newPages() int64 { return in.report.Trace.Counted() - in.profile.Misses(0) }

// warnOfAssumptions gives both answers for each assumption that matters.
func (in *inspection) warnOfAssumptions() {
	const (
		oneIn   = 10
		trivial = 32 // misses: a tenth of a handful sways no choice
		listed  = 3  // of the default sizes; those that the user gave are all listed
	)
	if in.profile.HidesNewPages {
		in.assumptions = append(in.assumptions, in.newPagesAssumption())
	}
	for _, a := range in.assumptions {
		var answers []string
		for _, p := range in.reliablePools(a.policy) {
			other := a.otherwise(p)
			if gap := max(other-p.Misses, p.Misses-other); gap > trivial && oneIn*gap > min(other, p.Misses) {
				answers = append(answers, fmt.Sprintf("%s instead of %s at %s frames", report.Whole(other), report.Whole(p.Misses), report.Whole(p.Frames)))
			}
		}
		if answers == nil {
			continue
		}
		rest := ""
		if len(in.Sizes) == 0 && len(answers) > listed {
			answers, rest = answers[len(answers)-listed:], " (smaller sizes differ too)"
		}
		in.warn(fmt.Sprintf(a.warning, report.Listed(answers)+rest))
	}
}

// recipeDepth is the largest hidden depth that the manual's recipes give.
const recipeDepth = 256

// leastReliable is the smallest size that the trace can speak for. It lacks the hits of
// the pool that it was taken behind, which has one to two times the hidden depth. That
// skews the misses of a pool of up to a few times the size, unless it holds every page.
//
// Behind a recipe's small pool the misses stay within a tenth from the depth on, as
// measured on PostgreSQL 15, unless the load makes many new pages.
func (in *inspection) leastReliable() int {
	const few = 5
	depth := int64(in.profile.HiddenDepth)
	if depth <= recipeDepth && in.newPages() < 2*few*depth {
		return int(depth)
	}
	return int(min(few*depth, in.profile.Pages))
}

// describeLimits says which sizes the trace cannot speak for, and how to read the others.
func (in *inspection) describeLimits() {
	p, t := in.profile, in.report.Trace
	if least := in.leastReliable(); slices.Min(in.sizes) < least {
		text := fmt.Sprintf("seems taken behind a pool of at least about %s, and cannot speak for one of under %s", t.Size(p.HiddenDepth), t.Size(least))
		if len(in.Sizes) > 0 || p.HiddenDepth > recipeDepth {
			in.warn("the trace " + text + "; give the engine a smaller pool, and " + seeRecipe)
		} else { // The default sizes start below the pool of any recipe.
			in.note("The trace " + text + ".")
		}
	}
	if t.HidesHits {
		in.note("The trace lacks the hits of the pool that it was taken behind, so go by misses and not by miss ratios.")
	}
	if p.HidesNewPages {
		in.note("The trace " + hidesNewPages + ".")
	}
	if p.Postgres && in.lead.Name != replay.Postgres {
		in.note("PostgreSQL gives its large scans a ring, which " + in.lead.Name + " does not. To size shared_buffers, say --policy postgres.")
	}
}

func (in *inspection) warn(text string) {
	in.report.Warnings = append(in.report.Warnings, in.profile.Name+": "+text)
}

func (in *inspection) note(text string) { in.report.Notes = append(in.report.Notes, text) }
