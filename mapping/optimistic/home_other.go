//go:build !amd64 || purego || race || invariants

package optimistic

import (
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

func (t *table[K]) tryInsert(w key.Words, h hash[K], slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	return t.insertAtHome(w, h, slot)
}

func (t *table[K]) tryDelete(w key.Words, h hash[K]) (mapping.Slot, bool) {
	return t.deleteAtHome(w, h)
}
