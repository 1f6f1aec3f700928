package trace

import "fmt"

// A caveat is a warning about a whole trace, which was read without fault and
// could still mislead.
const (
	caveatWAL      = "WAL holds only writes and no reads, so these are not the misses that a server would have" + takeReads
	caveatSnapshot = " is a snapshot of a pool and not a sequence of references, so its misses say nothing of a workload" + takeReads
	takeReads      = "; to size a pool, trace its reads as docs/traces.md shows"

	// A real workload repeats some page within so many references.
	surelyRepeats = 100
)

// sizingCaveat says why the trace cannot size a pool, or is empty.
func (t *tally) sizingCaveat() string {
	if t.format == formatTags && t.references >= surelyRepeats && t.references == t.pages {
		return t.in.name + ": no page comes twice; if this is from pg_buffercache, it" + caveatSnapshot
	}
	if text := formatNamed(t.format).caveat; text != "" {
		return t.in.name + ": " + text
	}
	return ""
}

// caveats are those that hold whatever the trace is used for.
func (t *tally) caveats() (texts []string) {
	all := []string{t.remark, t.offsets.caveat(t.limits)}
	for _, flag := range []struct {
		name, isFor string
		idle        bool
	}{
		{flagSectorSize, "a table with a column of offsets", t.limits.SectorSize > 0 && t.offsets.requests == 0},
		{flagSizeUnit, "a table with a column of sizes", t.limits.SizeUnit > 0 && t.offsets.sized == 0},
		{flagFiles, "strace's output, or --columns with a relation", t.filter.globs != nil && !t.filter.usedGlobs},
		{flagWhere, "a table", t.filter.where != nil && !t.filter.usedWhere},
	} {
		if flag.idle {
			all = append(all, fmt.Sprintf("--%s has no effect, since it is for %s", flag.name, flag.isFor))
		}
	}
	for _, text := range all {
		if text != "" {
			texts = append(texts, t.in.name+": "+text)
		}
	}
	return texts
}
