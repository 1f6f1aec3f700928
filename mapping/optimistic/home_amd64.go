//go:build !purego && !race && !invariants

package optimistic

import (
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// A release store needs a call into assembly in any case. With the rest of the write
// there too, the write takes a third fewer instructions. Builds that check invariants
// use the twins, which have the points for forced schedules.

// Assembly can name only its own package's constants.
const inserted, exists = mapping.Inserted, mapping.Exists //nolint:unused // by home_amd64.s

func (t *table[K]) tryInsert(w key.Words, h hash[K], slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	return insertAtHome(&t.arrays, uint64(h), w, slot)
}

func (t *table[K]) tryDelete(w key.Words, h hash[K]) (mapping.Slot, bool) {
	return deleteAtHome(&t.arrays, uint64(h), w)
}

//go:noescape
func insertAtHome(t *arrays, h uint64, w key.Words, slot mapping.Slot) (mapped mapping.Slot, outcome mapping.Outcome)

//go:noescape
func deleteAtHome(t *arrays, h uint64, w key.Words) (slot mapping.Slot, done bool)
