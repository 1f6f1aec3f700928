package lab

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/mapping"
)

// withHashes has PostgreSQL's hash under another name, which must count as that does.
var withHashes = Command{Strategies: own, Hashes: []Hash{
	{Name: "copy", Page: hashfn.PG[tag], Relation: hashfn.PG[mapping.RelFileBackend], Uint64: hashfn.PG[uint64]},
	{Name: "broken", Page: func(tag) uint64 { panic("no hash") }},
}}

func TestAnOutsideHashCountsAsOursDoes(t *testing.T) {
	for _, line := range []string{smallSweep, smallSweep + "--key uint64", smallReplay, smallReplay + "--key relation"} {
		misses := map[string][]int{}
		for _, row := range withHashes.decode(t, line+" --strategy banked,banks --hash pg,copy").Rows {
			misses[row.Hash] = append(misses[row.Hash], row.Misses)
		}
		require.Len(t, misses["copy"], 2, line)
		assert.Equal(t, misses["pg"], misses["copy"], line)
	}
}

func TestAnOutsideHashIsListed(t *testing.T) {
	assert.Regexp(t, `broken +this program's own; --key page\n`, withHashes.call(t, "list").stdout)
	assert.Contains(t, withHashes.call(t, "__complete replay --hash c").stdout, "copy")
}

func TestAWrongCallOfAnOutsideHash(t *testing.T) {
	for line, want := range map[string]string{
		"sweep --hash broken --key uint64":    "the hash broken has no function for --key uint64; it takes page",
		"replay --hash broken --key relation": "the hash broken has no function for --key relation; it takes page",
		"sweep --hash copz":                   `did you mean "copy"?`,
		"sweep --hash copy --strategy swiss":  "--hash applies to none",
	} {
		o := withHashes.call(t, line)
		assert.Equal(t, exitWrongCall, o.status, line)
		assert.Contains(t, o.stderr, want, line)
	}
}

func TestAHashThatPanicsIsNamed(t *testing.T) {
	for _, line := range []string{smallSweep, smallSweep + "--goroutines 2", smallReplay} {
		for _, strategy := range []string{"optimistic", "banked"} {
			o := withHashes.call(t, line+" --hash broken --strategy "+strategy)
			assert.Equal(t, exitFailure, o.status, line)
			assert.Regexp(t, `^bufmap: `+strategy+` \(hash broken.*\): panic: no hash, in .*hash_test\.go:\d+\n$`, o.stderr, line)
		}
	}
}

func TestABadHashIsRefusedBeforeAnyCommand(t *testing.T) {
	for want, h := range map[string]Hash{
		`"pg": the name is taken by one of bufmap's own`: {Name: "pg", Page: hashfn.PG[tag]},
		`"default": the name is taken`:                   {Name: "default", Page: hashfn.PG[tag]},
		`"runtime": the name is taken`:                   {Name: "runtime", Page: hashfn.PG[tag]},
		`"copy": the name is taken by an earlier one`:    {Name: "copy", Page: hashfn.PG[tag]},
		`"a b": its Name must be one word`:               {Name: "a b", Page: hashfn.PG[tag]},
		`"a": it has no function`:                        {Name: "a"},
	} {
		o := Command{Hashes: []Hash{withHashes.Hashes[0], h}}.call(t, "list")
		assert.Equal(t, exitFailure, o.status, want)
		assert.Contains(t, o.stderr, "bufmap: lab.Main: hash "+want)
	}
}
