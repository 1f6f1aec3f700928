package optimistic

import (
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// Lookup returns the key's slot, or NoSlot and false.
func (c *core[K]) Lookup(k K) (mapping.Slot, bool) {
	f := key.Frame[K]{Key: k}
	w := f.Words()
	h, t := hash[K](c.hasher.Sum(w)), c.fast.Load()
	if t == nil {
		if c.hasher.Func != nil {
			return c.lookupIndirect(f.Key)
		}
		t = c.move.Load().tableOf(h)
	}
	// This repeats the first step of find, which settles nearly every lookup. The
	// fewer its instructions, the more lookups' cache misses the CPU overlaps.
	width, home := t.width(), t.home(h)
	b := t.headerAt(home)
	state := b.loadState()
	if m := b.loadControl().matching(h); m != 0 {
		pause[K](afterControl)
		t.touch(home, width)
		if e := t.entryAt(home, m, width); e.differs(w, width) == 0 {
			pause[K](midEntry)
			if slot, same := e.finish(w, width); same && b.loadState() == state {
				return slot, true
			}
		}
	} else if !h.mayHaveSpilled(state) {
		return mapping.NoSlot, false
	}
	return c.search(w, h)
}

// lookupIndirect is for a hash that is a call. It is apart from Lookup so that Lookup has
// nothing to save for after the call, and has split written out, to spare another.
func (c *core[K]) lookupIndirect(k K) (mapping.Slot, bool) {
	w, h := c.hasher.Clear(key.Load(k)), hash[K](c.hasher.Sum(key.Words{B: c.hasher.Func(k)}))
	slot, _ := c.move.Load().tableOf(h).find(w, h)
	return slot, slot != mapping.NoSlot
}

func (c *core[K]) search(w key.Words, h hash[K]) (mapping.Slot, bool) {
	slot, _ := c.move.Load().tableOf(h).find(w, h)
	return slot, slot != mapping.NoSlot
}
