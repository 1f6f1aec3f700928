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
	_, err := p.policies(p.Postgres.DefaultPolicy())
	return cmp.Or(err, p.Sizes.Check())
}

// policies returns those that the plan names, or else the default.
func (p Plan) policies(byDefault string) (list []replay.Policy, err error) {
	names := p.Policies
	if len(names) == 0 {
		names = []string{byDefault}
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

// An inspection is a plan at work on one trace.
type inspection struct {
	Plan
	report   *report.Report
	policies []replay.Policy
	// lead is the policy that the conclusion and the hottest relations are about.
	lead    replay.Policy
	sizes   []int
	profile *trace.Profile

	from        int   // the index of the first event after the warm-up
	jobs        []job // the pools to simulate
	assumptions []assumption
}

// Run reads a trace, and fills the report.
func (p Plan) Run(ctx context.Context, s trace.Source, o trace.Options, r *report.Report) error {
	if p.Progress == nil {
		p.Progress = func(float64) {}
	}
	in := &inspection{Plan: p, report: r}
	if err := in.choosePolicies(false); err != nil {
		return err
	}
	reading := 0.0 // the share of the work that reading is, once that is known
	s.Progress = func(done float64) { p.Progress(done * reading) }
	reader, err := trace.Open(ctx, s, o)
	if err != nil {
		return err
	}
	defer reader.Close()

	mayChangePolicy := len(p.Policies) == 0 && reader.MayBePostgres()
	if in.onlyLRU() && !mayChangePolicy && p.Warmup.text == "" && !p.Sizes.InBytes() {
		reading = 1
		err = in.profileOnly(reader)
	} else {
		reading = 2 / float64(2+len(in.policies)) // Reading is about as much work as two policies are.
		err = in.loadAndSimulate(ctx, reader, func(done float64) { p.Progress(reading + done*(1-reading)) })
	}
	if err != nil {
		return err
	}
	r.Trace.HidesHits = r.Trace.HidesHits || in.profile.HiddenDepth > 0
	in.describeLimits()
	in.warnOfAssumptions()
	r.Conclusions = in.conclude()
	return nil
}

// choosePolicies settles the policies and the lead. For a trace of PostgreSQL's reads,
// postgres is the default and leads all.
func (in *inspection) choosePolicies(ofPostgres bool) (err error) {
	byDefault := in.Postgres.DefaultPolicy()
	if ofPostgres {
		byDefault = replay.Postgres
	}
	if in.policies, err = in.Plan.policies(byDefault); err != nil {
		return err
	}
	leads := func(p replay.Policy) bool { return p.Name != replay.Optimal }
	if ofPostgres && strings.TrimSpace(cmp.Or(in.Policies...)) == AllPolicies {
		leads = isPostgres
	}
	in.lead = in.policies[max(0, slices.IndexFunc(in.policies, leads))]
	return nil
}

func isPostgres(p replay.Policy) bool { return p.Name == replay.Postgres }

func (in *inspection) onlyLRU() bool { return len(in.policies) == 1 && in.lead.Name == replay.LRU }

// profileOnly keeps no reference, so that a trace of any length has an LRU curve.
func (in *inspection) profileOnly(reader *trace.Reader) error {
	// The relations' misses are kept for the sizes given, or for every default size.
	sizes, err := in.Sizes.Frames(1)
	if err != nil {
		return err
	}
	if sizes == nil {
		sizes = doublings(smallestDefault, 1<<30, 1)
	}
	if in.profile, err = reader.Profile(sizes...); err != nil {
		return err
	}
	describeForSizing(in.report, in.profile.Summary)
	if err := in.tabulateLRU(); err != nil {
		return err
	}
	in.report.Policies = in.report.LRU
	in.noteHottest(in.profile.ByRelation(in.middleSize()))
	return nil
}

func (in *inspection) loadAndSimulate(ctx context.Context, reader *trace.Reader, progress func(float64)) error {
	t, err := reader.Load()
	if err != nil {
		return err
	}
	if err := in.choosePolicies(t.Postgres); err != nil {
		return err
	}
	describeForSizing(in.report, t.Summary)
	if in.report.Trace.Warmup, in.from, err = in.Warmup.in(t); err != nil {
		return err
	}
	in.profile = t.ProfileFrom(in.from)
	if err := in.tabulateLRU(); err != nil {
		return err
	}
	prepared := replay.Prepare(t)
	if slices.ContainsFunc(in.policies, isPostgres) {
		if err := prepared.Check(slices.Max(in.sizes)); err != nil {
			return err
		}
		if len(in.Sizes) == 0 {
			in.sizes = extended(in.sizes, prepared.Ringless())
		}
		in.assumptions = in.serverAssumptions(prepared)
	}
	return in.simulate(ctx, prepared, progress)
}

// extended adds powers of two to a rising list of sizes, until the last has at least so many
// frames. A pool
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
func (in *inspection) tabulateLRU() (err error) {
	if in.sizes, err = in.Sizes.Frames(in.profile.PageSize); err != nil {
		return err
	}
	if in.sizes == nil {
		in.sizes = doublings(smallestDefault, int(in.profile.Pages), 1)
	}
	in.report.LRU = lruPools(in.profile, in.sizes)
	if in.onlyLRU() {
		in.report.Curve = Curve(in.profile)
	}
	return nil
}

// middleSize is the size at which the relations' misses are given. It is a larger one
// if the trace cannot speak for that.
func (in *inspection) middleSize() int {
	upper := slices.Sorted(slices.Values(in.sizes))[len(in.sizes)/2:]
	return upper[max(0, slices.IndexFunc(upper, func(frames int) bool { return frames >= in.leastReliable() }))]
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
