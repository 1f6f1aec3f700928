package replay

import (
	"cmp"
	"slices"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/mapping"
)

// A Policy is a way to choose the page to evict.
type Policy struct {
	Name, About string
	new         func(frames int) policy
}

// Policies lists the policies, the default first.
func Policies() []Policy {
	return []Policy{
		{"lru", "evict the page that was used longest ago", newLRU},
		{"clock", "PostgreSQL's clock sweep, with usage counts up to 5", newClock},
	}
}

// FindPolicy returns the policy of the given name.
func FindPolicy(name string) (Policy, error) {
	return errtext.Find("policy", name, Policies(), func(p Policy) string { return p.Name })
}

type policy interface {
	// use notes a reference to a frame's page, which is new there unless hit.
	use(frame mapping.Slot, hit bool)
	// victim picks from all frames, which are all in use.
	victim() mapping.Slot
	victimAmong(frames []mapping.Slot) mapping.Slot
}

// lru keeps the frames in a ring, from the oldest round to the newest. The ring's
// head is an extra link past the last frame's.
type lru struct {
	links []link
	now   int64
}

type link struct {
	older, newer mapping.Slot
	used         int64
}

func newLRU(frames int) policy {
	l := &lru{links: make([]link, frames+1)}
	for i := range l.links {
		l.links[i] = link{older: mapping.Slot(i), newer: mapping.Slot(i)}
	}
	return l
}

func (l *lru) head() mapping.Slot { return mapping.Slot(len(l.links) - 1) }

func (l *lru) use(frame mapping.Slot, _ bool) {
	old := l.links[frame]
	l.links[old.older].newer, l.links[old.newer].older = old.newer, old.older
	l.now++
	newest := l.links[l.head()].older
	l.links[frame] = link{older: newest, newer: l.head(), used: l.now}
	l.links[newest].newer, l.links[l.head()].older = frame, frame
}

func (l *lru) victim() mapping.Slot { return l.links[l.head()].newer }

func (l *lru) victimAmong(frames []mapping.Slot) mapping.Slot {
	return slices.MinFunc(frames, func(a, b mapping.Slot) int { return cmp.Compare(l.links[a].used, l.links[b].used) })
}

const maxUsage = 5

type clock struct {
	usage []uint8
	hand  int
	// hands has a hand for each bank, under the frame in its first way.
	hands map[mapping.Slot]int
}

func newClock(frames int) policy {
	return &clock{usage: make([]uint8, frames), hands: make(map[mapping.Slot]int)}
}

func (c *clock) use(frame mapping.Slot, hit bool) {
	if !hit {
		c.usage[frame] = 0
	}
	c.usage[frame] = min(c.usage[frame]+1, maxUsage)
}

func (c *clock) victim() (frame mapping.Slot) {
	frame, c.hand = c.sweep(c.hand, len(c.usage), func(i int) mapping.Slot { return mapping.Slot(i) })
	return frame
}

func (c *clock) victimAmong(frames []mapping.Slot) mapping.Slot {
	frame, hand := c.sweep(c.hands[frames[0]], len(frames), func(i int) mapping.Slot { return frames[i] })
	c.hands[frames[0]] = hand
	return frame
}

// sweep moves a hand round n frames, lowering their counts, until it has passed
// one whose count was zero.
func (c *clock) sweep(hand, n int, frameAt func(int) mapping.Slot) (victim mapping.Slot, newHand int) {
	for {
		frame := frameAt(hand)
		hand = (hand + 1) % n
		if c.usage[frame] == 0 {
			return frame, hand
		}
		c.usage[frame]--
	}
}
