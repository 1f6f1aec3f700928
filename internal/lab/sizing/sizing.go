// Package sizing answers the inspect command's question: how large a pool does a
// trace need, and under which policy? It counts misses and times nothing, so its
// results are the same on any machine.
package sizing

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/trace"
)

// AllPolicies stands for every policy in [Plan.Policies].
const AllPolicies = "all"

// A Plan holds the command's flags. A zero field means the default.
type Plan struct {
	Policies []string
	Sizes    Sizes
	Warmup   Warmup
	Postgres replay.Version
	// Progress is told the share of the work that is done, by one goroutine at a time.
	Progress func(done float64)
}

// Check returns an error if the plan is a wrong call.
func (p Plan) Check() error {
	_, err := p.policies()
	return cmp.Or(err, p.Sizes.Check())
}

func (p Plan) policies() (list []replay.Policy, err error) {
	names := p.Policies
	if len(names) == 0 {
		names = []string{p.Postgres.DefaultPolicy()}
	}
	for _, name := range names {
		found := replay.Policies()
		if name = strings.TrimSpace(name); name != AllPolicies {
			one, err := errtext.Find("policy", name, found, func(p replay.Policy) string { return p.Name })
			if err != nil {
				return nil, err
			}
			found = []replay.Policy{one}
		}
		for _, policy := range found {
			if !slices.ContainsFunc(list, func(p replay.Policy) bool { return p.Name == policy.Name }) {
				list = append(list, policy)
			}
		}
	}
	return list, p.Postgres.Apply(list)
}

// An inquiry is a plan at work on one trace.
type inquiry struct {
	Plan
	report   *report.Report
	policies []replay.Policy
	// lead is the policy whose sizes and relations are discussed.
	lead    replay.Policy
	sizes   []int
	profile *trace.Profile
}

// Run reads a trace, and fills the report.
func (p Plan) Run(ctx context.Context, s trace.Source, o trace.Options, r *report.Report) error {
	policies, err := p.policies()
	if err != nil {
		return err
	}
	if p.Progress == nil {
		p.Progress = func(float64) {}
	}
	q := &inquiry{Plan: p, report: r, policies: policies}
	q.lead = policies[max(0, slices.IndexFunc(policies, func(p replay.Policy) bool { return p.Name != replay.Optimal }))]
	if q.onlyLRU() && p.Warmup.text == "" && !p.Sizes.InBytes() {
		err = q.stream(ctx, s, o)
	} else {
		err = q.load(ctx, s, o)
	}
	if err != nil {
		return err
	}
	q.doubtTrace()
	r.Conclusions = q.conclude()
	return nil
}

func (q *inquiry) onlyLRU() bool { return len(q.policies) == 1 && q.lead.Name == replay.LRU }

// stream keeps no reference, so that a trace of any length has an LRU curve.
func (q *inquiry) stream(ctx context.Context, s trace.Source, o trace.Options) error {
	// The sizes that it will be asked about are these, or else powers of two, or hold every page.
	sizes, err := q.Sizes.Frames(1)
	if err != nil {
		return err
	}
	if sizes == nil {
		sizes = doublings(smallestDefault, 1<<30, 1)
	}
	s.Progress = q.Progress
	if q.profile, err = trace.Inspect(ctx, s, o, sizes...); err != nil {
		return err
	}
	describeForSizing(q.report, q.profile.Summary)
	if err := q.tabulateLRU(); err != nil {
		return err
	}
	q.report.Policies = q.report.LRU
	q.noteHottest(q.profile.ByRelation(q.middleSize()))
	return nil
}

func (q *inquiry) load(ctx context.Context, s trace.Source, o trace.Options) error {
	// Reading is about as much work as two policies are.
	reading := 2 / float64(2+len(q.policies))
	s.Progress = func(done float64) { q.Progress(done * reading) }
	t, err := trace.Load(ctx, s, o)
	if err != nil {
		return err
	}
	describeForSizing(q.report, t.Summary)
	var from int
	if q.report.Trace.Warmup, from, err = q.Warmup.in(t); err != nil {
		return err
	}
	q.profile = t.ProfileFrom(from)
	if err := q.tabulateLRU(); err != nil {
		return err
	}
	prepared := replay.Prepare(t)
	postgres := slices.IndexFunc(q.policies, func(p replay.Policy) bool { return p.Name == replay.Postgres })
	if postgres >= 0 {
		if err := prepared.Check(slices.Max(q.sizes)); err != nil {
			return err
		}
		if t.Postgres && strings.TrimSpace(cmp.Or(q.Policies...)) == AllPolicies {
			q.lead = q.policies[postgres]
		}
		if len(q.Sizes) == 0 {
			q.sizes = extended(q.sizes, prepared.Ringless())
		}
	}
	if err := q.simulate(ctx, prepared, from, func(done float64) { q.Progress(reading + done*(1-reading)) }); err != nil {
		return err
	}
	if postgres >= 0 {
		q.doubtScans(prepared)
	}
	return nil
}

// extended adds powers of two to rising sizes, until one has so many frames. A pool
// that could hold every page still misses while its scans keep to rings.
func extended(sizes []int, frames int64) []int {
	for last := sizes[len(sizes)-1]; int64(last) < min(frames, matrix.MaxEntries); {
		last = 1 << bits.Len(uint(last))
		sizes = append(sizes, last)
	}
	return sizes
}

// smallestDefault is PostgreSQL's least shared_buffers.
const smallestDefault = 16

// tabulateLRU settles the sizes, and reads them off the profile.
func (q *inquiry) tabulateLRU() (err error) {
	if q.sizes, err = q.Sizes.Frames(q.profile.PageSize); err != nil {
		return err
	}
	if q.sizes == nil {
		q.sizes = doublings(smallestDefault, int(q.profile.Pages), 1)
	}
	q.report.LRU = lruPools(q.profile, q.sizes)
	if q.onlyLRU() {
		q.report.Curve = Curve(q.profile)
	}
	return nil
}

// middleSize is the size at which the relations' misses are given. It is a larger one
// if the trace cannot speak for that.
func (q *inquiry) middleSize() int {
	upper := slices.Sorted(slices.Values(q.sizes))[len(q.sizes)/2:]
	return upper[max(0, slices.IndexFunc(upper, func(frames int) bool { return frames >= q.safeSize() }))]
}

// doublings returns sizes up to and with the last, so many to each doubling.
func doublings(from, last, steps int) (sizes []int) {
	for n := from; n < last; n += max(1, 1<<(bits.Len(uint(n))-1)/steps) {
		sizes = append(sizes, n)
	}
	return append(sizes, last)
}

func lruPools(p *trace.Profile, sizes []int) (pools []report.Pool) {
	for _, frames := range sizes {
		pools = append(pools, report.Pool{Policy: replay.LRU, Frames: frames, Misses: p.Misses(frames)})
	}
	return pools
}

// Curve returns LRU's misses at enough sizes to draw a smooth line.
func Curve(p *trace.Profile) []report.Pool { return lruPools(p, doublings(1, int(p.Pages), 8)) }

func describeForSizing(r *report.Report, s trace.Summary) {
	if s.SizingCaveat != "" {
		r.Warnings = append(r.Warnings, s.SizingCaveat)
	}
	Describe(r, s)
}

// Describe puts a trace's counts and warnings in the report.
func Describe(r *report.Report, s trace.Summary) {
	r.Warnings = append(r.Warnings, s.Warnings...)
	r.Trace = &report.Trace{
		Name: s.Name, Format: s.Format, References: s.References, Pages: s.Pages, Relations: s.Relations,
		PageSize: s.PageSize, PageSizeAssumed: s.PageSizeAssumed, HidesHits: s.HidesHits,
	}
}
