package conformance

import (
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/testutil/killtest"
	"github.com/bufmap/bufmap/mapping"
)

type (
	mapper = mapping.Mapper[gappy]
	hash   = func(gappy) uint64
	// A breakage wraps a sound mapper that grows.
	breakage = func(plainOne, hash) mapper
)

func configOf(broken breakage) Config[gappy] {
	return Config[gappy]{Seed: 42, New: func(_ int, h hash) (mapper, error) { return broken(&list[gappy]{}, h), nil }}
}

func suiteOf(t *testing.T, broken breakage) *suite[gappy] {
	s, err := newSuite(configOf(broken), false)
	require.NoError(t, err)
	return s
}

func allChecks() map[string]check[gappy] {
	checks := map[string]check[gappy]{}
	for _, g := range groups[gappy]() {
		for _, c := range g.checks {
			checks[c.name] = c
		}
	}
	return checks
}

func bounded(l plainOne) plainOne {
	l.limit = 10
	return l
}

func naming(name func(l plainOne, dst []slot, k gappy) []slot) breakage {
	return func(l plainOne, _ hash) mapper { return namesConflicts{bounded(l), name} }
}

func reporting(of func(members int64) mapping.Stats) breakage {
	return func(l plainOne, _ hash) mapper { return reportsStats{l, of} }
}

func hiding(l plainOne, _ hash) mapper { return hidesWhileMoving{mapping.Locked(l), new(sync.Mutex)} }

func overwriting(l plainOne, _ hash) mapper { return overwrites{l} }

var faults = []struct {
	name, check, message string
	broken               breakage
}{
	{"zero means empty", "boundary_keys", "Lookup({a:0 b:[0 0]", func(l plainOne, _ hash) mapper { return zeroMeansEmpty{l} }},
	{"ignores one bit", "one_field_apart", "want NoSlot, false", func(l plainOne, _ hash) mapper {
		return rewritesKeys{l, func(k gappy) gappy { k.b[1] &^= 1 << 19; return k }}
	}},
	{"compares padding", "padding", "= NoSlot, false", func(l plainOne, _ hash) mapper { return comparesPadding{l} }},

	{"overwrites", "never_overwrites_or_evicts", "Lookup", overwriting},
	{"evicts", "never_overwrites_or_evicts", "Exists", func(l plainOne, _ hash) mapper { return evicts{l} }},
	{"Full beats Exists", "never_overwrites_or_evicts", "NoSlot, Full", func(l plainOne, _ hash) mapper { return fullBeatsExists{bounded(l)} }},
	{"remembers deletions", "delete_and_insert_again", "Lookup", func(l plainOne, _ hash) mapper { return remembersDeleted{l, map[gappy]bool{}} }},
	{"has 31-bit slots", "boundary_slots", "want 2147483648", func(l plainOne, _ hash) mapper { return dropsTopBit{l} }},
	{"takes NoSlot", "NoSlot_panics", "did not panic", func(l plainOne, _ hash) mapper { return dropsTopBit{l} }},

	{"names no conflict", "any_conflict_makes_room", "named 0 slots", naming(func(_ plainOne, dst []slot, _ gappy) []slot { return dst })},
	{"names a free slot", "any_conflict_makes_room", "no entry has", naming(func(_ plainOne, dst []slot, _ gappy) []slot { return append(dst, 99) })},
	{"clears dst", "any_conflict_makes_room", "did not keep", naming(func(l plainOne, dst []slot, k gappy) []slot { return l.AppendConflicts(dst[:0], k) })},
	{"names conflicts with room left", "any_conflict_makes_room", "want NoSlot, Full", naming(func(l plainOne, dst []slot, k gappy) []slot {
		return (&list[gappy]{l.entries, 5}).AppendConflicts(dst, k)
	})},
	{"blames the other bank", "any_conflict_makes_room", "made no room", func(l plainOne, _ hash) mapper { return blamesOtherBank{l} }},

	{"ignores break", "stop_and_restart", "panic", func(l plainOne, _ hash) mapper { return ignoresBreak{l} }},
	{"skips after a deletion", "delete_yielded_key", "All left out", func(l plainOne, _ hash) mapper { return iteratesForwards{l} }},
	{"skips after deleting another key", "untouched_keys", "0 times", func(l plainOne, _ hash) mapper { return iteratesForwards{l} }},
	{"loses inserts made in a loop", "other_changes", "Lookup", func(l plainOne, _ hash) mapper { return restoresAfterLoop{l} }},

	{"moves to front", "during_iteration", "All yielded", func(l plainOne, _ hash) mapper { return movesToFront{l} }},
	{"shares scratch space", "concurrent_readers", "Lookup", func(l plainOne, _ hash) mapper { return sharesScratch{l, new(atomic.Pointer[gappy])} }},

	{"two inserts win", "races_on_one_key", "one winner", func(l plainOne, _ hash) mapper { return checksThenInserts{mapping.Locked(l)} }},
	{"two deletes win", "races_on_one_key", "one winner", func(l plainOne, _ hash) mapper { return checksThenDeletes{mapping.Locked(l)} }},
	{"insert is two steps", "linearizable", "not linearizable", func(l plainOne, _ hash) mapper { return checksThenInserts{mapping.Locked(l)} }},
	{"hides entries from a history", "linearizable", "not linearizable", hiding},
	{"hides entries from their writer", "own_writes_during_growth", "only writer", hiding},
	{"restarts a loop", "keys_that_stay_put", "yielded it 2 times", func(l plainOne, _ hash) mapper { return restartsLoop{mapping.Locked(l)} }},

	{"trusts the hash", "colliding_keys", "constant hash", func(l plainOne, h hash) mapper { return trustsHash{l, h} }},
	{"strands wrapped entries", "wrap_around_deletion", "key 1 of 20", func(l plainOne, h hash) mapper { return forgetsWrapped{l, h} }},
	{"doubles for each collision", "colliding_keys", "memory went", reporting(func(n int64) mapping.Stats {
		return mapping.Stats{Size: 64, Members: n, Bytes: 1024 << max(n-25, 0)}
	})},

	{"skips the end of a batch", "LookupBatch", "LookupBatch of 1 keys", func(l plainOne, _ hash) mapper { return skipsBatchTail{l} }},
	{"miscounts", "StatsOf", "counts 1 members", reporting(func(n int64) mapping.Stats { return mapping.Stats{Size: 1, Members: n + 1} })},
	{"has a chain above the total", "StatsOf", "contradict", reporting(func(n int64) mapping.Stats { return mapping.Stats{Size: 1, Members: n, MaxChain: 1} })},
	{"overwrites at random", "random_operations", "seed 42", overwriting},
}

func TestEachFaultFailsItsCheck(t *testing.T) {
	untried := allChecks()
	delete(untried, "no_lock_while_yielding") // it has a test of its own
	for _, f := range faults {
		delete(untried, f.check)
		t.Run(f.name, func(t *testing.T) {
			require.ErrorContains(t, suiteOf(t, f.broken).run(allChecks()[f.check]), f.message)
		})
	}
	require.Empty(t, untried, "every check needs a broken mapper")
}

func TestYieldingUnderALockFailsWithoutHanging(t *testing.T) {
	s := suiteOf(t, func(l plainOne, _ hash) mapper { return yieldsUnderLock{mapping.Locked(l), new(sync.RWMutex)} })
	s.patience = 50 * time.Millisecond
	require.ErrorIs(t, s.run(allChecks()["no_lock_while_yielding"]), errHung)
}

func TestARandomFailureIsShortAndRepeats(t *testing.T) {
	steps := func() string {
		err := suiteOf(t, overwriting).run(allChecks()["random_operations"])
		require.ErrorContains(t, err, "3 operations")
		return err.Error()[:strings.LastIndex(err.Error(), "\n")]
	}
	require.GreaterOrEqual(t, strings.Count(steps(), "\tInsert("), 2)
	require.Equal(t, steps(), steps())
}

// TestRunFailsTheTest looks at Run from outside, in a child process that is
// meant to fail.
func TestRunFailsTheTest(t *testing.T) {
	const variable = "BUFMAP_CONFORMANCE_FAULT"
	switch os.Getenv(variable) {
	case "overwrites":
		Run(t, configOf(overwriting))
		return
	case "counts":
		Run(t, configOf(func(l plainOne, _ hash) mapper { return countsLookups{l, new(int)} }))
		return
	}
	outputOf := func(fault, subtest string) string {
		child := killtest.Command(t, "-test.run=^"+t.Name()+"$/"+subtest)
		child.Env = append(child.Env, variable+"="+fault)
		out, err := child.CombinedOutput()
		require.Error(t, err, "%s", out)
		return string(out)
	}
	out := outputOf("overwrites", "rule2")
	require.Contains(t, out, "--- FAIL: TestRunFailsTheTest/rule2_insert/never_overwrites_or_evicts")
	require.Contains(t, out, "set Config.Seed to 42")
	if invariants.Race {
		require.Contains(t, outputOf("counts", "rule5"), "--- FAIL: TestRunFailsTheTest/rule5_reads/concurrent_readers")
	}
}

func TestBadConfigs(t *testing.T) {
	_, err := newSuite(Config[int]{}, false)
	require.ErrorContains(t, err, "Config.New is nil")

	_, err = newSuite(Config[string]{New: func(int, func(string) uint64) (mapping.Mapper[string], error) {
		return &list[string]{}, nil
	}}, false)
	require.ErrorContains(t, err, "string cannot be a key")

	refusal := errors.New("no such capacity")
	_, err = newSuite(Config[gappy]{New: func(int, hash) (mapper, error) { return nil, refusal }}, false)
	require.ErrorIs(t, err, refusal)

	_, err = newSuite(configOf(func(plainOne, hash) mapper { return nil }), false)
	require.ErrorContains(t, err, "neither a mapper nor an error")

	reused := &list[gappy]{}
	err = suiteOf(t, func(plainOne, hash) mapper { return reused }).run(allChecks()["never_overwrites_or_evicts"])
	require.ErrorContains(t, err, "must be new and empty")
}

func TestKeys(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	tiny := layoutOf[int8]()
	keys := tiny.distinct(rng, 1000)
	slices.Sort(keys)
	require.Len(t, slices.Compact(keys), 256)
	require.Subset(t, tiny.boundaries(), []int8{-128, -1, 0, 1, 127})

	padded := layoutOf[gappy]()
	require.Contains(t, padded.boundaries(), gappy{c: -1 << 15})
	require.Equal(t, []int{1, 2, 3, 12, 13}, padded.padding)
	require.Equal(t, []field{{0, 1}, {4, 4}, {8, 4}, {14, 2}}, padded.fields)
	a := padded.random(rng)
	b := a
	padded.litter(&b)
	require.NotEqual(t, bytesOf(&a), bytesOf(&b))
	require.True(t, a == b)
	require.Equal(t, padded.hash(a, 1), padded.hash(b, 1))
}
