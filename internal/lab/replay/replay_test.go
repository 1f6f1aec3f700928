package replay

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
)

func traceOf(refs ...uint32) Trace[uint64] {
	t := Trace[uint64]{Refs: refs}
	for key := range uint64(100) {
		t.Keys = append(t.Keys, key)
	}
	return t
}

// record also plays the script on a table of the kind that it was recorded for.
func record(t *testing.T, trace Trace[uint64], frames int, policy string, bankSize int) Recording[uint64] {
	p, err := FindPolicy(policy)
	require.NoError(t, err)
	cell := matrix.Cell[uint64]{Strategy: matrix.Baseline[uint64](), Patient: true}
	var banks mapping.Mapper[uint64]
	if bankSize > 0 {
		cell.Strategy.Make = func(matrix.Params[uint64]) (mapping.Mapper[uint64], error) {
			return banked.New(banked.Config[uint64]{Capacity: frames, BankSize: bankSize, Hash: hashfn.Trivial[uint64]})
		}
		banks, err = cell.Strategy.New(cell.Params)
		require.NoError(t, err)
	}
	r, err := Record(t.Context(), trace, frames, p, banks)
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
		trace            Trace[uint64]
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

func randomTrace(n int) Trace[uint64] {
	random, refs := rand.New(rand.NewPCG(1, 1)), make([]uint32, n)
	for i := range refs {
		refs[i] = random.Uint32N(1 + random.Uint32N(100))
	}
	return traceOf(refs...)
}

func TestOneBankIsAnUnrestrictedPool(t *testing.T) {
	for _, p := range Policies() {
		trace := randomTrace(2000)
		assert.Equal(t, record(t, trace, 20, p.Name, 0), record(t, trace, 20, p.Name, 20))
		// With more ways than frames, a page can need a frame though its bank has room.
		assert.InEpsilon(t, record(t, trace, 21, p.Name, 0).Misses, record(t, trace, 21, p.Name, 8).Misses, 0.1)
	}
}

func TestALongTraceIsCountedWholeAndScriptedAtItsEnd(t *testing.T) {
	r, err := Record(t.Context(), randomTrace(Window+5000), 100, Policies()[0], nil)
	require.NoError(t, err)
	assert.Equal(t, int64(100), r.Misses)
	inserts := len(r.Script.Parts[0]) - Window
	assert.Len(t, r.Script.Preload, 100-inserts)
	assert.Less(t, inserts, 10)
}

func TestRelations(t *testing.T) {
	a, b := mapping.RelFile{Relation: 1}, mapping.RelFile{Database: 2, Relation: 1}
	got := Relations(Trace[mapping.Tag]{
		Keys: []mapping.Tag{{RelFile: a}, {RelFile: b}, {RelFile: a, Fork: 1, Block: 9}},
		Refs: []uint32{0, 1, 2, 1},
	})
	assert.Equal(t, []mapping.RelFileBackend{{RelFile: a, Backend: -1}, {RelFile: b, Backend: -1}}, got.Keys)
	assert.Equal(t, []uint32{0, 1, 0, 1}, got.Refs)
}
