package replay

import (
	"slices"

	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// A Policy is a way to choose the page to evict.
type Policy struct {
	Name, About string
	new         func(*pool) replacer
}

// Policies that the code names.
const (
	LRU      = "lru"
	Postgres = "postgres"
	Optimal  = "optimal"
)

// Policies lists the policies, the default first.
func Policies() []Policy {
	return []Policy{
		{LRU, "evict the page that was used longest ago", newLRU},
		{"clock", "bufpool.Clock: PostgreSQL's clock sweep, with usage counts up to 5", ours(policy.NewClock)},
		Server{}.Policy(),
		{"s3fifo", "S3-FIFO: a small queue for new pages, a main one, and ghosts", newS3FIFO},
		{"adaptive", "bufpool.Adaptive: a clock that learns which pages come back", ours(policy.NewAdaptive)},
		{Optimal, "Belady's bound, which knows the future; for inspect only", newOptimal},
	}
}

// Practical lists the policies that a pool could run.
func Practical() []Policy {
	return slices.DeleteFunc(Policies(), func(p Policy) bool { return p.Name == Optimal })
}

// A replacer is a policy at work in one pool. Each call is about the event at the
// given index of the trace.
type replacer interface {
	// hit notes a use or a prefetch of the frame's page.
	hit(at int, frame mapping.Slot)
	// miss gives the page a frame, which is one of bank unless that is empty. The
	// pool then evicts whatever the frame held.
	miss(at int, bank []mapping.Slot) mapping.Slot
	drop(at int, frame mapping.Slot)
}

// A preloader is a replacer that keeps something for each page. It reads that for the
// given pages, to bring it into the processor's cache, and returns any sum of it.
type preloader interface{ preload(pages []uint32) uint32 }

// vacancies hands out the frames that hold no page.
type vacancies struct {
	used, frames int
	emptied      []mapping.Slot
}

func (v *vacancies) take() (frame mapping.Slot, ok bool) {
	switch last := len(v.emptied) - 1; {
	case last >= 0:
		frame, v.emptied = v.emptied[last], v.emptied[:last]
	case v.used < v.frames:
		frame = mapping.Slot(v.used)
		v.used++
	default:
		return mapping.NoSlot, false
	}
	return frame, true
}

func (v *vacancies) put(frame mapping.Slot) { v.emptied = append(v.emptied, frame) }
