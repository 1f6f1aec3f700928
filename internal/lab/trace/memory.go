package trace

import (
	"fmt"
	"runtime/metrics"

	"github.com/bufmap/bufmap/internal/memlimit"
)

// A memoryWatch refuses a trace before it outgrows the process. A trace's size is
// not known until it has been read, so the watch goes by the heap.
type memoryWatch struct{ passed uint64 }

// check wants room for half as much again as is live, which a list that grows needs
// beside its old self.
func (w *memoryWatch) check() error {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := sample[0].Value.Uint64()
	if live <= w.passed {
		return nil
	}
	w.passed = live
	if err := memlimit.Check("reading on", live+live/2); err != nil {
		return fmt.Errorf("%w; read a prefix with --%s N", err, flagFirst)
	}
	return nil
}
