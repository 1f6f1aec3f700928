// Package bufpool keeps a store's pages in a fixed amount of memory, for any
// number of goroutines. It finds them through any [mapping.Shared] mapper. Its
// ancestor is PostgreSQL's buffer manager.
//
// # Terms
//
// A page is PageSize bytes of a [Store], named by a key. A frame is the memory
// for one page, with a header. A fetch is a call that needs a page now, such as View,
// Get or Create. Get and Create return a [Page], which pins the frame, and a pinned
// frame keeps its page. A page is dirty from MarkDirty until the store has the change.
//
// The [Policy] nominates the frames to reuse, which are called cold. While any page is
// dirty a background writer asks it ahead of need: it writes the cold frames that are
// dirty, and puts cold frames on the freelist. A [Ring] is a few frames that a scan
// reuses. Some mappers have banks of a fixed size, and a page whose bank is full must
// evict one of the others there, which are its conflicts.
//
// # Using a page
//
// Read a page's bytes in [Pool.View], or under RLock or Lock. Change them under
// Lock, and call MarkDirty before Unlock. Unlock before Release, and keep no
// reference to the bytes after it. A change is durable once a [Pool.Flush] that
// began after its MarkDirty has returned nil.
//
// # A frame's life
//
// The rest of this page is for readers of the code. hit.go and miss.go follow a fetch
// from its lookup to its return, and transition.go has every step of this drawing.
//
//	              evicted, or moved in
//	            +-----------------------------+
//	            v                             v
//	empty --> claimed --------> reading --> clean <---------+
//	  ^        |  |              ^   ^        |             |
//	  |        |  +--> queued ---+   | fails, v             |
//	  |        |         |           v retry dirty <--> writing
//	  |   lost |         +------> unread
//	  | a race v          gives way  |
//	  +---- dropped <----------------+   and from any phase that has a page
//
// # The pin protocol
//
// A lookup has ended before its frame is pinned, so by then the frame may hold
// another page. A claim is the sole right to a frame's key and its mapping, and
// never spans I/O. The code cites these rules by number.
//
//  1. Pins and flags share one atomic word. A frame's key is read only while the
//     frame is pinned, claimed, viewed or in I/O.
//  2. A hit pins, then checks that the frame is valid and holds the key. If not,
//     it unpins and looks again.
//  3. Eviction writes a dirty frame first, then claims it, clean and unpinned.
//     Only the claimant deletes its mapping.
//  4. The claim is held until Insert returns Inserted, or the frame could be taken for
//     another page and be mapped under both keys. Then the frame is published.
//  5. On Exists the frame is freed and the fetch looks again. On Full a conflicting
//     frame is evicted.
//  6. Freelist entries are hints, checked again when taken. An empty frame that could not
//     be claimed then comes round again by the policy.
//  7. A hit on a frame that is reading waits. After a failed read a waiter takes over,
//     or the last to unpin unmaps the frame. Nobody waits through more than two
//     failures. A read whose caller gives up while others wait is handed on to a
//     goroutine of the pool's.
//  8. A drop marks the frame, discards its changes and waits for its I/O. A dropped
//     page is never served or written, and the last to unpin frees its frame.
//     It stays mapped exactly until its I/O ends: so an old write cannot land
//     on a new page of the same key, and an old pin does not hold that page up.
//  9. Flush waits for writes in flight before it syncs. Any write that began after it
//     serves it, if that succeeds.
//  10. The pool's own work on a frame (a claim, a write, a read ahead of need) takes
//     no pin. It causes a wait, never [ErrAllPinned].
//
// A pin is a write to the header, which cores then pass to and fro. So View sets
// a hazard pointer to the frame instead, in a cache line of its own goroutine's, while
// the frame has a reader bias, as in the BRAVO lock. Rules 11, 13 and 14 each write one
// word and then read the other side's, so at least one side sees the other.
//
//  11. A View sets its hazard pointer. It then checks that the frame's lock has no writer,
//     and after that that the frame is valid and biased and holds the key. If not, or if
//     its entry in the hazard table is taken, it pins and locks.
//  12. The bias is set only under a pin and the read lock. It stays until a writer or a
//     claimant has found no hazard pointer to the frame.
//  13. A writer takes the lock, then waits for the hazard pointers to go. From the moment
//     that it asks for the lock, later Views queue for that, so they cannot starve it.
//  14. Whoever claims a biased frame for reuse then looks for hazard pointers, and if there
//     is one cancels the claim. This holds for a dropped page's frame too.
//
// A shrink adds two rules.
//
//  15. It lowers the pool's size, and then claims each frame beyond it once, before it
//     releases their memory. Whoever claims a frame for a new page then checks that it
//     is within the size.
//  16. It moves only clean pages, and only to lower frames, by a Delete and an Insert.
//     Between those a fetch may miss the page and read it again. No write or Put may
//     finish there, and no drop look a key up, so the copy that is moving cannot go stale.
//
// # Lock order
//
// A goroutine waits only for what stands below all that it holds.
//
//  1. The mutexes of Close and of Resize.
//  2. Page locks, in an order of the caller's choosing. A Create takes its page's while the
//     frame is reading, when only the pool can have it, and only for a moment.
//  3. The head of the frame queue; the mutex for Sync.
//  4. A frame's drain. Its holder waits for others' pins only for a limited time.
//  5. A frame's read or write; then a flush's mutex for the log; then the locks of the store
//     and the log.
//  6. Claims. Nobody who has one waits for another.
//  7. The lock that a shrink holds while a page moves.
//  8. The mapper's locks; a batch's lock, then the policy's; and the mutexes of the lists,
//     the queues and the condition variables, none of which is held with another.
//
// From the third on, a page lock is only ever tried, so a goroutine may fetch one page
// while it has another locked. A page is written from a copy, so the pool holds no page
// lock while it calls the store or the log, but for a Put that reads its page again. Nor does
// it hold anything from the sixth on.
package bufpool
