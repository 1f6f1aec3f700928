// Package policy chooses which page a buffer pool evicts. The pool and the
// [Simulator] run the same code.
//
// A hit never calls a policy. It raises its frame's [Usage] count, and once
// that is at its ceiling it writes nothing at all. A policy reads the counts when
// a frame is needed, and nominates one. A nomination is advice: the pool may find
// the frame pinned by then, or fail to write it, and ask for another.
//
// [NewClock] is PostgreSQL's clock sweep. The rest of this page is about
// [NewAdaptive], a clock that learns.
//
// # The idea
//
// LRU bets that a page used lately will be used again soon, and LFU that one used
// often will. Each bet is wrong somewhere: in a loop over more pages than fit,
// the page just used is the last to be wanted. The learning clock measures instead.
// It sorts pages into classes by their past, counts how soon the pages of each
// class come back, and evicts the page that promises the fewest hits for the time
// that it would hold its frame. That measure is the hit density of LHD (Beckmann,
// Chen and Cidon, NSDI 2018).
//
// # Terms
//
//   - The hand passes 16 frames for each miss, and turns their hits into history.
//     Time is counted in its laps, so nothing ages while nothing is missed.
//   - A page's age is the laps since its last use.
//   - Its class says in how many laps it was used, and how far apart the last two
//     were. A newcomer has been used once. Any other page is reused.
//   - A ghost is the history of an evicted page. It gives a page that returns its
//     class back, and shows the model the reuses that the pool was too small for.
//   - A page's worth is the hits a lap that it can be expected to earn. Its rank is
//     the logarithm of that, in one byte.
//
// # Learning
//
// For each class and age the model counts the laps that pages spent there, and how
// many of those ended in a use. The quotient is the chance of a hit in one lap.
// From the chances at the ages still ahead of a page follows its worth. Say that a
// class always comes back at age 20: a page of age 18 earns a hit for two laps'
// room, a new one needs twenty, and so the new one goes. If instead the chance
// falls with age, the same sum evicts the oldest. Counts fade, so the model follows
// a load that changes.
//
// # Choosing
//
// The hand moves in sweeps of up to 2,048 frames, which sample the whole pool. A
// sweep puts its frames in buckets, one for each rank. Misses take the lowest
// sixteenth of them, and then the hand sweeps again. So a miss's work is bounded,
// whatever the size of the pool, and only a frame that is about to be nominated is
// asked whether it is pinned or dirty.
//
// # What is not left to learning
//
//   - Hits that closely follow a page's read, while it is fresh, count as part of
//     that read. A scan that reads each page in pieces proves nothing.
//   - While reused pages have under 60% of the pool, they are protected: every
//     newcomer goes first. Protection ends for a page that has gone unused for 16
//     times as many misses as there are frames.
//   - A page read through a ring goes before all others, takes no time on the
//     clock, and leaves no ghost.
//   - A prefetched page outranks every newcomer for as many misses as there are
//     frames, and goes first after that. Its history begins at its first use.
//
// # Costs
//
// A frame takes 34 bytes: a count of 4, a record of 6, and three ghosts of 8. The
// model and the buckets take 32 KiB whatever the pool's size. A Resize by more than
// an eighth forgets the ghosts. One lock guards everything but the counts, and a
// batch of up to 16 misses takes it once: see [Batch].
package policy
