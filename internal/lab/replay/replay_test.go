package replay

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/trace"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
)

// traceOf has a hundred pages, each of which has its number for a key.
func traceOf(refs ...uint32) *Trace {
	t := &trace.Trace{Refs: refs, Summary: trace.Summary{References: int64(len(refs))}}
	for block := range uint32(100) {
		t.Tags = append(t.Tags, mapping.Tag{Block: block})
	}
	return Prepare(t)
}

func keysOf(t *Trace) (keys []uint64) {
	for page := range t.Tags {
		keys = append(keys, uint64(page))
	}
	return keys
}

func named(name string) Policy {
	return Policies()[slices.IndexFunc(Policies(), func(p Policy) bool { return p.Name == name })]
}

// record also plays the script on a table of the kind that it was recorded for.
func record(t *testing.T, trace *Trace, frames int, policy string, bankSize int) Recording[uint64] {
	var err error
	cell := matrix.Cell[uint64]{Strategy: matrix.Baseline[uint64](), Patient: true}
	var banks mapping.Mapper[uint64]
	if bankSize > 0 {
		cell.Strategy.Make = func(matrix.Params[uint64]) (mapping.Mapper[uint64], error) {
			return banked.New(banked.Config[uint64]{Capacity: frames, BankSize: bankSize, Hash: hashfn.Trivial[uint64]})
		}
		banks, err = cell.Strategy.New(cell.Params)
		require.NoError(t, err)
	}
	r, err := Record(t.Context(), trace, keysOf(trace), frames, named(policy), banks)
	require.NoError(t, err)
	cell.Script = r.Script
	player, err := matrix.NewPlayer(t.Context(), cell)
	require.NoError(t, err)
	require.Zero(t, player.Refused)
	_, err = player.Contestant("again").Run(1)
	require.NoError(t, err)
	return r
}

func TestAMissIsALookupADeleteAndAnInsert(t *testing.T) {
	op := func(verb matrix.Verb, key uint64, slot mapping.Slot) matrix.Op[uint64] {
		return matrix.Op[uint64]{Key: key, Slot: slot, Verb: verb}
	}
	assert.Equal(t, []matrix.Op[uint64]{
		op(matrix.Lookup, 7, mapping.NoSlot), op(matrix.Insert, 7, 0),
		op(matrix.Lookup, 7, 0),
		op(matrix.Lookup, 8, mapping.NoSlot), op(matrix.Delete, 7, 0), op(matrix.Insert, 8, 0),
	}, record(t, traceOf(7, 7, 8), 1, "lru", 0).Script.Parts[0])
}

// Page 0 is the older when 2 comes, and the more used.
func TestLRUKeepsTheRecentAndClockTheFrequent(t *testing.T) {
	for _, c := range []struct {
		frames, bankSize int
		trace            *Trace
	}{{2, 0, traceOf(0, 0, 0, 1, 2, 0)}, {4, 2, traceOf(0, 0, 0, 2, 4, 0)}} {
		assert.Equal(t, int64(4), record(t, c.trace, c.frames, "lru", c.bankSize).Misses)
		assert.Equal(t, int64(3), record(t, c.trace, c.frames, "clock", c.bankSize).Misses)
	}
}

func TestBanksMissWhereAnUnrestrictedPoolWouldNot(t *testing.T) {
	evens := traceOf(0, 2, 4, 0, 2, 4)
	assert.Equal(t, int64(3), record(t, evens, 4, "lru", 0).Misses)
	assert.Equal(t, int64(6), record(t, evens, 4, "lru", 2).Misses)

	var twice []uint32
	for i := range uint32(96) {
		twice = append(twice, i%48)
	}
	assert.Equal(t, int64(48), record(t, traceOf(twice...), 48, "lru", 16).Misses, "all three banks are used")
}

func randomTrace(n int) *Trace {
	random, refs := rand.New(rand.NewPCG(1, 1)), make([]uint32, n)
	for i := range refs {
		refs[i] = random.Uint32N(1 + random.Uint32N(100))
	}
	return traceOf(refs...)
}

func TestOneBankIsAnUnrestrictedPool(t *testing.T) {
	for _, p := range Practical() {
		trace := randomTrace(2000)
		assert.Equal(t, record(t, trace, 20, p.Name, 0), record(t, trace, 20, p.Name, 20))
		// With more ways than frames, a page can need a frame though its bank has room.
		assert.InEpsilon(t, record(t, trace, 21, p.Name, 0).Misses, record(t, trace, 21, p.Name, 8).Misses, 0.1)
	}
}

func TestAScriptOfEveryKindOfEventPlaysOnItsTable(t *testing.T) {
	mixed := mixedTrace(1, 3000, 100)
	for _, p := range Practical() {
		assert.Equal(t, misses(t, mixed, p.Name, 24), record(t, mixed, 24, p.Name, 0).Misses, p.Name)
		assert.InEpsilon(t, misses(t, mixed, p.Name, 24), record(t, mixed, 24, p.Name, 8).Misses, 0.1, p.Name)
	}
}

func TestALongTraceIsCountedWholeAndScriptedAtItsEnd(t *testing.T) {
	long := randomTrace(Window + 5000)
	r, err := Record(t.Context(), long, keysOf(long), 100, Policies()[0], nil)
	require.NoError(t, err)
	assert.Equal(t, int64(100), r.Misses)
	inserts := len(r.Script.Parts[0]) - Window
	assert.Len(t, r.Script.Preload, 100-inserts)
	assert.Less(t, inserts, 10)
}

func TestRelations(t *testing.T) {
	a, b := mapping.RelFile{Relation: 1}, mapping.RelFile{Database: 2, Relation: 1}
	got, keys := Relations(&trace.Trace{
		Summary: trace.Summary{References: 4},
		Tags:    []mapping.Tag{{RelFile: a}, {RelFile: b}, {RelFile: a, Fork: 1, Block: 9}},
		Refs:    []uint32{0, 1, 2, 1},
	})
	assert.Equal(t, []mapping.RelFileBackend{{RelFile: a, Backend: -1}, {RelFile: b, Backend: -1}}, keys)
	assert.Equal(t, []uint32{0, 1, 0, 1}, got.Refs)
}
