package mapping

// LookupBatch sets slots[i] to the slot of keys[i], or to [NoSlot] for a miss.
// It panics if slots is shorter than keys. Each lookup stands alone: a batch is
// no snapshot.
//
// A mapper that can overlap the cache misses of several lookups does so in a
// method, which LookupBatch calls when it is there:
//
//	LookupBatch(keys []K, slots []Slot)
func LookupBatch[K comparable](m Mapper[K], keys []K, slots []Slot) {
	if len(slots) < len(keys) {
		panic("mapping: LookupBatch was given fewer slots than keys")
	}
	if b, ok := m.(interface{ LookupBatch([]K, []Slot) }); ok {
		b.LookupBatch(keys, slots[:len(keys)])
		return
	}
	for i, key := range keys {
		slots[i], _ = m.Lookup(key)
	}
}
