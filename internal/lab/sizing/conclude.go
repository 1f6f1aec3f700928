package sizing

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/report"
)

const (
	// Two sizes are as good as each other if the smaller misses at most so many times as much.
	asGood = 1.05
	// A step is worth naming if it saves this share of the misses.
	worthwhile = 0.15
	mostSteps  = 2
)

// conclude says which sizes and which policy to choose. It names only sizes that
// are in the table, so that its figures can be found there.
func (in *inspection) conclude() []string {
	t := *in.report.Trace
	unavoidable := in.profile.Misses(math.MaxInt)
	if t.Warmup == 0 && t.References == t.Pages && unavoidable == t.References {
		return []string{"No page is used twice, so every reference misses, whatever the pool's size."}
	}
	pools := in.reliablePools(in.lead.Name)
	if len(pools) == 0 {
		return []string{fmt.Sprintf("These sizes are too near the pool that the trace seems taken behind, or below it. Give --frames %d or more.", in.leastReliable())}
	}
	steps := worthChoosing(pools)
	text := append(describeSteps(t, steps), describeRest(t, steps[len(steps)-1], pools[len(pools)-1], unavoidable))
	if len(in.policies) > 1 {
		text = append(text, in.comparePolicies())
	}
	return text
}

// poolsOf returns a policy's results, the smallest pool first.
func (in *inspection) poolsOf(policy string) []report.Pool {
	pools := slices.DeleteFunc(slices.Clone(in.report.Policies), func(p report.Pool) bool { return p.Policy != policy })
	slices.SortFunc(pools, func(a, b report.Pool) int { return cmp.Compare(a.Frames, b.Frames) })
	return slices.Compact(pools)
}

// reliablePools returns those of a policy's results that the trace can speak for.
func (in *inspection) reliablePools(policy string) []report.Pool {
	return slices.DeleteFunc(in.poolsOf(policy), func(p report.Pool) bool { return p.Frames < in.leastReliable() })
}

// worthChoosing returns the smallest pool, and then the steps from it to the first
// that is as good as any. It leaves out the step that saves least, again and again,
// until few are left and each is worthwhile.
func worthChoosing(pools []report.Pool) []report.Pool {
	fewest := slices.MinFunc(pools, func(a, b report.Pool) int { return cmp.Compare(a.Misses, b.Misses) }).Misses
	enough := slices.IndexFunc(pools, func(p report.Pool) bool { return float64(p.Misses) <= asGood*float64(fewest) })
	steps := slices.Clone(pools[:enough+1])
	saving := func(i int) float64 { return 1 - float64(steps[i].Misses)/float64(steps[i-1].Misses) }
	for len(steps) > 2 {
		weakest := 1
		for i := 2; i < len(steps)-1; i++ {
			if saving(i) < saving(weakest) {
				weakest = i
			}
		}
		if saving(weakest) >= worthwhile && len(steps) <= 1+mostSteps {
			break
		}
		steps = slices.Delete(steps, weakest, weakest+1)
	}
	return steps
}

func describeSteps(t report.Trace, steps []report.Pool) []string {
	first := steps[0]
	misses, ofWhat := func(p report.Pool) string { return percent(p.Misses, t.Counted()) }, " of the references"
	if t.HidesHits { // A share of the references that are left would mean nothing.
		misses, ofWhat = func(p report.Pool) string { return report.Whole(p.Misses) + " times" }, ""
	}
	text := []string{fmt.Sprintf("Under %s, a pool of %s misses %s%s.", first.Policy, t.Size(first.Frames), misses(first), ofWhat)}
	for i, step := range steps[1:] {
		before := steps[i]
		saved := before.Misses - step.Misses
		text = append(text, fmt.Sprintf("Worth choosing: %s misses %s. That is %s fewer misses than with %s, a cut of %s.",
			t.Size(step.Frames), misses(step), report.Whole(saved), report.Whole(before.Frames), percent(saved, before.Misses)))
	}
	return text
}

// describeRest says what a larger pool than the last step could buy.
func describeRest(t report.Trace, last, largest report.Pool, unavoidable int64) string {
	var text string
	room := fmt.Sprintf(": %s of the %s misses that are left are first uses, which any pool misses.", report.Whole(unavoidable), report.Whole(last.Misses))
	switch {
	case last.Misses == 0:
		return "No larger pool can do better."
	case last.Misses == unavoidable:
		text = "No larger pool can do better, since the misses that are left are first uses."
	case float64(last.Misses) <= asGood*float64(unavoidable):
		text = "A larger pool buys little" + room
	case largest.Frames > last.Frames:
		text = fmt.Sprintf("Up to %s a larger pool buys little. Beyond that it may buy more%s", t.Size(largest.Frames), room)
	default:
		text = "A larger pool may buy more" + room
	}
	if t.Warmup == 0 && 2*unavoidable > last.Misses {
		text += " --warmup leaves out the cold start."
	}
	return text
}

// comparePolicies sets each policy's misses over the lead's, as a geometric mean
// over the sizes.
func (in *inspection) comparePolicies() string {
	type standing struct {
		policy string
		ratio  float64
	}
	lead := in.reliablePools(in.lead.Name)
	var standings []standing
	for _, policy := range in.policies {
		sum := 0.0
		for i, p := range in.reliablePools(policy.Name) {
			sum += math.Log(float64(max(1, p.Misses)) / float64(max(1, lead[i].Misses)))
		}
		standings = append(standings, standing{policy.Name, math.Exp(sum / float64(len(lead)))})
	}
	slices.SortStableFunc(standings, func(a, b standing) int { return cmp.Compare(a.ratio, b.ratio) })

	var others, best []string
	bound, least := "", math.Inf(1)
	for _, s := range standings {
		figure := fmt.Sprintf("%.2fx", s.ratio)
		if s.policy == replay.Optimal {
			bound = " No policy can beat optimal, at " + figure + " the misses of " + in.lead.Name + "."
			continue
		}
		const tie = 1.01
		if least = min(least, s.ratio); s.ratio <= tie*least {
			best = append(best, s.policy)
		}
		if s.policy != in.lead.Name {
			others = append(others, s.policy+" "+figure)
		}
	}
	if others == nil {
		return strings.TrimSpace(bound)
	}
	text := "The best policy of those tried is " + best[0]
	if len(best) > 1 {
		text += ", in a tie with " + report.Listed(best[1:])
	}
	text += ". Misses over those of " + in.lead.Name
	if len(lead) > 1 {
		text += ", as a geometric mean over the sizes"
	}
	if len(lead) < len(in.poolsOf(in.lead.Name)) {
		text += ", from " + report.Whole(lead[0].Frames) + " frames on"
	}
	return text + ": " + strings.Join(others, ", ") + "." + bound
}

// percent never rounds a part to nothing or to the whole.
func percent(part, whole int64) string {
	const finest = 0.01
	switch p := 100 * float64(part) / float64(whole); {
	case part > 0 && p < finest:
		return "under 0.01%"
	case part < whole && p > 99.9:
		return "over 99.9%"
	case part > 0 && p < 1:
		return fmt.Sprintf("%.2f%%", p)
	default:
		return fmt.Sprintf("%.1f%%", p)
	}
}
