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
	// A step is worth taking if without it there are so many times the misses.
	worthwhile = 1.5
	mostSteps  = 4
)

// conclude says which sizes and which policy to choose. It names only sizes that
// are in the table, so that its figures can be found there.
func (q *inquiry) conclude() []string {
	t := *q.report.Trace
	unavoidable := q.profile.Misses(math.MaxInt)
	if t.Warmup == 0 && t.References == t.Pages && unavoidable == t.References {
		return []string{"No page is used twice, so every reference misses, whatever the pool's size."}
	}
	pools := q.poolsOf(q.lead.Name)
	steps := worthChoosing(pools)
	text := []string{describeSteps(t, steps, len(pools)), describeRest(t, steps[len(steps)-1], pools[len(pools)-1], unavoidable)}
	if len(q.policies) > 1 {
		text = append(text, q.comparePolicies())
	}
	return text
}

// poolsOf returns a policy's results, the smallest pool first.
func (q *inquiry) poolsOf(policy string) []report.Pool {
	pools := slices.DeleteFunc(slices.Clone(q.report.Policies), func(p report.Pool) bool { return p.Policy != policy })
	slices.SortFunc(pools, func(a, b report.Pool) int { return cmp.Compare(a.Frames, b.Frames) })
	return slices.Compact(pools)
}

// worthChoosing works down from the fewest misses. Each size that it picks is the
// smallest that is as good as some level, and each level is well above the last.
func worthChoosing(pools []report.Pool) (steps []report.Pool) {
	floor := 0.0
	for len(steps) < mostSteps {
		level := math.Inf(1)
		for _, p := range pools {
			if misses := float64(p.Misses); misses >= floor {
				level = min(level, misses)
			}
		}
		if math.IsInf(level, 1) {
			break
		}
		i := slices.IndexFunc(pools, func(p report.Pool) bool { return float64(p.Misses) <= asGood*level })
		steps, floor, pools = append(steps, pools[i]), max(1, worthwhile*float64(pools[i].Misses)), pools[:i]
	}
	slices.Reverse(steps)
	return steps
}

func describeSteps(t report.Trace, steps []report.Pool, tried int) string {
	first := steps[0]
	text := "Sizes worth choosing under " + first.Policy + ":"
	if tried == 1 {
		text = "Under " + first.Policy + ","
	}
	text += fmt.Sprintf(" a pool of %s misses %s of the references.", t.Size(first.Frames), percent(first.Misses, t.Counted()))
	for i, step := range steps[1:] {
		saved := steps[i].Misses - step.Misses
		text += fmt.Sprintf(" Going to %s saves %s of those misses (%s), and leaves %s.",
			t.Size(step.Frames), report.Whole(saved), percent(saved, steps[i].Misses), percent(step.Misses, t.Counted()))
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
func (q *inquiry) comparePolicies() string {
	type standing struct {
		policy string
		ratio  float64
	}
	lead := q.poolsOf(q.lead.Name)
	var standings []standing
	for _, policy := range q.policies {
		sum := 0.0
		for i, p := range q.poolsOf(policy.Name) {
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
			bound = " No policy can beat optimal, at " + figure + " the misses of " + q.lead.Name + "."
			continue
		}
		const tie = 1.01
		if least = min(least, s.ratio); s.ratio <= tie*least {
			best = append(best, s.policy)
		}
		if s.policy != q.lead.Name {
			others = append(others, s.policy+" "+figure)
		}
	}
	if others == nil {
		return strings.TrimSpace(bound)
	}
	text := "The best policy of those tried is " + best[0]
	if len(best) > 1 {
		text += ", in a tie with " + strings.Join(best[1:], " and ")
	}
	text += ". Misses over those of " + q.lead.Name
	if len(lead) > 1 {
		text += ", as a geometric mean over the sizes"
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
