package smgr

import (
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/mapping"
)

// A table finds the open relations. An open-addressed mapper moves its entries,
// so an entry holds only an index into handles, and a Relation never moves.
type table struct {
	mu      lwlock.RWLock // never held across I/O
	mapper  mapping.Mapper[mapping.RelFileBackend]
	handles []*Relation
	free    []mapping.Slot // the nil places in handles
	// folders outlive their relations, whose names may still be unsynced.
	folders map[string]*folder
	closed  bool
}

// keyOf gives a relation the backend of one that is not temporary.
func keyOf(file mapping.RelFile) mapping.RelFileBackend {
	return mapping.RelFileBackend{RelFile: file, Backend: -1}
}

// find returns the open relation, or nil.
func (t *table) find(file mapping.RelFile) (r *Relation) {
	t.mu.RLock()
	if slot, ok := t.mapper.Lookup(keyOf(file)); ok {
		r = t.handles[slot]
	}
	t.mu.RUnlock()
	return r
}

// add opens a relation whose files are in dir, unless another goroutine just has.
func (t *table) add(s *Store, file mapping.RelFile, dir string) (*Relation, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, ErrClosed
	}
	if len(t.free) == 0 {
		t.free, t.handles = append(t.free, mapping.Slot(len(t.handles))), append(t.handles, nil)
	}
	slot, outcome := t.mapper.Insert(keyOf(file), t.free[len(t.free)-1])
	switch outcome {
	case mapping.Full:
		return nil, fmt.Errorf("Config.Mapper is full with %d open relations; close some, or use a strategy that grows", t.mapper.Len())
	case mapping.Inserted:
		if t.folders[dir] == nil {
			t.folders[dir] = &folder{Folder: s.files.NewFolder(dir)}
		}
		t.free, t.handles[slot] = t.free[:len(t.free)-1], newRelation(s, file, t.folders[dir])
	}
	return t.handles[slot], nil
}

func (t *table) forget(file mapping.RelFile) {
	t.mu.Lock()
	defer t.mu.Unlock()
	slot, _ := t.mapper.Delete(keyOf(file))
	t.free, t.handles[slot] = append(t.free, slot), nil
}

// close makes add fail from now on.
func (t *table) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
}

func (t *table) isClosed() bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.closed
}

func (t *table) allRelations() []*Relation {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.DeleteFunc(slices.Clone(t.handles), func(r *Relation) bool { return r == nil })
}
