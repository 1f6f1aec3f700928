package conformance

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

// A checked mapper compares every answer with a model. It keeps the first
// difference in err and from then on does nothing, so that a check reads as a
// script and looks at the error once.
type checked[K comparable] struct {
	mapper mapping.Mapper[K]
	layout *layout[K]
	model  map[K]mapping.Slot
	// holders counts the entries that have each slot.
	holders map[mapping.Slot]int
	err     error
}

// open makes a mapper, and checks that it is empty.
func (t *trial[K]) open(capacity int) *checked[K] {
	m := &checked[K]{layout: &t.layout, model: map[K]mapping.Slot{}, holders: map[mapping.Slot]int{}}
	mapper, err := t.newMapper(capacity, t.hash)
	switch {
	case err != nil:
		m.failf("New with capacity %d: %w", capacity, err)
	case mapper == nil:
		m.failf("New with capacity %d returned neither a mapper nor an error", capacity)
	case mapper.Len() != 0:
		m.failf("New with capacity %d returned a mapper whose Len is %d; it must be new and empty", capacity, mapper.Len())
	}
	m.mapper = mapper
	return m
}

func (m *checked[K]) failf(format string, args ...any) {
	if m.err == nil {
		m.err = fmt.Errorf(format, args...)
	}
}

// reader returns a view of m with an error of its own, for a goroutine that
// only reads.
func (m *checked[K]) reader() *checked[K] {
	view := *m
	return &view
}

// want returns the model's slot for k, or NoSlot.
func (m *checked[K]) want(k K) mapping.Slot {
	if slot, ok := m.model[k]; ok {
		return slot
	}
	return mapping.NoSlot
}

func (m *checked[K]) has(k K) bool { return m.want(k) != mapping.NoSlot }

// expect checks the answer of a Lookup or a Delete.
func expect[K comparable](method string, k K, got mapping.Slot, ok bool, want mapping.Slot) error {
	if got == want && ok == (want != mapping.NoSlot) {
		return nil
	}
	return fmt.Errorf("%s(%+v) = %s, %t; want %s, %t", method, k, slotName(got), ok, slotName(want), want != mapping.NoSlot)
}

func slotName(slot mapping.Slot) string {
	if slot == mapping.NoSlot {
		return "NoSlot"
	}
	return fmt.Sprint(uint32(slot))
}

func (m *checked[K]) lookup(k K) {
	if m.err != nil {
		return
	}
	m.layout.litter(&k)
	got, ok := m.mapper.Lookup(k)
	m.err = expect("Lookup", k, got, ok, m.want(k))
}

func (m *checked[K]) lookupAll(keys []K) {
	for _, k := range keys {
		m.lookup(k)
	}
}

func (m *checked[K]) lookupBatch(keys []K) {
	if m.err != nil {
		return
	}
	const untouched = mapping.NoSlot - 7
	batch, slots := slices.Clone(keys), slices.Repeat([]mapping.Slot{untouched}, len(keys)+1)
	for i := range batch {
		m.layout.litter(&batch[i])
	}
	mapping.LookupBatch(m.mapper, batch, slots)
	for i, k := range keys {
		if want := m.want(k); slots[i] != want {
			m.failf("LookupBatch of %d keys gave %s for key %d, %+v; want %s", len(keys), slotName(slots[i]), i, k, slotName(want))
		}
	}
	if slots[len(keys)] != untouched || !slices.Equal(batch, keys) {
		m.failf("LookupBatch of %d keys changed the keys, or a slot beyond them", len(keys))
	}
}

// conflicts returns the slots that keep k out.
func (m *checked[K]) conflicts(k K) []mapping.Slot {
	if m.err != nil {
		return nil
	}
	m.layout.litter(&k)
	dst := m.mapper.AppendConflicts([]mapping.Slot{mapping.NoSlot}, k)
	if len(dst) == 0 || dst[0] != mapping.NoSlot {
		m.failf("rule 3: AppendConflicts(dst, %+v) did not keep what dst held", k)
		return nil
	}
	for _, slot := range dst[1:] {
		if m.has(k) {
			m.failf("rule 3: AppendConflicts names slot %s for %+v, which is mapped already", slotName(slot), k)
		} else if m.holders[slot] == 0 {
			m.failf("rule 3: AppendConflicts names slot %s for %+v, but no entry has that slot", slotName(slot), k)
		}
	}
	return dst[1:]
}

// insert reports whether k was inserted. The model cannot know when a mapper is
// full, so it holds the mapper to what AppendConflicts said just before.
func (m *checked[K]) insert(k K, slot mapping.Slot) bool {
	conflicts := m.conflicts(k)
	if m.err != nil {
		return false
	}
	wantSlot, want := slot, mapping.Inserted
	if m.has(k) {
		wantSlot, want = m.want(k), mapping.Exists
	} else if len(conflicts) > 0 {
		wantSlot, want = mapping.NoSlot, mapping.Full
	}
	m.layout.litter(&k)
	if gotSlot, got := m.mapper.Insert(k, slot); gotSlot != wantSlot || got != want {
		m.failf("Insert(%+v, %d) = %s, %v, after AppendConflicts named %d slots; want %s, %v",
			k, slot, slotName(gotSlot), got, len(conflicts), slotName(wantSlot), want)
	}
	if want == mapping.Inserted {
		m.record(k, slot)
	}
	return want == mapping.Inserted && m.err == nil
}

// record adds an entry to the model alone.
func (m *checked[K]) record(k K, slot mapping.Slot) {
	m.model[k] = slot
	m.holders[slot]++
}

// insertAll offers key i with slot i.
func (m *checked[K]) insertAll(keys []K) {
	for i, k := range keys {
		m.insert(k, mapping.Slot(i))
	}
}

func (m *checked[K]) delete(k K) {
	if m.err != nil {
		return
	}
	m.layout.litter(&k)
	got, ok := m.mapper.Delete(k)
	m.err = expect("Delete", k, got, ok, m.want(k))
	if m.has(k) {
		m.holders[m.want(k)]--
		delete(m.model, k)
	}
}

// iterate checks that All yields each entry once. It calls body, if not nil,
// with each key.
func (m *checked[K]) iterate(body func(K)) {
	if m.err != nil {
		return
	}
	due := maps.Clone(m.model)
	for k, slot := range m.mapper.All() {
		if want, ok := due[k]; !ok {
			m.failf("All yielded %+v, which is not mapped or has come already", k)
		} else if slot != want {
			m.failf("All yielded %+v with slot %s; want %d", k, slotName(slot), want)
		}
		delete(due, k)
		if body != nil {
			body(k)
		}
		if m.err != nil {
			return
		}
	}
	for k := range due {
		m.failf("All left out %+v and %d more", k, len(due)-1)
	}
}

// verify compares the whole mapper with the model, and returns the first
// difference so far.
func (m *checked[K]) verify() error {
	if m.err != nil {
		return m.err
	}
	for k := range m.model {
		m.lookup(k)
	}
	if got := m.mapper.Len(); got != len(m.model) {
		m.failf("Len() = %d; want %d", got, len(m.model))
	}
	m.iterate(nil)
	return m.err
}

// stats returns the mapper's statistics, which are zero if it gives none.
func (m *checked[K]) stats() mapping.Stats {
	if m.err != nil {
		return mapping.Stats{}
	}
	s, ok := mapping.StatsOf(m.mapper)
	switch {
	case !ok:
		return mapping.Stats{}
	case s.Members != int64(len(m.model)):
		m.failf("StatsOf counts %d members; want %d", s.Members, len(m.model))
	case min(s.Size, s.Bytes, s.MaxChain, s.MaxCollisions) < 0,
		s.Members > 0 && s.Size == 0,
		s.MaxChain > s.TotalChain, s.TotalChain > s.Members*s.MaxChain,
		s.MaxCollisions > s.TotalCollisions, s.TotalCollisions > max(s.Members-1, 0):
		m.failf("StatsOf gave figures that contradict each other: %#v", s)
	}
	return s
}
