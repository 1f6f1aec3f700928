package misscurve

import (
	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// A Watcher is the curve of a real pool, whose frames it flags as Sampled and Watched. A frame
// that is watched fails the test that the pool's fast paths make anyway, so its hits are seen.
type Watcher struct {
	*Curve
	table  *frames.Table
	counts func() (fetches, misses int64)
}

// NewWatcher returns the curve of the pool that has the table and the counts.
func NewWatcher(table *frames.Table, counts func() (fetches, misses int64), newPolicy policy.Constructor) *Watcher {
	w := &Watcher{table: table, counts: counts}
	w.Curve = New(w, newPolicy, table.Size())
	return w
}

// Counts reads every frame's header.
func (w *Watcher) Counts() (counts Counts) {
	counts.Fetches, counts.Misses = w.counts()
	all := w.table.All()
	for i := range all {
		if s := all[i].State(); s&(frames.Valid|frames.Prefetched) == frames.Valid {
			counts.Pages++
			if s.Has(frames.Sampled) {
				counts.Sampled++
			}
		}
	}
	return counts
}

// Watch is that of [Pool].
func (w *Watcher) Watch(slot mapping.Slot) {
	if f := w.table.At(slot); f.State().Has(frames.Sampled) {
		f.SetHint(frames.Watched)
	}
}

// Unwatch is that of [Pool].
func (w *Watcher) Unwatch(slot mapping.Slot) { w.table.At(slot).ClearHint(frames.Watched) }

// WatchAll is that of [Pool].
func (w *Watcher) WatchAll() {
	for slot := range mapping.Slot(len(w.table.All())) {
		w.Watch(slot)
	}
}

// ObserveFrame notes a reference to the page of f, whose key may be read, if that is sampled.
func (w *Watcher) ObserveFrame(ref Ref, f *frames.Frame, mayWait bool) {
	if w.flagIfSampled(f) {
		ref.Key = f.Key
		w.Observe(ref, f.Slot, mayWait)
	}
}

// flagIfSampled brings f's flags up to date with its key, and reports whether that is sampled.
func (w *Watcher) flagIfSampled(f *frames.Frame) bool {
	if !w.Samples(f.Key) {
		f.ClearHint(frames.Sampled)
		f.ClearHint(frames.Watched)
		return false
	}
	f.SetHint(frames.Sampled)
	return true
}

// AfterResize follows an attempt to have so many frames. Even one that failed may have
// moved pages, which leave their flags behind.
func (w *Watcher) AfterResize(size int) {
	if w.table.Size() == size {
		w.Restart(size)
	}
	for slot := range mapping.Slot(w.table.Size()) {
		f := w.table.At(slot)
		w.table.Inspect(f, func(frames.State) { w.flagIfSampled(f) })
		w.Watch(slot)
	}
}
