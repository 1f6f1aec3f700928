package frames

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/arena"
	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/key"
)

// newTable returns a table of two frames, and the first with a valid page.
func newTable(t *testing.T) (*Table, *Frame) {
	memory, err := arena.New[Frame](2, 2, 8)
	require.NoError(t, err)
	table := new(Table)
	table.Init(memory, func(*Frame) {})
	table.SetSize(2)
	f := table.NextEmpty()
	_, ok := table.Claim(f)
	require.True(t, ok)
	table.Publish(f, Valid)
	return table, f
}

func TestCountsDoNotOverflowIntoEachOther(t *testing.T) {
	table, f := newTable(t)
	f.add(hitsHigh - 2*oneHit)
	h := table.Hazard(f.Slot)
	h.word.Store(viewsHigh - 2*oneView)
	want := table.Hits() + f.State().Hits() + 10
	for range 5 {
		table.CountHit(f)
		require.True(t, h.Set(f.Slot))
		if !h.Clear(f, 1) {
			table.AfterClear(h, f)
		}
	}
	assert.Equal(t, want, table.Hits()+f.State().Hits())
	assert.Less(t, f.State().Hits(), int64(5))
	assert.Less(t, h.word.Load(), 5*oneView)

	f.add(PinsHigh - 2*onePin)
	assert.True(t, f.Pin().FastHit())
	assert.False(t, f.Pin().FastHit())
}

func TestRule6FreelistLosesNoEmptyFrame(t *testing.T) {
	for name, use := range map[string]func(*Table, *Frame) (end func()){
		"a View": func(table *Table, f *Frame) func() {
			h := table.Hazard(f.Slot)
			h.Set(f.Slot)
			return func() { h.Clear(f, 1) }
		},
		"a stray pin": func(table *Table, f *Frame) func() {
			f.Pin()
			return func() { table.Unpin(f) }
		},
	} {
		for _, waiters := range []State{0, hasWaiters} {
			table, f := newTable(t)
			f.SetBias()
			require.True(t, table.Drop(f, key.Words{}))
			require.Same(t, f, table.NextEmpty())
			end := use(table, f)
			f.add(waiters)
			_, claimed := table.Claim(f)
			assert.False(t, claimed, name)
			assert.Same(t, table.At(1), table.NextEmpty(), "%s: the other frame is not held up", name)
			assert.Nil(t, table.NextEmpty(), name)
			end()
			assert.Same(t, f, table.NextEmpty(), name)
		}
	}
}

// A waker clears the hasWaiters flag, after which an unpin tells nobody. Those who wait for
// any change must have heard by then, however slow the waker is.
func TestAnyChangeIsSignalledAsTheFlagIsCleared(t *testing.T) {
	table, f := newTable(t)
	changed := table.AnyChange()
	f.AddWaiter()
	slow := &table.condOf(f).mu
	slow.Lock()
	defer slow.Unlock()
	go table.wake(f)
	for f.State().Has(hasWaiters) {
		runtime.Gosched()
	}
	assert.NotEqual(t, changed, table.AnyChange())
}

func TestImpossibleTransitionsPanic(t *testing.T) {
	table, f := newTable(t)
	assert.Panics(t, func() { table.Publish(f, ReadingPinned) }, "publishing without a claim")
	assert.Panics(t, func() { table.EndRead(f, Valid) }, "ending a read not begun")
	assert.Panics(t, f.MarkDirty, "changes that no flush finds")
	assert.Panics(t, func() { table.Unpin(f) }, "a pin too few")
	if invariants.Enabled {
		table.Claim(f)
		assert.Panics(t, func() { table.Publish(f, Valid|Queued) })
	}
}
