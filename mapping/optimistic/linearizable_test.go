package optimistic

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

// A call is what one operation saw of its key, and what it left there.
type call struct{ before, after mapping.Slot }

func randomCall(m *Map[uint64], random *rand.Rand, k uint64, slot mapping.Slot) call {
	switch random.IntN(4) {
	case 0:
		if mapped, outcome := m.Insert(k, slot); outcome == mapping.Exists {
			return call{mapped, mapped}
		}
		return call{mapping.NoSlot, slot}
	case 1:
		had, _ := m.Delete(k)
		return call{had, mapping.NoSlot}
	case 2:
		slots := make([]mapping.Slot, minKernelBatch)
		m.LookupBatch(slices.Repeat([]uint64{k}, len(slots)), slots)
		return call{slots[0], slots[0]}
	}
	has, _ := m.Lookup(k)
	return call{has, has}
}

// The conformance suite's histories are on tables so small that a move is one step. Here
// a move takes seven, and the next begins almost at once.
func TestCallsAreLinearizableAcrossMoves(t *testing.T) {
	const capacity, keys, workers, callsEach = 400, 8, 4, 1000
	m, err := New(Config[uint64]{Capacity: capacity})
	require.NoError(t, err)
	insertRange(m, keys, capacity)
	var clock atomic.Int64
	var histories [workers][keys][]porcupine.Operation
	var all sync.WaitGroup
	for w := range workers {
		all.Go(func() {
			random := rand.New(rand.NewPCG(uint64(w), 1))
			for i := range callsEach {
				if i%10 == 0 {
					m.beginMove()
					runtime.Gosched()
				}
				k, start := random.Uint64N(keys), clock.Add(1)
				c := randomCall(m, random, k, mapping.Slot(w*callsEach+i))
				histories[w][k] = append(histories[w][k], porcupine.Operation{Input: c, Call: start, Return: clock.Add(1)})
			}
		})
	}
	all.Wait()
	register := porcupine.Model{
		Init: func() any { return mapping.NoSlot },
		Step: func(slot, c, _ any) (bool, any) { return slot == c.(call).before, c.(call).after },
	}
	for k := range keys {
		var history []porcupine.Operation
		for w := range workers {
			history = append(history, histories[w][k]...)
		}
		require.True(t, porcupine.CheckOperations(register, history), "key %d", k)
	}
}
