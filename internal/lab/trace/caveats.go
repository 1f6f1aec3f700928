package trace

// A caveat is a warning about a whole trace, which was read without fault and
// could still mislead.
const (
	caveatWAL      = "WAL holds only writes and no reads, so these are not the misses that a server would have" + takeReads
	caveatSnapshot = " is a snapshot of a pool and not a sequence of references, so its misses say nothing of a workload" + takeReads
	takeReads      = "; to size a pool, trace its reads as docs/traces.md shows"

	// Among so many real references some page comes twice.
	surelyRepeats = 100
)

func (t *tally) caveats() (warnings []string) {
	texts := []string{formatNamed(t.format).caveat, t.offsets.caveat(t.limits.SectorSize)}
	if t.format == formatTags && t.references >= surelyRepeats && t.references == t.pages {
		texts = append(texts, "no page comes twice; if this is from pg_buffercache, it"+caveatSnapshot)
	}
	for _, text := range texts {
		if text != "" {
			warnings = append(warnings, t.in.name+": "+text)
		}
	}
	return warnings
}
